"""Timing whole studies: ten times the stories, and the same study again."""

from collections.abc import Iterator

from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.engine.client import Client
from tomviz.engine.protocol import Priority
from tomviz.engine.supervisor import Worker

from .figures import Figure, timed, watching_memory

_FEW = 12


def study_figures(worker: Worker, layer: int) -> Iterator[Figure]:
    """Each study edits one layer. Run it in an empty working cache."""
    client, seconds, memory = Client(worker, Priority.BACKGROUND), [], []
    for limit in (_FEW, 10 * _FEW):
        request = StudyRequest("builtin", worker.spec, limit, "completion", layers=(layer,))
        with watching_memory(client.usage().pid) as samples:
            seconds.append(timed(run_study, request, worker)[1])
        memory.append(max(samples))
    what = f"A study of {10 * _FEW} stories: times as long as one of {_FEW}"
    yield Figure("many_stories_time", what, seconds[1] / seconds[0], at_most=10)
    yield Figure("many_stories_memory", "  times the worker's peak memory", memory[1] / memory[0])
    before = client.usage().passes
    run_study(request, worker)
    passes = client.usage().passes - before
    yield Figure("repeated_study_passes", "  model passes when it is repeated", passes, at_most=0)
