"""The control for any probe: the same dialogues, with their labels dealt out at random."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from tomviz.data.dialogues import Dialogue

T = TypeVar("T")


def with_shuffled_labels(dialogues: Sequence[Dialogue], seed: int = 0) -> list[Dialogue]:
    """Every label stays as common as it was, and whatever had none still has none."""
    draws = np.random.default_rng(seed)

    def dealt(labels: Iterable[T | None]) -> Iterator[T]:
        present = [label for label in labels if label is not None]
        return (present[i] for i in draws.permutation(len(present)))

    intents = dealt(turn.intents for d in dialogues for turn in d.turns)
    rounds = dealt(one for d in dialogues for one in d.rounds)
    priorities, prices = dealt(d.priorities for d in dialogues), dealt(d.prices for d in dialogues)
    return [
        replace(
            d,
            turns=tuple(
                t if t.intents is None else replace(t, intents=next(intents)) for t in d.turns
            ),
            rounds=tuple(replace(next(rounds), turns=one.turns) for one in d.rounds),
            priorities=d.priorities and next(priorities),
            prices=d.prices and next(prices),
        )
        for d in dialogues
    ]
