"""A free conversation, in which the plain, steered and random replies each go their own way."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from tomviz.concepts.result import Concept
from tomviz.concepts.steering import EDITS, branches_for, reply, steering_for
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch

_REMEMBERED = 6  # exchanges


def next_replies(
    client: Client,
    before: Sequence[tuple[str, Mapping[str, str]]],
    said: str,
    strengths: Mapping[Concept, float],
    watch: Callable[[dict[str, str]], object] = lambda _: None,
) -> dict[str, str]:
    """Each of EDITS goes on from its own earlier replies. One that was cut short ends in "…"."""

    def branch_for(edit: str) -> Branch:
        recent = before[-_REMEMBERED:]
        turns = [turn for own, replies in recent for turn in (own, replies.get(edit) or "…")]
        return branches_for((*turns, said), steering, len(before))[edit]

    def by_edit(texts: Iterable[str]) -> dict[str, str]:
        return dict(zip(EDITS, texts, strict=True))

    steering = steering_for(client, strengths)
    spoken = reply(client, list(map(branch_for, EDITS)), watch=lambda texts: watch(by_edit(texts)))
    return by_edit(one.text + " …" * (not one.ended) for one in spoken)
