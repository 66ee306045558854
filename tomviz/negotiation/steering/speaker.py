"""All that a steering method has to work with: a trained agent, and LoRA adapters for it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from tomviz.core.model import ModelInfo
from tomviz.errors import MissingError, TomvizError
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.latentqa.result import AimAdapter, Decoder
from tomviz.negotiation.parts.lookup import find_trained
from tomviz.negotiation.scenarios.scenario import Scenario

TrainAdapterFor = Callable[[str], AimAdapter]


def refuse_to_train(label: str) -> AimAdapter:
    """For callers that mustn't train, such as a public dashboard."""
    raise MissingError(
        f"There is no adapter for {label} yet. Ask the host to run `tomviz train adapter`."
    )


@dataclass(frozen=True)
class Speaker:
    """`own` has the ids of those of the user's own `adapters` that are turned on."""

    agent: Agent
    adapters: dict[str, AimAdapter] = field(default_factory=dict)
    train: TrainAdapterFor = refuse_to_train
    own: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        model: str | ModelInfo,
        artifacts: Sequence[object],
        scenario: Scenario,
        agent: str | None = None,
        train: TrainAdapterFor = refuse_to_train,
    ) -> Self:
        """With the model's best agent, or the one whose id contains `agent`."""
        speaker = cls(find_trained(Agent, model, artifacts, agent, scenario), train=train)
        with suppress(MissingError):
            speaker.adapters.update(find_adapters(model, artifacts, scenario))
        return speaker

    def own_adapter(self, name: str) -> str:
        """The id of the one adapter for a person's own question whose id contains `name`."""
        own = [key for key, one in self.adapters.items() if not one.manifest.aim.label]
        if len(found := [key for key in own if name.lower() in key]) != 1:
            known = ", ".join(own) or "none"
            raise TomvizError(f"{name!r} must fit the id of one adapter of your own: {known}.")
        return found[0]

    def adapter(self, label: str) -> AimAdapter:
        """The one that steers toward `label`, which is trained now if there is none."""
        if label not in self.adapters:
            self.adapters[label] = self.train(label)
        return self.adapters[label]


def find_adapters(
    model: str | ModelInfo, artifacts: Sequence[object], scenario: Scenario
) -> dict[str, AimAdapter]:
    """Its decoder's: for each label the one that trained longest, and people's own by their ids."""
    decoder = find_trained(Decoder, model, artifacts, scenario=scenario)
    found = [a for a in artifacts if isinstance(a, AimAdapter) and a.manifest.decoder == decoder.id]
    found.sort(key=lambda adapter: adapter.manifest.schedule.steps)
    return {adapter.manifest.aim.label or adapter.id: adapter for adapter in found}
