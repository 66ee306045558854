"""Running any prompts under any edits, and patching between two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.api._activations import check_bytes
from tomviz.api._arguments import typed
from tomviz.api._result import drawn
from tomviz.core import patching
from tomviz.core.direction import Direction
from tomviz.core.figures import attention_map, patch_map
from tomviz.core.intervals import percent
from tomviz.core.patching import PARTS, Patched, Tokens
from tomviz.core.sites import EVERY, Add, Edit, Index, Part, Replace, Site, numbered
from tomviz.core.text import Messages, Text
from tomviz.engine.client import Client
from tomviz.engine.forward import NOWHERE, Cache, Forward, Input, Outputs
from tomviz.errors import TomvizError

Prompt = str | Messages
Edits = Edit | Direction | Iterable[Edit | Direction]

_ROLES = ("system", "user", "assistant")
_MOST_CELLS = 250_000  # of an attention map


class _Axes(NamedTuple):
    """The numbers that a site names in one prompt. Only attention has keys."""

    layers: list[int]
    tokens: list[int]
    heads: list[int]
    keys: list[int]


@typed
@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """From `Model.run`. Each field has an entry for each prompt, even if there is only one.

    texts, tokens: what the model read, whole and token by token.
    logits: [prompts, vocabulary], for the token that follows.
    scores: [prompts, answers], each answer's log-probability, summed over its tokens.
    unedited, control: the same with no edits, and with each edit's control in its place.
    activations: at the site that was read, after any edits, each [layers, tokens, ...].
    """

    texts: list[str]
    tokens: list[list[str]]
    answers: list[str]
    logits: np.ndarray
    scores: np.ndarray
    unedited: np.ndarray
    control: np.ndarray
    activations: list[np.ndarray]
    _read: list[_Axes]

    def __repr__(self) -> str:
        return f"<Run of {len(self.texts)} prompts and {len(self.answers)} answers>"

    @property
    def table(self) -> pd.DataFrame:
        """A row for each prompt and answer, with its `score` beside `unedited` and `control`."""
        rows = product(range(len(self.texts)), self.answers)
        return pd.DataFrame(rows, columns=["prompt", "answer"]).assign(
            score=self.scores.ravel(), unedited=self.unedited.ravel(), control=self.control.ravel()
        )

    def figure(self, prompt: int = 0) -> go.Figure:
        """The attention that was read, with a row for each head and token."""
        (at, *_) = numbered(prompt, len(self.texts), "The run has prompts")
        (layers, queries, heads, keys), tokens = self._read[at], self.tokens[at]
        if not keys:
            raise TomvizError('Only attention is drawn. Read a Site with part="attention".')
        if not 0 < (weights := self.activations[at]).size <= _MOST_CELLS:
            raise TomvizError(f"Read fewer heads or tokens: a map has 1 to {_MOST_CELLS:,} cells.")
        words = [f": {tokens[query].strip()}" for query in queries] if len(queries) > 1 else [""]
        rows = [f"Layer {n}, head {head}{own}" for n, head, own in product(layers, heads, words)]
        columns = [tokens[key] for key in keys]
        return attention_map(weights.swapaxes(1, 2).reshape(len(rows), -1), rows, columns)


class Patching(Patched):
    """From `Model.patch`. It prints its strongest place, and draws itself in a notebook."""

    def __repr__(self) -> str:
        gap = f"The first answer's log-odds are {self.source:+.2f} after the source, and "
        gap += f"{self.target:+.2f} after the target."
        table = self.table
        if self.by == "layer" and (earlier := table["position"] != self.last_token).any():
            table = table[earlier]  # the last token's final layers hold the answer by construction
        best = table.loc[table["moved"].idxmax()]
        place = f"head {best['head']:.0f}" if self.by == "head" else f"“{best['token']}”"
        return (
            f"{gap} Patching {place} at layer {best['layer']:.0f} closes {percent(best['moved'])} "
            f"of that gap, and noise of the same size {percent(best['noise'])}."
        )

    def _repr_html_(self) -> str:
        return drawn(repr(self), self.figure())

    def figure(self) -> go.Figure:
        """The map of `moved`, beside that of `noise`."""
        return patch_map(self)


def run(
    client: Client,
    prompts: Prompt | Iterable[Prompt],
    edits: Edits,
    read: Site | None,
    answers: str | Iterable[str],
    seed: int,
) -> Run:
    given = [prompts] if isinstance(prompts, str | Mapping) else list(prompts)
    is_one = all(isinstance(own, Mapping) for own in given)
    answers, made = _answers(answers), _edits(client, edits)
    texts = client.spell(map(checked_prompt, [given] if is_one else given), answers)
    site, found = read or NOWHERE, []
    _check_size(client, axes := [_axes(client, text, site) for text in texts])
    for text in texts:
        own = [replace(edit, site=text.locate(edit.site)) for edit in made]
        controls = [edit.control([seed, number]) for number, edit in enumerate(own)]
        variants = [own, controls] if own and answers else [own]
        asked = Input(text.ids, text.answers, variants)
        found.append(_forward(client, asked, text.locate(site), logits=True))
    return Run(
        [text.text for text in texts],
        [text.tokens for text in texts],
        answers,
        logits=np.stack([own.logits[0] for own in found]),
        scores=np.stack([own.logprobs[0] for own in found]),
        unedited=np.stack([own.unedited[0] for own in found]),
        control=np.stack([own.logprobs[-1] for own in found]),
        activations=[own.activations[0] for own in found],
        _read=axes,
    )


def patch(
    client: Client,
    prompts: tuple[Prompt, Prompt],
    answers: Iterable[str],
    by: str,
    layers: Index,
    tokens: Tokens | None,
    spans: Iterable[tuple[Tokens, Tokens]] | None,
) -> Patching:
    if by not in PARTS:
        raise TomvizError(f"`by` must be one of {', '.join(PARTS)}, and not {by!r}.")
    if len(answers := _answers(answers)) != 2:
        raise TomvizError("Give two answers: the one that the source favours, and the target's.")
    source, target = client.spell(map(checked_prompt, prompts), answers)
    if spans is None:
        chosen = patching.by_token(source, target, tokens)
    elif tokens is not None:
        raise TomvizError("Give `tokens` or `spans`, and not both.")
    else:
        chosen = patching.by_span(source, target, list(map(_checked_span, spans)))
    numbers = numbered(layers, client.ready.model.n_layers, "The model has layers").tolist()
    if not numbers:
        raise TomvizError("There is nothing to patch. Name at least one layer.")

    def read(text: Text, site: Site) -> np.ndarray:
        _check_size(client, [_axes(client, text, site)])
        return _forward(client, Input(text.ids), site).activations[0]

    def log_odds(text: Text) -> patching.LogOdds:
        return partial(client.log_odds, text.ids, text.answers)

    found = patching.patch(source, target, chosen, sorted({*numbers}), by, read, log_odds)
    return Patching(**vars(found))


def checked_prompt(prompt: object) -> Prompt:
    if isinstance(prompt, str):
        if not prompt:
            raise TomvizError("The prompt is empty. Write something first.")
        return prompt
    if not (isinstance(prompt, list | tuple) and prompt and all(map(_is_message, prompt))):
        raise TomvizError(
            'A prompt is a text, or a list of messages such as {"role": "user", "content": "Hi"}, '
            f"whose roles are {', '.join(_ROLES)}. For a story, use `model.prompt(story)`."
        )
    if not any(own["role"] == "user" and own["content"].strip() for own in prompt):
        raise TomvizError("The prompt is empty. Write something first, as the user.")
    return [{"role": own["role"], "content": own["content"]} for own in prompt]


def summed_directions(client: Client, edits: Edits) -> Direction:
    directions = _listed(client, edits)
    if not all(isinstance(own, Direction) for own in directions):
        raise TomvizError("A reply is edited by Directions alone. `run` takes Add and Replace.")
    return sum((own for own in directions if isinstance(own, Direction)), Direction())


def _is_message(message: object) -> bool:
    has_role = isinstance(message, Mapping) and message.get("role") in _ROLES
    return has_role and isinstance(message.get("content"), str)  # type: ignore[attr-defined]


def _checked_span(span: tuple[Tokens, Tokens]) -> tuple[Tokens, Tokens]:
    if not (isinstance(span, tuple | list) and len(span) == 2):
        raise TomvizError("Each span is a pair: the source's words or tokens, and the target's.")
    return span


def _answers(answers: str | Iterable[str]) -> list[str]:
    answers = [answers] if isinstance(answers, str) else list(answers)
    if not all(isinstance(answer, str) and answer for answer in answers):
        raise TomvizError("Each answer is a text that follows the prompt, such as ' locked'.")
    return answers


def _listed(client: Client, edits: Edits) -> Sequence[Edit | Direction]:
    model = client.ready.model
    listed = [edits] if isinstance(edits, Edit | Direction) else list(edits)
    for edit in listed:
        if isinstance(edit, Direction):
            edit.require_fit(model.n_layers, model.width)
        elif not (isinstance(edit, Add | Replace) and isinstance(edit.site, Site)):
            raise TomvizError(
                "An edit is a Direction, Add(site, vectors) or Replace(site, vectors)."
            )
    return listed


def _edits(client: Client, edits: Edits) -> list[Edit]:
    """A direction acts on every token, as it does when it is `applied`."""
    listed = filter(None, _listed(client, edits))
    return [own.at(onward=True) if isinstance(own, Direction) else _numeric(own) for own in listed]


def _numeric(edit: Edit) -> Edit:
    if isinstance(edit.vectors, Direction):
        raise TomvizError("To add a direction at some tokens, use `direction.at(tokens)`.")
    try:
        vectors = np.asarray_chkfinite(edit.vectors, np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TomvizError(f"An edit's vectors must be an array of numbers: {error}") from error
    return replace(edit, vectors=vectors)


def _axes(client: Client, text: Text, site: Site) -> _Axes:
    ready, is_attention = client.ready, site.part == Part.ATTENTION
    return _Axes(
        numbered(site.layers, ready.model.n_layers, "The model has layers").tolist(),
        text.positions(site.tokens),
        numbered(site.heads, ready.n_heads, "Each layer has heads").tolist(),
        text.positions(EVERY if site.keys is None else site.keys) if is_attention else [],
    )


def _check_size(client: Client, read: Iterable[_Axes]) -> None:
    width = client.ready.model.width
    sizes = (map(len, own) for own in read)
    check_bytes(sum(n * tokens * (heads * keys or width) for n, tokens, heads, keys in sizes))


def _forward(client: Client, given: Input, site: Site, logits: bool = False) -> Outputs:
    return client.forward(Forward([given], site, cache=Cache.PREFIX, logits=logits))[0]
