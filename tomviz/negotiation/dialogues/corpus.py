"""One split for CaSiNo and NegotiationToM, which label the same dialogues and split them apart."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.dialogues.sources import load_dialogues

_MOST_HELD_OUT_FIRST = (Split.TEST, Split.VALID, Split.TRAIN)


def campsite(*splits: Split, limit: int | None = None) -> list[Dialogue]:
    """The dialogues in `splits`, with every label that either dataset has, fully labelled first.

    A dialogue is in the test split if either dataset tests on it, and likewise for validation.
    """
    labelled = {dialogue.id: dialogue for dialogue in load_dialogues("negotiationtom")}
    joined = []
    for dialogue in load_dialogues("casino"):
        fullest = labelled.get(dialogue.id, dialogue)
        split = min(dialogue.split, fullest.split, key=_MOST_HELD_OUT_FIRST.index)
        if split in splits:
            joined.append(replace(fullest, split=split))
    return sorted(joined, key=lambda dialogue: not dialogue.rounds)[:limit]


def published(source: str, split: Split, limit: int | None = None) -> list[Dialogue]:
    """A dataset's own split, for figures that compare with the paper's."""
    return [dialogue for dialogue in load_dialogues(source) if dialogue.split is split][:limit]


def refuse_overlap(trained_on: Collection[str], dialogues: Iterable[Dialogue]) -> None:
    if seen := sorted({dialogue.id for dialogue in dialogues}.intersection(trained_on)):
        raise TomvizError(
            f"{len(seen)} of the dialogues to score on, such as {seen[0]}, were used in training. "
            "A score on them would mean nothing."
        )
