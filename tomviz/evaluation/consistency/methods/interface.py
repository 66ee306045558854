"""What every method is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.probes import Probes
from tomviz.artifacts.progress import Watch
from tomviz.evaluation.consistency.cases import Case
from tomviz.evaluation.consistency.request import AnswerRequest
from tomviz.runtime.client import Client
from tomviz.runtime.jobs import Run


@dataclass(frozen=True)
class Bench:
    """`name` is the result's id, under which a method may save its training in `job`."""

    request: AnswerRequest
    job: Job
    name: str
    report: Watch
    part: Probes | Decoder | None
    loaded: Client | None
    run: Run

    @property
    def client(self) -> Client:
        assert self.loaded
        return self.loaded


@dataclass(frozen=True)
class Response:
    answer: str
    reasoning: str = ""


@dataclass(frozen=True)
class Candidate:
    """`respond` answers each of a case's prompts. `notes` say how it differs from the paper."""

    respond: Callable[[Case], Sequence[Response]]
    notes: tuple[str, ...] = ()
