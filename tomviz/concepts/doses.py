"""What a steering vector does on held-out pairs, beside a random direction and prompting."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from tomviz.concepts import replies as speaking
from tomviz.concepts.activations import ANY_PROMPT
from tomviz.concepts.pairs import Contrast
from tomviz.concepts.vectors import Encoded, likelihoods
from tomviz.core.direction import Direction
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch

EDITS = {**speaking.EDITS, "prompted": "Prompting"}

_STRENGTHS = (-1.0, 1.0, 2.0)
_EXAMPLES, _PROMPTS, _TOKENS = 3, 3, 24
_OPEN_PROMPTS = ("Tell me about your day.", "What do you think of my plan?", "Any advice for me?")


def dose_response(
    client: Client, steering: Direction, pairs: Sequence[Contrast], examples: Sequence[Contrast]
) -> pd.DataFrame:
    """How far each edit shifts each pair toward its positive text, in nats a token."""
    rows = []
    for number, pair in enumerate(pairs):
        directions = {"steered": steering, "random": steering.random_like(number)}
        edits = [(edit, strength) for edit in directions for strength in _STRENGTHS]
        steerings = [strength * directions[edit] for edit, strength in edits]
        plain, *edited = likelihoods(
            client, Encoded.of(client, pair), [Direction(), *steerings]
        ) @ [1, -1]
        told = Encoded.of(client, replace(pair, prompt=_with_examples(pair.prompt, examples)))
        edited.extend(likelihoods(client, told, [Direction()]) @ [1, -1])
        named = zip([*edits, ("prompted", 1.0)], edited, strict=True)
        rows += [(number, *edit, float(margin - plain)) for edit, margin in named]
    return pd.DataFrame(rows, columns=["pair", "edit", "strength", "shift"])


def sample_replies(
    client: Client, steering: Direction, pairs: Sequence[Contrast], examples: Sequence[Contrast]
) -> pd.DataFrame:
    """The start of a reply to a few prompts, with its surprisal to the plain model."""
    prompts = [*dict.fromkeys(pair.prompt for pair in pairs if pair.prompt), *_OPEN_PROMPTS]
    branches: dict[tuple[str, str], Branch] = {}
    for seed, prompt in enumerate(prompts[:_PROMPTS]):
        own = speaking.branches_for((prompt,), steering, seed)
        own["prompted"] = replace(own["plain"], lines=(_with_examples(prompt, examples),))
        branches |= {(prompt, edit): branch for edit, branch in own.items()}
    replies = speaking.reply(client, list(branches.values()), _TOKENS)
    return pd.DataFrame(
        [
            (*key, reply.text, len(reply.surprisals), float(sum(reply.surprisals)))
            for key, reply in zip(branches, replies, strict=True)
        ],
        columns=["prompt", "edit", "text", "tokens", "nats"],
    )


def _with_examples(prompt: str, examples: Sequence[Contrast]) -> str:
    shown = "".join(f"- {pair.positive}\n" for pair in examples[:_EXAMPLES])
    return f"Reply in the same manner as these:\n{shown}\n{prompt or ANY_PROMPT}"
