"""What this machine and a model can and can't do, and why."""

import platform
import shutil
from collections.abc import Iterator

import psutil

from tomviz.core.model import ModelInfo
from tomviz.core.text import listed
from tomviz.data.downloads import missing_datasets
from tomviz.engine import service
from tomviz.engine.client import Client
from tomviz.engine.protocol import Check, Examine
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import TrainedPart, find_trained
from tomviz.negotiation.probes.result import Probes
from tomviz.storage import cache_dir, write_atomically
from tomviz.store.catalogue import all_results

_LEAST_MEMORY, _LEAST_DISK = 3.7e9, 2e9  # a machine that is sold with 4 GB reports a little less
_TRAINED: dict[str, type[TrainedPart]] = {"Probes": Probes, "Agent": Agent, "Decoder": Decoder}


def checks_of(worker: Worker) -> list[Check]:
    """It waits for the model. One that can't load is a failed check, and no error."""
    return [_machine(), _working_cache(), _datasets(), _service(), *_model(worker)]


def _machine() -> Check:
    memory, cores = psutil.virtual_memory(), psutil.cpu_count(logical=False) or psutil.cpu_count()
    is_enough = memory.total >= _LEAST_MEMORY
    finding = (
        f"Python {platform.python_version()} runs on {platform.system()} ({platform.machine()}), "
        f"with {cores} cores and {memory.available / 1e9:.1f} of {memory.total / 1e9:.1f} GB free."
    )
    return Check("Machine", is_enough, finding + " The default model needs 4 GB." * (not is_enough))


def _working_cache() -> Check:
    trial = cache_dir() / ".trial"
    try:
        write_atomically(trial, b"")
    except TomvizError as error:
        return Check("Working cache", False, f"{error} Set TOMVIZ_CACHE to another folder.")
    trial.unlink(missing_ok=True)
    free = shutil.disk_usage(cache_dir()).free
    return Check(
        "Working cache", free >= _LEAST_DISK, f"{cache_dir()} has {free / 1e9:.1f} GB free."
    )


def _datasets() -> Check:
    if missing := missing_datasets():
        advice = f"Only their own results need them. Get one with `tomviz data {missing[0]}`."
        return Check("Datasets", False, f"Not downloaded: {listed(missing)}. {advice}")
    return Check("Datasets", True, "All that the two papers use are downloaded.")


def _service() -> Check:
    try:
        return Check(
            "Chat service", True, f"It is set to {service.host()}. Nothing was sent to it."
        )
    except TomvizError as error:
        return Check("Chat service", False, f"{error} Every page works without one.")


def _model(worker: Worker) -> Iterator[Check]:
    try:
        model = worker.wait().model
    except TomvizError as error:
        yield Check("Model", False, str(error))
        return
    yield from Client(worker).call(Examine())
    yield from (_trained(topic, kind, model) for topic, kind in _TRAINED.items())


def _trained(topic: str, kind: type[TrainedPart], model: ModelInfo) -> Check:
    try:
        return Check(topic, True, f"It has {find_trained(kind, model, all_results()).id}.")
    except TomvizError as error:
        return Check(topic, False, str(error))
