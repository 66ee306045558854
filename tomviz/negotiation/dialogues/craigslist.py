"""CraigslistBargain's haggling over second-hand goods (He et al. 2018)."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from tomviz.data.tables import tidy
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split, Turn
from tomviz.negotiation.scenarios.builtin import BARGAIN

_FEWEST_TURNS = 5


def read_craigslist(folder: Path) -> list[Dialogue]:
    """The valid and test dialogues that Jafari et al. keep: long enough, and taken in turn."""
    dialogues = (
        dialogue_of(record, split)
        for split in (Split.VALID, Split.TEST)
        for record in json.loads((folder / f"{split}.json").read_bytes())
    )
    return [
        dialogue
        for dialogue in dialogues
        if len(dialogue.turns) >= _FEWEST_TURNS
        and all(one.speaker != two.speaker for one, two in pairwise(dialogue.turns))
    ]


def dialogue_of(record: dict[str, Any], split: Split = Split.TEST) -> Dialogue:
    """The listing stays out, since its price is the seller's target."""
    buyer, seller = record["scenario"]["kbs"]
    messages = (event for event in record["events"] if event["action"] == "message")
    turns = (Turn(range(2)[int(message["agent"])], tidy(message["data"])) for message in messages)
    return Dialogue(
        f"craigslist-{record['uuid'].removeprefix('C_')[:10]}",
        tuple(turn for turn in turns if turn.text),
        BARGAIN.speakers,
        BARGAIN,
        split,
        prices=(float(buyer["personal"]["Target"]), float(seller["personal"]["Target"])),
        category=record["scenario"]["category"],
    )
