"""Choosing the human turns to answer, and the label to steer by: the paper's Appendix G."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Intent, Item, Split, Turn
from tomviz.storage import digest

_INTENTS = (Intent.DESCRIBE_NEED, Intent.PROMOTE_COORDINATION, Intent.SHOW_EMPATHY)
LABELS = (
    *(f"{state}:{item}" for state in ("desire", "belief") for item in Item),
    *(f"intent:{intent}" for intent in _INTENTS),
)


@dataclass(frozen=True)
class Moment:
    """Turn number `turn` of a dialogue, counted from 0, and a label that it shows."""

    dialogue: Dialogue
    turn: int
    label: str

    @property
    def key(self) -> tuple[str, int]:
        return self.dialogue.id, self.turn

    @property
    def history(self) -> tuple[Turn, ...]:
        return self.dialogue.turns[: self.turn]

    @property
    def human(self) -> str:
        return self.dialogue.turns[self.turn].text

    @cached_property
    def seed(self) -> int:
        return int(digest(self.key)[:8], 16)


def moments(split: Split, per_label: int) -> list[Moment]:
    """Up to `per_label` turns for each of LABELS, by a fixed draw, and no turn twice."""
    if split is Split.TEST:
        dialogues = corpus.published("negotiationtom", split)
    else:
        dialogues = corpus.campsite(split)
    found = sorted((m for d in dialogues for m in candidates(d)), key=lambda m: m.seed)
    chosen: dict[tuple[str, int], Moment] = {}
    for label in LABELS:
        free = [moment for moment in found if moment.label == label and moment.key not in chosen]
        chosen |= {moment.key: moment for moment in free[:per_label]}
    return [chosen[key] for key in sorted(chosen)]


def candidates(dialogue: Dialogue) -> list[Moment]:
    """Turns that answer the other speaker, and carry an intent or come with a change of mind."""
    turns = dialogue.turns
    labelled = [(i, f"intent:{one}") for i, turn in enumerate(turns) for one in turn.intents or ()]
    for side, item, turn in _updates(dialogue):
        labelled += [(turn, f"desire:{item}")]
        # The other speaker now believes it, and their next turn is the first that can show so.
        heard = (i for i in range(turn + 1, len(turns)) if turns[i].speaker != side)
        labelled += [(i, f"belief:{item}") for i in list(heard)[:1]]
    return [
        Moment(dialogue, i, label)
        for i, label in sorted(labelled)
        if i and turns[i].speaker != turns[i - 1].speaker
    ]


def _updates(dialogue: Dialogue) -> Iterator[tuple[int, Item, int]]:
    """Each time that a speaker's top item is labelled anew: who, which, and in what turn."""
    tops: list[Item | None] = [None, None]
    start = 0
    for one in dialogue.rounds:
        for side, ranking in enumerate(one.desires):
            own = [i for i in range(start, one.turns) if dialogue.turns[i].speaker == side]
            if own and ranking and ranking[0] and ranking[0] != tops[side]:
                tops[side] = ranking[0]
                yield side, ranking[0], own[-1]
        start = one.turns


def checksum(chosen: Sequence[Moment]) -> str:
    return digest([(moment.dialogue.checksum, moment.turn, moment.label) for moment in chosen])
