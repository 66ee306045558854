"""The live model: starting it, and showing how far it is."""

import streamlit as st

from tomviz.serving.client import Client
from tomviz.serving.pool import Pool
from tomviz.serving.protocol import Loading, ModelSpec, Ready
from tomviz.serving.supervisor import Worker
from tomviz.ui.hosting import hosting
from tomviz.ui.text import literal

POOL = Pool(hosting().ray)


def served_model() -> ModelSpec:
    return hosting().model


def status(spec: ModelSpec) -> None:
    """The model's state in the sidebar, or why it failed above the page.

    Only the served model starts without being asked.
    """
    worker = POOL.get(spec) if spec == served_model() else POOL.peek(spec)
    match worker and worker.status:
        case None:
            st.sidebar.caption("Not loaded. Browsing doesn't need it.")
        case Ready(device=device, packed_tokens=packed):
            slow = "" if packed else ", on the slow path"
            where = f"the cluster's {device.upper()}" if hosting().ray else device.upper()
            st.sidebar.caption(f":material/check_circle: Live on {where}{slow}")
        case Loading():
            with st.sidebar:
                _loading(spec)
        case error:
            st.error(literal(str(error)))
            st.button("Try again", on_click=start, args=(spec,))


def ready(spec: ModelSpec) -> Worker | None:
    worker = POOL.peek(spec)
    return POOL.get(spec) if worker and isinstance(worker.status, Ready) else None


def live(spec: ModelSpec, purpose: str) -> Worker | None:
    """The model's worker if it is ready. If not, say what stands between the user and `purpose`."""
    if worker := ready(spec):
        return worker
    match (worker := POOL.peek(spec)) and worker.status:
        case None:
            st.info(literal(f"Load {spec.name} to {purpose}. The first time, this downloads it."))
            st.button("Load the model", type="primary", on_click=start, args=(spec,))
        case Loading() | Ready():  # if it has just arrived, the progress bar reruns the page
            st.info(f"The model is on its way. You can {purpose} as soon as it arrives.")
            _loading(spec)
        case _:
            st.caption(f"You can {purpose} once the model loads: see the top of the page.")
    return None


def client(worker: Worker) -> Client:
    """For the page's own thread. Its request is dropped if the user moves on, or closes the tab."""
    # Streamlit ends a stale run at its next look at the session's state.
    return Client(worker, pulse=lambda: "choices" in st.session_state)


def start(spec: ModelSpec) -> None:
    POOL.get(spec, retry=True)


@st.fragment(run_every=1)
def _loading(spec: ModelSpec) -> None:
    worker = POOL.peek(spec)
    state = worker.status if worker else None
    if not isinstance(state, Loading):
        st.rerun()
    st.progress(state.fraction or 0.0, state.message)
