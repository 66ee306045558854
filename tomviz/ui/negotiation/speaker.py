"""Choosing between the larger speaker and the page's own model, and loading the one that plays."""

import streamlit as st

from tomviz.engine.cost import folder_of
from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.cast import speaker_for
from tomviz.negotiation.agent.exchanges import Controls
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.ui import models, view
from tomviz.ui.hosting import hosting, is_public
from tomviz.ui.negotiation import controls

_SIZES = {"larger": "Better speaker (1.7B)", "own": "Quicker (360M)"}


def pick(model: ModelSpec, scenario: Scenario) -> ModelSpec:
    """A public server or a cluster has one model, which does everything."""
    if speaker_for(model, Controls()) == model or is_public() or hosting().ray:
        return model
    if (larger := speaker_for(model, controls.current(scenario))) == model:
        st.caption("The quicker speaker plays, since concepts and LatentQA steer only it.")
        return model
    look = {"required": True, "label_visibility": "collapsed"}
    size = view.choose(st.pills, "Speaker", "speaker", _SIZES, "larger", _SIZES.__getitem__, **look)
    return larger if size == "larger" else model


def is_live(speaker: ModelSpec, model: ModelSpec) -> bool:
    """The larger speaker starts by itself once it has been downloaded, and until then asks."""
    if speaker != model and folder_of(speaker.name):
        models.POOL.get(speaker)
    purpose = "hear the better speaker"
    if worker := models.live(model, "chat with it") and models.live(speaker, purpose):
        models.warm_up(worker)
    return worker is not None
