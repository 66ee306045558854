"""A steering method that primes the agent with words, and a control that primes it with filler."""

from dataclasses import replace
from math import ceil

from tomviz.engine.protocol import Branch
from tomviz.negotiation.steering import (
    METHODS,
    Speaker,
    SteeringMethod,
    SteeringSettings,
    Treatment,
)


def primed(plain: Branch, words: list[str], strength: float) -> Branch:
    *said, line_start = plain.lines
    aside = " ".join(words * ceil(2 * strength))
    return replace(plain, lines=(*said, f"({aside})\n", line_start))


def with_labels(plain: Branch, settings: SteeringSettings, _: Speaker) -> Branch:
    words = [label.partition(":")[2] for label in settings.levels]
    return primed(plain, words, settings.strength)


def with_filler(plain: Branch, settings: SteeringSettings, _: Speaker) -> Branch:
    return primed(plain, ["hmm"] * len(settings.levels), settings.strength)


FILLER = Treatment("filler", title="Filler", phrase="filler", apply=with_filler)
METHODS.add(
    SteeringMethod("priming", title="Priming", phrase="priming", apply=with_labels, control=FILLER)
)
