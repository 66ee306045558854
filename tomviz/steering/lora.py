"""Steering by LatentQA's adapters, set with the same dials as the vectors."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.model import ModelInfo
from tomviz.errors import TomvizError
from tomviz.steering.vectors import SteeringSettings


@dataclass(frozen=True)
class AdapterSet:
    """The adapters trained through one decoder: those for a dial by its name, and people's own."""

    labelled: Mapping[str, Adapter] = field(default_factory=dict)
    own: Mapping[str, Adapter] = field(default_factory=dict)

    @classmethod
    def of(cls, model: str | ModelInfo, results: Sequence[object]) -> "AdapterSet":
        """Those of the model's decoder. Of two for one dial, the one that trained longer."""
        decoder = find_trained(Decoder, model, results)
        adapters = [
            result
            for result in results
            if isinstance(result, Adapter) and result.manifest.decoder == decoder.id
        ]
        adapters.sort(key=lambda adapter: adapter.manifest.schedule.steps)
        return cls(
            {label: a for a in adapters if (label := a.manifest.aim.label)},
            {a.id: a for a in adapters if not a.manifest.aim.label},
        )

    def names(self, agent: Agent) -> tuple[str, ...]:
        """The ids of the agent and of the dials' adapters, which together decide a reply."""
        return (agent.id, *(adapter.id for adapter in self.labelled.values()))

    def lacking(self, labels: Iterable[str]) -> list[str]:
        return [label for label in labels if label not in self.labelled]

    def require(self, labels: Iterable[str], model: str) -> None:
        if lacking := self.lacking(labels):
            command = shlex.join(["tomviz", "train", "adapter", "--model", model])
            raise TomvizError(f"There is no adapter for {lacking[0]} yet. Run `{command}`.")

    def strengths(self, dials: SteeringSettings, own: Iterable[str] = ()) -> dict[Path, float]:
        """The file of each adapter to turn on, and how far. A dial with none does nothing."""
        levels = [(self.labelled.get(label), level) for label, level in dials.levels.items()]
        levels += [(self.own.get(name), 1.0) for name in own]
        turned = {adapter.weights: dials.strength * level for adapter, level in levels if adapter}
        return {path: strength for path, strength in turned.items() if strength}
