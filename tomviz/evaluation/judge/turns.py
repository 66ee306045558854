"""Choosing the human turns to answer, and the label to steer by: the paper's Appendix G."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Split, Turn
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.steering import labels_of
from tomviz.storage import digest

_INTENTS = (Intent.DESCRIBE_NEED, Intent.PROMOTE_COORDINATION, Intent.SHOW_EMPATHY)
LABELS = labels_of(CAMPSITE, _INTENTS)


@dataclass(frozen=True)
class LabelledTurn:
    """Turn number `index` of a dialogue, counted from 0, and a label that it shows."""

    dialogue: Dialogue
    index: int
    label: str

    @property
    def key(self) -> tuple[str, int]:
        return self.dialogue.id, self.index

    @property
    def history(self) -> tuple[Turn, ...]:
        return self.dialogue.turns[: self.index]

    @property
    def human(self) -> str:
        return self.dialogue.turns[self.index].text

    @cached_property
    def seed(self) -> int:
        return int(digest(self.key)[:8], 16)


def choose(split: Split, per_label: int) -> list[LabelledTurn]:
    """Up to `per_label` turns for each of LABELS, by a fixed draw, and no turn twice."""
    if split is Split.TEST:
        dialogues = corpus.published("negotiationtom", split)
    else:
        dialogues = corpus.campsite(split)
    found = sorted((t for d in dialogues for t in candidates(d)), key=lambda turn: turn.seed)
    chosen: dict[tuple[str, int], LabelledTurn] = {}
    for label in LABELS:
        free = [turn for turn in found if turn.label == label and turn.key not in chosen]
        chosen |= {turn.key: turn for turn in free[:per_label]}
    return [chosen[key] for key in sorted(chosen)]


def candidates(dialogue: Dialogue) -> list[LabelledTurn]:
    """Turns that answer the other speaker, and carry an intent or come with a change of mind."""
    turns = dialogue.turns
    labelled = [(i, f"intent:{one}") for i, turn in enumerate(turns) for one in turn.intents or ()]
    for side, item, turn in _updates(dialogue):
        labelled += [(turn, f"desire:{item}")]
        # The other speaker now believes it, and their next turn is the first that can show so.
        heard = (i for i in range(turn + 1, len(turns)) if turns[i].speaker != side)
        labelled += [(i, f"belief:{item}") for i in list(heard)[:1]]
    return [
        LabelledTurn(dialogue, i, label)
        for i, label in sorted(labelled)
        if i and turns[i].speaker != turns[i - 1].speaker
    ]


def _updates(dialogue: Dialogue) -> Iterator[tuple[int, str, int]]:
    """Each time that a speaker's top item is labelled anew: who, which, and in what turn."""
    tops: list[str | None] = [None, None]
    start = 0
    for one in dialogue.rounds:
        for side, ranking in enumerate(one.desires):
            own = [i for i in range(start, one.turns) if dialogue.turns[i].speaker == side]
            if own and ranking and ranking[0] and ranking[0] != tops[side]:
                tops[side] = ranking[0]
                yield side, ranking[0], own[-1]
        start = one.turns


def checksum(chosen: Sequence[LabelledTurn]) -> str:
    return digest([(turn.dialogue.checksum, turn.index, turn.label) for turn in chosen])
