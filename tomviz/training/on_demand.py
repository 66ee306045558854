"""Adapters don't ship, since they need no dataset. Each is trained when it is first needed."""

from collections.abc import Sequence
from dataclasses import replace

from tomviz.artifacts.kinds.latentqa import Adapter
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Progress, Watch
from tomviz.backends.protocol import ModelSpec
from tomviz.latentqa.aims import aims_for
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.scenarios.scenario import Scenario
from tomviz.steering.speaker import find_adapters
from tomviz.training import run
from tomviz.training.request import Trainable, TrainRequest


def train_adapter(worker: Worker, watch: Watch, scenario: Scenario, label: str) -> Adapter:
    def report(progress: Progress) -> None:
        watch(replace(progress, stage=f"First use of {label} · {progress.stage}"))

    request = TrainRequest(
        Trainable.ADAPTER, worker.spec, aim=aims_for(scenario)[label], scenario=scenario
    )
    adapter = run.train(request, worker, report)
    assert isinstance(adapter, Adapter)
    return adapter


def adapter_ids(model: ModelInfo, artifacts: Sequence[object]) -> dict[str, str]:
    """The id of each label's adapter, or the id that it will have once it is trained."""
    spec, trained = ModelSpec.of(model), find_adapters(model, artifacts, DEFAULT_SCENARIO)
    return {
        label: trained[label].id
        if label in trained
        else run.folder_for(TrainRequest(Trainable.ADAPTER, spec, aim=aim), model).name
        for label, aim in aims_for(DEFAULT_SCENARIO).items()
    }
