"""Starting, watching and cancelling long jobs, which share the dashboard's workers."""

import threading
from functools import partial

import streamlit as st

from tomviz.belief.accuracy.run import AccuracyRequest, run_accuracy
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.belief.switch.run import SwitchRequest, run_switch
from tomviz.belief.teaching.run import BeliefRequest, train_belief
from tomviz.belief.trace.run import TraceRequest, run_trace
from tomviz.concepts.run import ConceptRequest, run_fit
from tomviz.errors import TomvizError
from tomviz.evaluation.judge.run import JudgeRequest, compare, rejudge, require_comparison
from tomviz.negotiation.parts.run import TrainRequest, train
from tomviz.negotiation.tournament.run import TournamentRequest, run_tournament
from tomviz.store.catalogue import all_results
from tomviz.store.jobs import CancelledError, HopelessError
from tomviz.ui import confirmation, models
from tomviz.ui.hosting import is_public, require_host
from tomviz.ui.text import explaining_failures, literal

Request = (
    StudyRequest
    | AccuracyRequest
    | TraceRequest
    | SwitchRequest
    | BeliefRequest
    | TrainRequest
    | JudgeRequest
    | TournamentRequest
    | ConceptRequest
)
Kinds = tuple[type[Request], ...]

_threads: dict[Request, threading.Thread] = {}
# Kept in memory, since a full disk is one of the failures to report.
_failures: dict[Request, TomvizError] = {}
_finished: list[Request] = []


def offer(request: Request, label: str) -> None:
    """A button that starts the job, and any such jobs that are under way. Visitors get neither."""
    if not is_public():
        st.button(label, on_click=start, args=(request,), disabled=_is_running(request))
        job_list(type(request))


def job_list(*kinds: type[Request]) -> None:
    """Every unfinished job of those kinds, whether a page or a command started it."""
    running = {request for request in _requests(kinds) if _is_running(request)}
    st.fragment(_draw_jobs, run_every=1 if running else None)(kinds, running)


def _draw_jobs(kinds: Kinds, were_running: set[Request]) -> None:
    requests = _requests(kinds)
    if {request for request in requests if _is_running(request)} != were_running:
        st.rerun()
    while _finished:
        st.toast(literal(f"Finished: `{_finished.pop().command}`"), icon=":material/check:")
    for request in requests:
        job = request.job
        with st.container(border=True):
            st.code(request.command, language=None, wrap_lines=True)
            if request in were_running:
                st.progress(job.progress.fraction, literal(str(job.progress)))
                if st.button("Cancel", key=f"cancel_{job.id}"):
                    with explaining_failures():
                        job.cancel()
                continue
            if request in _failures:
                st.error(literal(str(_failures[request])))
            else:
                st.progress(job.progress.fraction, "Stopped. Its finished work is kept.")
            with st.container(horizontal=True):
                if not isinstance(_failures.get(request), HopelessError):
                    st.button("Resume", key=f"resume_{job.id}", on_click=start, args=(request,))
                discard, key = partial(_discard, request), f"discard_{job.id}"
                done = f"Discarded `{request.command}`"
                confirmation.ask("Discard", "Discard its saved work", key, discard, done)


def _requests(kinds: Kinds) -> list[Request]:
    started = [request for request, thread in list(_threads.items()) if thread.is_alive()]
    saved = [request for kind in kinds for request in kind.unfinished()]
    return [one for one in dict.fromkeys([*saved, *started, *_failures]) if isinstance(one, kinds)]


def _is_running(request: Request) -> bool:
    return (request in _threads and _threads[request].is_alive()) or request.job.is_running


def start(request: Request) -> None:
    require_host("start a long job")
    if not _is_running(request):
        _failures.pop(request, None)
        _threads[request] = threading.Thread(target=_run, args=(request,), daemon=True)
        _threads[request].start()


def _discard(request: Request) -> None:
    _failures.pop(request, None)
    request.job.discard()


def _run(request: Request) -> None:
    try:
        _carry_out(request)
        _finished.append(request)
    except CancelledError:
        pass
    except TomvizError as error:
        _failures[request] = error
    except Exception:
        _failures[request] = TomvizError("It failed unexpectedly. The server's log has more.")
        raise


def _carry_out(request: Request) -> None:
    if isinstance(request, JudgeRequest) and request.judges:
        rejudge(request, require_comparison(request, all_results()))
        return
    with models.POOL.holding(request.model) as worker:
        match request:
            case StudyRequest():
                run_study(request, worker)
            case AccuracyRequest():
                run_accuracy(request, worker)
            case TraceRequest():
                run_trace(request, worker)
            case SwitchRequest():
                run_switch(request, worker)
            case BeliefRequest():
                train_belief(request, worker)
            case TrainRequest():
                train(request, worker)
            case JudgeRequest():
                compare(request, worker)
            case TournamentRequest():
                run_tournament(request, worker)
            case ConceptRequest():
                run_fit(request, worker)
