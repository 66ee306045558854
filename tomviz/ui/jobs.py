"""Starting, watching and cancelling long jobs, which share the dashboard's workers."""

import threading
from dataclasses import replace

import streamlit as st

from tomviz.data.sources import load_stories
from tomviz.errors import TomvizError
from tomviz.perspective.accuracy import run_accuracy
from tomviz.perspective.request import AccuracyRequest, StudyRequest, parse_layers
from tomviz.perspective.study import run_study, stories_for
from tomviz.results.jobs import CancelledError
from tomviz.results.study import Readout
from tomviz.serving.protocol import ModelSpec
from tomviz.ui import models, sidebar, view
from tomviz.ui.text import explaining_failures, literal

Request = StudyRequest | AccuracyRequest

_threads: dict[Request, threading.Thread] = {}
# Kept in memory, since a full disk is one of the failures to report.
_failures: dict[Request, str] = {}
_finished: list[Request] = []


def request_form() -> None:
    now, collections = sidebar.selection(), {str(c): c for c in sidebar.collections()}
    with st.form("job"):
        left, right = st.columns(2)
        titles = view.labels(collections, lambda collection: collection.title)
        index = list(collections.values()).index(now.collection)
        collection = collections[left.selectbox("Stories", titles, index, titles.__getitem__)]
        name = right.text_input(
            "Model", now.model.name, help="A Hugging Face causal model's name, or a local folder."
        )
        with st.expander("For experts"):
            left, right = st.columns(2)
            limit = left.number_input(
                "Only the first N stories", min_value=1, value=None, placeholder="All"
            )
            layers = right.text_input("Layers", placeholder="All, or such as 3,7")
            readout = left.selectbox(
                "Readout", Readout, None, placeholder="Chosen by the letter bias"
            )
            service = right.text_input(
                "Rewrite with this service model",
                placeholder="None: rewrite by rules, offline",
                help="Sends the stories to the service set by OPENAI_BASE_URL and OPENAI_API_KEY.",
            )
        with st.container(horizontal=True):
            study = st.form_submit_button("Run the study", type="primary")
            accuracy = st.form_submit_button("Measure accuracy only")
        common = (collection.source, ModelSpec(name.strip()), limit, readout)
        with explaining_failures():
            if study:
                request = StudyRequest(
                    *common, collection.condition, parse_layers(layers), service.strip() or None
                )
                _start(replace(request, stories=stories_for(request).source))
            elif accuracy:
                load_stories(collection.source)
                _start(AccuracyRequest(*common))


def job_list() -> None:
    """Every unfinished job, whether a page or a command started it."""
    running = {request for request in _requests() if _is_running(request)}
    st.fragment(_draw_jobs, run_every=1 if running else None)(running)


def _draw_jobs(were_running: set[Request]) -> None:
    requests = _requests()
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
                st.error(literal(_failures[request]))
            else:
                st.progress(job.progress.fraction, "Stopped. Its finished work is kept.")
            with st.container(horizontal=True):
                st.button("Resume", key=f"resume_{job.id}", on_click=_start, args=(request,))
                st.button("Discard", key=f"discard_{job.id}", on_click=_discard, args=(request,))


def _requests() -> list[Request]:
    started = [request for request, thread in list(_threads.items()) if thread.is_alive()]
    saved: list[Request] = [*StudyRequest.unfinished(), *AccuracyRequest.unfinished()]
    return list(dict.fromkeys([*saved, *started, *_failures]))


def _is_running(request: Request) -> bool:
    return (request in _threads and _threads[request].is_alive()) or request.job.is_running


def _start(request: Request) -> None:
    if not _is_running(request):
        _failures.pop(request, None)
        _threads[request] = threading.Thread(target=_run, args=(request,), daemon=True)
        _threads[request].start()


def _discard(request: Request) -> None:
    _failures.pop(request, None)
    request.job.discard()


def _run(request: Request) -> None:
    try:
        with models.POOL.holding(request.model) as worker:
            if isinstance(request, StudyRequest):
                run_study(request, worker)
            else:
                run_accuracy(request, worker)
        _finished.append(request)
    except CancelledError:
        pass
    except TomvizError as error:
        _failures[request] = str(error)
    except Exception:
        _failures[request] = "It failed unexpectedly. The server's log has the details."
        raise
