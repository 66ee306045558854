"""CaSiNo's campsite negotiations (Chawla et al. 2021)."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tomviz.data.dialogues import Dialogue, Split, Turn
from tomviz.data.tables import tidy
from tomviz.scenarios.campsite import CAMPSITE
from tomviz.scenarios.scenario import Order

_MOVES = {"Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away"}  # logged, but never said


def read_casino(folder: Path) -> list[Dialogue]:
    return [
        _dialogue(record, split)
        for split in Split
        for record in json.loads((folder / f"casino_{split}.json").read_bytes())
    ]


def dialogue_id(number: int) -> str:
    return f"casino-{number}"


def order_of(priorities: Mapping[str, str]) -> Order:
    return tuple(CAMPSITE.find_item(priorities[level]) for level in ("High", "Medium", "Low"))


def _dialogue(record: dict[str, Any], split: Split) -> Dialogue:
    said = [entry for entry in record["chat_logs"] if entry["text"] not in _MOVES]
    people = record["participant_info"]
    first, second = sorted(people, key=lambda person: person != said[0]["id"])
    return Dialogue(
        dialogue_id(record["dialogue_id"]),
        tuple(Turn(int(entry["id"] != first), tidy(entry["text"])) for entry in said),
        scenario=CAMPSITE,
        split=split,
        priorities=(
            order_of(people[first]["value2issue"]),
            order_of(people[second]["value2issue"]),
        ),
    )
