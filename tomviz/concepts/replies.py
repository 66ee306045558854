"""The model's reply in a free conversation, steered by concepts, beside its controls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from tomviz.concepts.collection import keep, require_fit
from tomviz.concepts.result import Concept
from tomviz.core.direction import MAX_STRENGTH, Direction
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Conversation, Generate, Reply, Sampling
from tomviz.errors import TomvizError

SAMPLING = Sampling(temperature=0.7, min_p=0.1, max_tokens=48, longest_repeat=12)
MOST_TOKENS = 1_000
EDITS = {"plain": "Plain", "steered": "Steered", "random": "Random direction"}


def steering_for(client: Client, strengths: Mapping[Concept, float]) -> Direction:
    for concept, strength in strengths.items():
        require_fit(concept.manifest, client.ready.model)
        if not abs(strength) <= MAX_STRENGTH:
            limits = f"from -{MAX_STRENGTH:g} to {MAX_STRENGTH:g}"
            raise TomvizError(f"A concept's strength must be {limits}, not {strength:g}.")
    return sum((own * one.direction for one, own in strengths.items() if own), Direction())


def combined(client: Client, strengths: Mapping[Concept, float], name: str) -> Concept:
    if not (steering := steering_for(client, strengths)):
        raise TomvizError("Give at least one concept a strength other than 0.")
    parts = {one.manifest.name: strength for one, strength in strengths.items()}
    return keep(name, steering, client.ready.model, f"model.combine({parts}, {name!r})")


def branches_for(conversation: Conversation, steering: Direction, seed: int) -> dict[str, Branch]:
    """One for each of EDITS, all with the same seed."""
    plain = Branch(conversation, seed, rated_after=conversation, is_chat=True)
    steerings = (Direction(), steering, steering.random_like(seed))
    return {edit: replace(plain, steering=own) for edit, own in zip(EDITS, steerings, strict=True)}


def reply(
    client: Client,
    branches: Sequence[Branch],
    max_tokens: int = SAMPLING.max_tokens,
    watch: Callable[[tuple[str, ...]], object] = lambda _: None,
) -> list[Reply]:
    if not 1 <= max_tokens <= MOST_TOKENS:
        raise TomvizError(f"A reply can have from 1 to {MOST_TOKENS:,} tokens.")
    if not all(turn.strip() for branch in branches for turn in branch.lines[::2]):
        raise TomvizError("The prompt is empty. Write something first.")
    sampling = replace(SAMPLING, max_tokens=max_tokens)
    return client.generate(Generate(tuple(branches), sampling), watch)
