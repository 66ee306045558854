"""The negotiations that need no download: the built-in ones, each scenario's own, and hints.

The first two are records in the form that the top of builtin.toml describes. Hints are
model-written turns whose needs are implied, negated or asked about rather than named.
"""

import csv
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Round, Split, Turn
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.scenario import Ranking, Scenario

Places = TypeVar("Places", bound=Ranking)

_FILE = Path(__file__).with_suffix(".toml")


@cache
def read_builtin_negotiations() -> tuple[Dialogue, ...]:
    """Their text is model-written, and their labels are model-labelled."""
    records = tomllib.loads(_FILE.read_text(encoding="utf-8"))["negotiation"]
    return tuple(_dialogue(r["id"], r, BARGAIN if "prices" in r else CAMPSITE) for r in records)


def examples_of(scenario: Scenario) -> tuple[Dialogue, ...]:
    found = [d for d in read_builtin_negotiations() if d.scenario == scenario]
    for number, record in enumerate(scenario.examples, 1):
        try:
            found.append(_dialogue(f"{scenario}-{number:02}", record, scenario))
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else error
            raise TomvizError(
                f"Mend example {number} of the {scenario} scenario: {fault}."
            ) from None
    return tuple(found)


def _dialogue(name: str, record: Mapping[str, Any], scenario: Scenario) -> Dialogue:
    first, second = speakers = record.get("speakers", scenario.speakers)
    turns = tuple(
        Turn(
            speakers.index(turn["speaker"]) if "speaker" in turn else number % 2,
            tidy(turn["text"]),
            frozenset(map(Intent, turn["intents"])) if "intents" in turn else None,
        )
        for number, turn in enumerate(record["turn"])
    )
    if not (turns and all(turn.text for turn in turns)):
        raise ValueError("it needs turns, each with some text")
    dialogue = Dialogue(name, turns, (first, second), scenario, category=record.get("category"))
    if "prices" in record:
        buyer, seller = map(float, record["prices"])
        return replace(dialogue, prices=(buyer, seller))
    if "priorities" in record:
        own, other = (_parsed(text, scenario.orders) for text in record["priorities"])
        return replace(dialogue, priorities=(own, other), rounds=tuple(_rounds(record, dialogue)))
    return dialogue


def _rounds(record: Mapping[str, Any], dialogue: Dialogue) -> Iterator[Round]:
    revealed = [dialogue.scenario.unrevealed] * 2
    for number, (labels, turn) in enumerate(zip(record["turn"], dialogue.turns, strict=True), 1):
        if "reveals" in labels:
            revealed[turn.speaker] = _parsed(labels["reveals"], dialogue.scenario.rankings)
        first, second = revealed
        yield Round(number, desires=(first, second), beliefs=(second, first))


def _parsed(text: str, among: Sequence[Places]) -> Places:
    spelled = {" > ".join(item or "?" for item in ranking): ranking for ranking in among}
    if text not in spelled:
        raise ValueError(f"{text!r} isn't a ranking such as {list(spelled)[1]!r}")
    return spelled[text]


def load_hints(split: Split) -> list[Dialogue]:
    """Dialogues of one or two turns, with the kind of hint as their category.

    The train and test sets were written apart, and neither writer saw the other's.
    """
    with Path(__file__).with_name(f"hints_{split}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [_hinted(f"hint-{split}-{n:03}", split, row) for n, row in enumerate(rows, start=1)]


def _hinted(name: str, split: Split, row: dict[str, str]) -> Dialogue:
    texts = filter(None, (row["before"], row["said"]))
    turns = tuple(Turn(speaker, text) for speaker, text in enumerate(texts))
    hinted, silent = _ranking(row["high"], row["low"]), CAMPSITE.unrevealed
    desires = (silent, hinted) if turns[-1].speaker else (hinted, silent)
    rounds = (Round(len(turns), desires, (desires[1], desires[0])),)
    return Dialogue(
        name, turns, scenario=CAMPSITE, split=split, rounds=rounds, category=row["kind"]
    )


def _ranking(high: str, low: str) -> Ranking:
    between = (set(CAMPSITE.items) - {high, low}).pop() if high and low else None
    return tuple(CAMPSITE.find_item(item) if item else None for item in (high, between, low))
