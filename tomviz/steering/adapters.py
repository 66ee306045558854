"""Finding the LoRA adapters that were trained through a model's LatentQA decoder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.lookup import UntrainedError, find_trained
from tomviz.artifacts.model import ModelInfo
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.scenarios.scenario import Scenario

TrainAdapterFor = Callable[[str], Adapter]


def refuse_to_train(label: str) -> Adapter:
    """For callers that mustn't train, such as a public dashboard."""
    raise UntrainedError(
        f"There is no adapter for {label} yet. Ask the host to run `tomviz train adapter`."
    )


@dataclass(frozen=True)
class AdapterSet:
    """Those that steer toward a label, by that label, and people's own, by id."""

    labelled: Mapping[str, Adapter] = field(default_factory=dict)
    own: Mapping[str, Adapter] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        model: str | ModelInfo,
        artifacts: Sequence[object],
        scenario: Scenario = DEFAULT_SCENARIO,
    ) -> "AdapterSet":
        """Of two for one label, it takes the one that trained longer."""
        decoder = find_trained(Decoder, model, artifacts, scenario=scenario)
        found = [
            a for a in artifacts if isinstance(a, Adapter) and a.manifest.decoder == decoder.id
        ]
        found.sort(key=lambda adapter: adapter.manifest.schedule.steps)
        return cls(
            {label: a for a in found if (label := a.manifest.aim.label)},
            {a.id: a for a in found if not a.manifest.aim.label},
        )

    def lacking(self, labels: Iterable[str]) -> list[str]:
        return [label for label in labels if label not in self.labelled]

    def including(self, labels: Iterable[str], train: TrainAdapterFor) -> "AdapterSet":
        """With an adapter for each of `labels`, trained now if there is none."""
        trained = {label: train(label) for label in self.lacking(labels)}
        return replace(self, labelled={**self.labelled, **trained})
