"""The published negotiations, each in its own layout.

They are CaSiNo (Chawla et al. 2021) with NegotiationToM's labels (Chan et al. 2024),
CraigslistBargain (He et al. 2018), and Deal or No Deal (Lewis et al. 2017).
"""

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from tomviz.data.tables import MAX_TITLE_LINES, tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Round, Split, Turn
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE, DEAL_OR_NO_DEAL
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Order, Ranking

_MOVES = {"Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away"}  # logged, but never said
_LEVELS = ("High", "Medium", "Low")

_PUBLISHED_PASSWORD = b"NegotiationToM"

# Jafari et al.'s split, by CaSiNo's ids. All other dialogues train.
_VALID = (
    "0 9 18 25 44 46 49 52 60 71 73 79 81 86 95 96 106 115 122 123 125 134 140 149 150 154 156 "
    "157 161 187 217 430 435 446 447 450 464 466 502 510 513 521 536 538 544 549 563 572 575 "
    "586 589 591 593 604 610 614 "
)
_TEST = (
    "1 7 10 11 13 16 19 22 23 24 28 29 31 35 36 37 40 41 50 54 56 58 59 61 68 69 77 83 84 85 94 "
    "99 101 103 104 107 108 112 113 119 120 126 131 136 137 138 139 142 146 155 159 160 162 164 "
    "165 166 169 171 175 177 180 181 182 184 185 188 189 190 216 419 421 423 431 432 433 437 "
    "441 445 451 454 459 468 469 472 476 477 484 485 490 496 497 503 511 519 520 527 529 530 "
    "531 534 535 537 541 554 555 557 567 571 578 583 585 587 594 596 600 603 605 608 612 "
)
_SPLITS = dict.fromkeys(_VALID.split(), Split.VALID) | dict.fromkeys(_TEST.split(), Split.TEST)

_FEWEST_TURNS = 5

_SPEAKER = re.compile(r"\b(YOU|THEM) ?:", re.IGNORECASE)
_STOCK = re.compile(r"\b\d{1,3}(?: \d{1,3}){5}\b")  # each item's count, and then its value


def read_casino(folder: Path) -> list[Dialogue]:
    return [
        _campsite_talk(record, split)
        for split in Split
        for record in json.loads((folder / f"casino_{split}.json").read_bytes())
    ]


def order_of(priorities: Mapping[str, str]) -> Order:
    return tuple(CAMPSITE.find_item(priorities[level]) for level in _LEVELS)


def _campsite_talk(record: dict[str, Any], split: Split = Split.TEST) -> Dialogue:
    said = [entry for entry in record["chat_logs"] if entry["text"] not in _MOVES]
    people = record["participant_info"]
    first, second = sorted(people, key=lambda person: person != said[0]["id"])
    own, other = (order_of(people[person]["value2issue"]) for person in (first, second))
    turns = tuple(Turn(int(entry["id"] != first), tidy(entry["text"])) for entry in said)
    name = f"casino-{int(record['dialogue_id'])}"
    written = (people[person].get("value2reason") for person in (first, second))
    reasons = tuple(tuple(tidy(one[level]) for level in _LEVELS) for one in written if one)
    dialogue = Dialogue(name, turns, scenario=CAMPSITE, split=split, priorities=(own, other))
    return replace(dialogue, deal=_deal(record, first), reasons=reasons)


def _deal(record: dict[str, Any], person: str) -> Share | None:
    """What that person got, unless somebody walked away."""
    if record["chat_logs"][-1]["text"] != "Accept-Deal":
        return None
    offer = record["chat_logs"][-2]
    taken = offer["task_data"].get("issue2youget" if offer["id"] == person else "issue2theyget")
    return taken and Share(tuple(int(taken[item.title()]) for item in CAMPSITE.items))


def read_negotiationtom(folder: Path) -> list[Dialogue]:
    """Its authors lock the archive to keep the labels from web crawlers.

    They are therefore read straight from it, and never written anywhere.
    """
    with zipfile.ZipFile(folder / "NegotiationToM.zip") as archive:
        rows = json.loads(archive.read("NegotiationToM.json", pwd=_PUBLISHED_PASSWORD))
    by_dialogue = defaultdict(list)
    for row in sorted(rows, key=lambda row: len(row["dialogue"])):
        by_dialogue[row["dialogue_id"].partition("-")[0]].append(row)
    return [_labelled(number, by_dialogue[number]) for number in sorted(by_dialogue, key=int)]


def _labelled(number: str, rows: list[dict[str, Any]]) -> Dialogue:
    whole = rows[-1]
    lines = [line.partition(": ") for line in whole["dialogue"]]
    opener = lines[0][0]
    # The labels call the speakers by CaSiNo's ids, whoever spoke first.
    first, second = ("agent1", "agent2") if opener == "agent_1" else ("agent2", "agent1")
    return Dialogue(
        f"casino-{int(number)}",
        tuple(
            Turn(int(agent != opener), tidy(text), _intents(intents))
            for (agent, _, text), intents in zip(lines, whole["intents"], strict=True)
        ),
        scenario=CAMPSITE,
        split=_SPLITS.get(number, Split.TRAIN),
        priorities=(order_of(whole[f"{first}_desire"]), order_of(whole[f"{second}_desire"])),
        rounds=tuple(
            Round(
                len(row["dialogue"]),
                (_ranking(row, f"{first}_desire"), _ranking(row, f"{second}_desire")),
                (_ranking(row, f"{first}_belief"), _ranking(row, f"{second}_belief")),
            )
            for row in rows
        ),
    )


def _intents(names: str) -> frozenset[Intent]:
    return frozenset(Intent(name.lower()) for name in names.split(",") if name)


def _ranking(row: dict[str, Any], prefix: str) -> Ranking | None:
    places = [row[f"{prefix}_{level}"] for level in ("high", "medium", "low")]
    if "None" in places:
        return None
    return tuple(None if place == "Not Given" else CAMPSITE.find_item(place) for place in places)


def read_craigslist(folder: Path) -> list[Dialogue]:
    """The valid and test dialogues that Jafari et al. keep: long enough, and taken in turn."""
    dialogues = (
        _bargain(record, split)
        for split in (Split.VALID, Split.TEST)
        for record in json.loads((folder / f"{split}.json").read_bytes())
    )
    return [
        dialogue
        for dialogue in dialogues
        if len(dialogue.turns) >= _FEWEST_TURNS
        and all(one.speaker != two.speaker for one, two in pairwise(dialogue.turns))
    ]


def _bargain(record: dict[str, Any], split: Split = Split.TEST) -> Dialogue:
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


def dialogues_in_lines(text: str) -> list[Dialogue] | None:
    """None for any other text. A line in which nobody says anything is left out."""
    lines = text.split("\n")
    if not any("<eos>" in line and _SPEAKER.search(line) for line in lines[:MAX_TITLE_LINES]):
        return None
    found = (
        _deal_or_no_deal(n, tidy(line)) for n, line in enumerate(lines, 1) if _SPEAKER.search(line)
    )
    return [dialogue for dialogue in found if dialogue.turns]


def _deal_or_no_deal(number: int, line: str) -> Dialogue:
    before, *pieces = _SPEAKER.split(line)
    if "<selection>" not in line and "</dialogue>" not in line:
        raise TomvizError(f"Line {number}: the dialogue has no end. Keep each on one line.")
    names = [name.capitalize() for name in pieces[::2]]
    texts = [re.split("<eos>|<selection>|</dialogue>", piece)[0].strip() for piece in pieces[1::2]]
    step = 1 if names[0] == "You" else -1
    first, second = ("The player", "The partner")[::step]
    turns = (
        Turn(int(name != names[0]), text) for name, text in zip(names, texts, strict=True) if text
    )
    own, other = (_order(piece) for piece in (before, pieces[-1].rpartition("=")[2][1:])[::step])
    return Dialogue(
        f"line-{number}",
        tuple(turns),
        (first, second),
        DEAL_OR_NO_DEAL,
        priorities=(own, other) if own and other else None,
    )


def _order(text: str) -> Order | None:
    """By the value of one unit. Two items of the same value have no order."""
    values = [int(value) for stock in _STOCK.findall(text)[-1:] for value in stock.split()[1::2]]
    if len(set(values)) < len(DEAL_OR_NO_DEAL.items):
        return None
    ranked = sorted(zip(values, DEAL_OR_NO_DEAL.items, strict=True), reverse=True)
    return tuple(item for _, item in ranked)


_LAYOUTS = {
    "chat_logs": ("CaSiNo", _campsite_talk),
    "events": ("CraigslistBargain", _bargain),
}


def dialogues_in_json(document: object) -> list[Dialogue] | None:
    """None for other JSON. A record in which nobody says anything is left out."""
    records: list[Any] = document if isinstance(document, list) else [document]
    first = records[0] if records and isinstance(records[0], dict) else {}
    if not (key := next((key for key in _LAYOUTS if key in first), None)):
        return None
    (name, dialogue_of), found = _LAYOUTS[key], []
    for number, record in enumerate(records, 1):
        try:
            found.append(dialogue_of({"dialogue_id": number, **record}))
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            fault = (
                f"has no {error}"
                if isinstance(error, KeyError)
                else "has a field of the wrong kind"
            )
            raise TomvizError(f"Dialogue {number} isn't in {name}'s layout: it {fault}.") from error
    return [dialogue for dialogue in found if dialogue.turns]
