"""Having a taught model label turns. A model that was never taught borrows another's ears."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import exp
from pathlib import Path

from tomviz.engine.client import Client
from tomviz.engine.pool import Pool
from tomviz.engine.protocol import (
    DEFAULT_MODEL,
    DEFAULT_SPEAKER,
    Branch,
    Generate,
    ModelSpec,
    Sampling,
)
from tomviz.errors import MissingError
from tomviz.negotiation.agent.hearing import Label
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.teaching.result import Negotiator
from tomviz.store.catalogue import is_shipped, on_damage, ranked

_LIKELIEST = Sampling(temperature=1, min_p=1, max_tokens=64, longest_repeat=64, complete=r"\.$")
_SCENES_A_REQUEST = 12
_LENDERS = Pool()

Lend = Callable[[ModelSpec], Client]


def lend(spec: ModelSpec) -> Client:
    """From a worker that lasts as long as this process."""
    return Client(_LENDERS.get(spec, retry=True))


@dataclass(frozen=True)
class Ears:
    """`connect` is called only when there is something to hear.

    Only the default speaker hears well enough to be `trusted` with a yes among other words.
    """

    connect: Callable[[], Client]
    adapter: Path
    calibration: float = 1
    trusted: bool = False

    @classmethod
    def of(
        cls, client: Client | None, results: Iterable[object] | None = None, lend: Lend = lend
    ) -> "Ears":
        """The client's own model if it has been taught, and otherwise the default model."""
        taught = ranked(Negotiator, among=results)
        if client and (
            own := [one for one in taught if one.manifest.model.fits(client.ready.model)]
        ):
            trusted = is_shipped(own[0]) and own[0].manifest.model.name == DEFAULT_SPEAKER
            return cls(lambda: client, own[0].weights, own[0].manifest.calibration, trusted)
        for one in ranked(Negotiator, DEFAULT_MODEL, among=taught):
            return cls(partial(lend, ModelSpec()), one.weights, one.manifest.calibration)
        raise MissingError(
            f"{on_damage(Negotiator.kind)}No model has been taught to hear a turn. "
            "Run `tomviz train negotiator`."
        )

    def labels(self, scenes: Sequence[Scene]) -> list[Label]:
        client, labels = self.connect(), list[Label]()
        for start in range(0, len(scenes), _SCENES_A_REQUEST):
            texts = (scene.to_hear for scene in scenes[start : start + _SCENES_A_REQUEST])
            branches = tuple(Branch(lines, 0, rated_after=lines) for lines in texts)
            labels += (
                Label(
                    reply.text,
                    reply.ended * exp(-self.calibration * sum(reply.surprisals)),
                    self.trusted,
                )
                for reply in client.generate(Generate(branches, _LIKELIEST, self.adapter))
            )
        return labels
