"""Steering the model's replies by concepts, and measuring what that does, beside the controls."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tomviz.concepts.activations import ANY_PROMPT, prompt_ids, text_ids
from tomviz.concepts.collection import keep, require_fit
from tomviz.concepts.pairs import Contrast
from tomviz.concepts.result import Concept
from tomviz.core.direction import MAX_STRENGTH, Direction
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Ids, Input
from tomviz.engine.protocol import ApplyTemplate, Branch, Conversation, Generate, Reply, Sampling
from tomviz.errors import TomvizError

SAMPLING = Sampling(temperature=0.7, min_p=0.1, max_tokens=96, longest_repeat=12, enough_tokens=48)
CUT = " …"
"""What follows a reply that had more to say."""
MOST_TOKENS = 1_000
EDITS = {"plain": "Plain", "steered": "Steered", "random": "Random direction"}
TESTED_EDITS = {**EDITS, "prompted": "Prompting"}
_REMEMBERED = 6  # exchanges

_STRENGTHS = (-1.0, 1.0, 2.0)
_EXAMPLES = 3


def steering_for(client: Client, strengths: Mapping[Concept, float]) -> Direction:
    for concept, strength in strengths.items():
        require_fit(concept.manifest, client.ready.model)
        if not abs(strength) <= MAX_STRENGTH:
            limits = f"from -{MAX_STRENGTH:g} to {MAX_STRENGTH:g}"
            raise TomvizError(f"A concept's strength must be {limits}, not {strength:g}.")
    return sum((own * one.direction for one, own in strengths.items() if own), Direction())


def combined(client: Client, strengths: Mapping[Concept, float], name: str) -> Concept:
    if not (direction := steering_for(client, strengths)):
        raise TomvizError("Give at least one concept a strength other than 0.")
    parts = {one.manifest.name: strength for one, strength in strengths.items()}
    return keep(name, direction, client.ready.model, f"model.combine({parts}, {name!r})")


def branches_for(conversation: Conversation, direction: Direction, seed: int) -> dict[str, Branch]:
    """One for each of EDITS, all with the same seed."""
    plain = Branch(conversation, seed, rated_after=conversation, is_chat=True)
    directions = (Direction(), direction, direction.random_like(seed))
    return {edit: replace(plain, steering=own) for edit, own in zip(EDITS, directions, strict=True)}


def reply(
    client: Client,
    branches: Sequence[Branch],
    max_tokens: int | None = None,
    watch: Callable[[tuple[str, ...]], object] = lambda _: None,
    greedy: bool = False,
) -> list[Reply]:
    """With no `max_tokens`, a long reply breaks off at the end of a sentence."""
    if max_tokens is not None and not 1 <= max_tokens <= MOST_TOKENS:
        raise TomvizError(f"A reply can have from 1 to {MOST_TOKENS:,} tokens.")
    if not all(turn.strip() for branch in branches for turn in branch.lines[::2]):
        raise TomvizError("The prompt is empty. Write something first.")
    sampling = replace(SAMPLING, min_p=1) if greedy else SAMPLING
    if max_tokens:
        sampling = replace(sampling, max_tokens=max_tokens, enough_tokens=None)
    return client.generate(Generate(tuple(branches), sampling), watch)


def next_replies(
    client: Client,
    before: Sequence[tuple[str, Mapping[str, str]]],
    said: str,
    strengths: Mapping[Concept, float],
    watch: Callable[[dict[str, str]], object] = lambda _: None,
    begun: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """In a free conversation, where each of EDITS goes on from its own earlier replies.

    One that had more to say ends in CUT. Given the replies as they were `begun`, those go on.
    """
    direction, begun = steering_for(client, strengths), begun or dict.fromkeys(EDITS, CUT)
    starts = {edit: own.removesuffix(CUT) for edit, own in begun.items() if own.endswith(CUT)}

    def branch_for(edit: str) -> Branch:
        recent = before[-_REMEMBERED:]
        turns = (*(t for own, replies in recent for t in (own, replies.get(edit) or "…")), said)
        branch = replace(branches_for(turns, direction, len(before))[edit], rated_after=None)
        if not starts[edit]:
            return branch
        (prompt,) = client.call(ApplyTemplate((turns,)))
        return replace(branch, ids=prompt + text_ids(client, starts[edit]))

    def by_edit(texts: Iterable[str]) -> dict[str, str]:
        joined = zip(starts, texts, strict=True)
        return {**begun, **{edit: (starts[edit] + text).strip() for edit, text in joined}}

    def show(texts: Iterable[str]) -> None:
        watch(by_edit(f" {text}" for text in texts))

    branches = list(map(branch_for, starts))
    spoken = reply(client, branches, watch=show) if starts else []
    return by_edit(one.gap + one.text + CUT * (not one.ended) for one in spoken)


@dataclass(frozen=True)
class Encoded:
    """A pair's prompt, under the chat template, and its two texts."""

    prompt: Ids
    positive: Ids
    negative: Ids

    @classmethod
    def of(cls, client: Client, pair: Contrast) -> "Encoded":
        (prompt,) = prompt_ids(client, [pair.prompt])
        return cls(prompt, text_ids(client, pair.positive), text_ids(client, pair.negative))


def likelihoods(client: Client, pair: Encoded, directions: Sequence[Direction]) -> np.ndarray:
    """[directions, 2]: the log-probability for each token of the positive and the negative text."""
    variants = [[own.at(-1, onward=True)] if own else [] for own in directions]
    texts = (pair.positive, pair.negative)
    (found,) = client.forward(Forward([Input(pair.prompt, texts, variants)], cache=Cache.PREFIX))
    return found.logprobs / list(map(len, texts))


def dose_response(
    client: Client, direction: Direction, pairs: Sequence[Contrast], examples: Sequence[Contrast]
) -> pd.DataFrame:
    """How far each edit shifts each pair toward its positive text, in nats a token."""
    rows = []
    for number, pair in enumerate(pairs):
        named = {"steered": direction, "random": direction.random_like(number)}
        edits = [(edit, strength) for edit in named for strength in _STRENGTHS]
        doses = [Direction(), *(strength * named[edit] for edit, strength in edits)]
        plain, *edited = likelihoods(client, Encoded.of(client, pair), doses) @ [1, -1]
        told = Encoded.of(client, replace(pair, prompt=with_examples(pair.prompt, examples)))
        edited.extend(likelihoods(client, told, [Direction()]) @ [1, -1])
        margins = zip([*edits, ("prompted", 1.0)], edited, strict=True)
        rows += [(number, *edit, float(margin - plain)) for edit, margin in margins]
    return pd.DataFrame(rows, columns=["pair", "edit", "strength", "shift"])


def with_examples(prompt: str, examples: Sequence[Contrast]) -> str:
    shown = "".join(f"- {pair.positive}\n" for pair in examples[:_EXAMPLES])
    return f"Reply in the same manner as these:\n{shown}\n{prompt or ANY_PROMPT}"
