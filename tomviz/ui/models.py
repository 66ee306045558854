"""The live model: starting it, and showing how far it is."""

import logging
import threading
import time
from dataclasses import replace
from functools import cache, lru_cache

import streamlit as st

from tomviz.engine.client import Client
from tomviz.engine.cost import on_cost
from tomviz.engine.pool import Pool
from tomviz.engine.protocol import Branch, Generate, Loading, ModelSpec, Priority, Ready
from tomviz.engine.supervisor import Status, Worker
from tomviz.negotiation.agent.voice import SAMPLING
from tomviz.ui.hosting import hosting, is_public, require_host
from tomviz.ui.text import literal

POOL = Pool(hosting().ray)
_DUE = time.monotonic() + 3
_tell_host = cache(logging.getLogger(__name__).error)  # each message once


def served_model() -> ModelSpec:
    return hosting().model


def status(spec: ModelSpec) -> None:
    """In a few words. Why a model failed is said only where it is needed."""
    match state_of(spec):
        case None:
            st.caption("Not loaded", width="content")
        case Ready(device=device, packed_tokens=packed):
            slow = "" if packed else ", on the slow path"
            where = f"the cluster's {device.upper()}" if hosting().ray else device.upper()
            st.caption(f":material/check_circle: Live on {where}{slow}", width="content")
        case Loading():
            with st.container(width=200):
                show_loading(spec)
        case _:
            st.caption(":material/error: Not available", width="content")


def state_of(spec: ModelSpec) -> Status | None:
    """Only the served model starts without being asked, just after the first page has drawn."""
    if worker := POOL.peek(spec):
        return worker.status
    if spec != served_model():
        return None
    return POOL.get(spec).status if time.monotonic() > _DUE else Loading("Starting the model")


def ready(spec: ModelSpec) -> Worker | None:
    worker = POOL.peek(spec)
    return POOL.get(spec) if worker and isinstance(worker.status, Ready) else None


def live(spec: ModelSpec, purpose: str) -> Worker | None:
    """The model's worker if it is ready. If not, say what stands between the user and `purpose`."""
    if spec.stock == served_model().stock:  # its twin needs no download
        POOL.get(spec)
    if worker := ready(spec):
        return worker
    match state_of(spec):
        case None:
            st.info(literal(f"Load {spec.name} to {purpose}. {on_cost(spec)}"))
            st.button("Load the model", type="primary", on_click=start, args=(spec,))
        case Loading() | Ready():  # if it has just arrived, the progress bar reruns the page
            st.info(f"The model is on its way. You can {purpose} as soon as it arrives.")
            show_loading(spec)
        case error if is_public():
            _tell_host(str(error))
            st.error("The model couldn't be loaded. The host's log has the cause.")
        case error:
            st.error(literal(str(error)))
            st.button("Try again", on_click=start, args=(spec,))
    return None


def client(worker: Worker, priority: Priority = Priority.LIVE) -> Client:
    """For the page's own thread. Its request is dropped if the user moves on, or closes the tab."""
    page = threading.current_thread()
    return Client(worker, priority, lambda: threading.current_thread() is page and _look())


def _look() -> bool:
    # Streamlit ends a stale run at its next look at the session's state.
    return "choices" in st.session_state


@lru_cache(maxsize=2)
def warm_up(worker: Worker) -> None:
    """A model's first reply readies its kernels, so it speaks a token while the user types."""
    one_token = replace(SAMPLING, max_tokens=1)
    worker.submit(Generate((Branch(("Hello there",), 0),), one_token), Priority.BACKGROUND)


def start(spec: ModelSpec) -> None:
    require_host("load a model")
    POOL.get(spec, retry=True)


@st.fragment(run_every=1)
def show_loading(spec: ModelSpec) -> None:
    if not isinstance(state := state_of(spec), Loading):
        st.rerun()
    st.progress(state.fraction or 0.0, state.message)
