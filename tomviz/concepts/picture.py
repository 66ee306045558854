"""The model's picture of its user: what a probe reads in all that they have said so far.

It reads the user's turns alone, so that a steered reply can't feed the picture that steered it.
"""

import random
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit

from tomviz.concepts.activations import MAX_CHARACTERS, prompt_ids
from tomviz.concepts.pairs import EXAMPLES, Contrast, read_contrasts
from tomviz.concepts.result import Concept
from tomviz.core import probe, style
from tomviz.core.sites import Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input

_DEPTH = 11 / 16
_CLEAR = 3  # the log-odds that a clue should bring
_MOST_AFTER = 4  # turns with no clue
_FEWEST_CONVERSATIONS, _MOST_CLUES, _HISTORIES_A_PASS = 48, 110, 16
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "star")


class Trait(NamedTuple):
    title: str
    yes: str
    no: str


TRAITS = {
    "child": Trait("Age", "Child", "Adult"),
    "beginner": Trait("Expertise", "Novice", "Expert"),
    "upset": Trait("Mood", "Upset", "Calm"),
}
"""The example concepts that are about the user. Each has clues of its own in `clues.toml`."""


@dataclass(frozen=True)
class Conversations:
    """The user's turns in each, and whether they show the concept: 1, -1, or 0 for no clue."""

    turns: list[list[str]]
    labels: np.ndarray


def conversations_for(name: str, pairs: Sequence[Contrast]) -> Conversations:
    """Each has one clue among turns that have none. Most concepts' clues are their own pairs."""
    written = tomllib.loads((EXAMPLES / "clues.toml").read_text("utf-8"))
    clues = {"yes": [own.positive for own in pairs], "no": [own.negative for own in pairs]}
    if name in TRAITS and tuple(pairs) == read_contrasts(name).pairs:
        clues = written[name]
    told = [(own, y) for side, y in (("yes", 1), ("no", -1)) for own in clues[side][:_MOST_CLUES]]
    told *= -(-_FEWEST_CONVERSATIONS // len(told))
    draws = random.Random(0)

    def neutral(fewest: int, most: int) -> list[str]:
        return draws.sample(written["neutral"], draws.randint(fewest, most))

    turns = [[*neutral(0, 1), clue, *neutral(0, _MOST_AFTER)] for clue, _ in told]
    turns += [neutral(1, _MOST_AFTER) for _ in told[::5]]
    return Conversations(turns, np.array([y for _, y in told] + [0] * len(told[::5])))


def layer_for(client: Client) -> int:
    return int(_DEPTH * client.ready.model.n_layers)


def read_histories(client: Client, histories: Sequence[Sequence[str]], layer: int) -> np.ndarray:
    """[histories, width]: the mean over each one's tokens, as a single turn of a chat."""
    one, other = map(np.array, prompt_ids(client, ["a", "b"]))
    differing = np.flatnonzero(one != other if one.shape == other.shape else False)
    tokens = (
        slice(differing[0], (differing[-1] + 1 - len(one)) or None)
        if len(differing)
        else slice(1, None)
    )
    prompts = prompt_ids(client, ["\n".join(own)[-MAX_CHARACTERS:] for own in histories])
    requests = (
        Forward(list(map(Input, prompts[at : at + _HISTORIES_A_PASS])), Site(layer, tokens))
        for at in range(0, len(prompts), _HISTORIES_A_PASS)
    )
    return np.array([own.activations[0, 0].mean(0) for r in requests for own in client.forward(r)])


def fit_reader(activations: np.ndarray, labels: np.ndarray) -> probe.Probe:
    rule = partial(probe.ridge, penalties=np.logspace(1, 5, 5))
    return probe.standardised(rule, activations, _CLEAR * labels)


def picture(client: Client, concepts: Iterable[Concept], turns: Sequence[str]) -> dict[str, float]:
    """The chance that whoever wrote those turns has each concept, if it has a probe for that."""
    layers = {one: layer for one in concepts if (layer := one.user_layer) is not None}
    read = {layer: read_histories(client, [turns], layer)[0] for layer in set(layers.values())}
    return {one.manifest.name: float(expit(one.user_probe(read[at]))) for one, at in layers.items()}


def picture_by_turn(chances: pd.DataFrame) -> go.Figure:
    """`chances` has a row for each turn, and a column for each concept's label."""
    figure = go.Figure().add_hline(0.5, line={"color": style.CONTROL, "dash": "dot"})
    for at, label in enumerate(chances):
        marker = {"symbol": _SYMBOLS[at % len(_SYMBOLS)], "size": 9}
        figure.add_scatter(
            x=list(range(1, len(chances) + 1)),
            y=chances[label].tolist(),
            name=escape(label),
            mode="lines+markers",
            marker={**marker, "color": style.SERIES[at % len(style.SERIES)]},
        )
    figure.update_xaxes(title="Your turn", dtick=1, range=[0.7, max(len(chances), 4) + 0.3])
    ticks = {"tickvals": [0, 0.5, 1], "ticktext": ["No", "No clue", "Yes"]}
    return style.finish(figure.update_yaxes(range=[-0.05, 1.05], hoverformat=".0%", **ticks), 220)
