"""Starting a study, and the studies that have finished."""

import streamlit as st

from tomviz.belief.accuracy.result import Accuracy
from tomviz.belief.accuracy.run import AccuracyRequest
from tomviz.belief.readouts import READOUTS
from tomviz.belief.request import parse_layers
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study import findings
from tomviz.belief.study.estimates import headline
from tomviz.belief.study.interventions import installed_effects
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest, feasible, parse_alphas
from tomviz.belief.teaching.run import BeliefRequest
from tomviz.core.intervals import percent
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.storage import SHIPPED
from tomviz.ui import jobs, library, selection, view
from tomviz.ui.text import explaining_failures, literal


def show() -> None:
    st.markdown(
        "A study of the default model takes about a quarter of an hour on two CPU cores. It "
        "goes on while you browse, and resumes where it stopped if you cancel it or close tomviz."
    )
    _form()
    jobs.job_list(StudyRequest, AccuracyRequest, BeliefRequest)

    st.subheader("Finished studies", anchor=False)
    for study in reversed(library.every(Study)):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            net_flip = headline(study).net_flip
            st.markdown(
                f"**{literal(findings.title(study))}**  \nNet flips: {percent(net_flip.value)}",
                width="stretch",
            )
            choices = {"part": "layers", **selection.choices_for(study)}
            st.button("Open", key=f"open_{study.id}", on_click=view.remember, kwargs=choices)
    for accuracy in (one for one in library.every(Accuracy) if one.folder.parent != SHIPPED):
        st.caption(
            literal(f"`{accuracy.manifest.command}` is finished, and shown under Right answers.")
        )


def _form() -> None:
    now, collections = selection.current(), {str(c): c for c in selection.collections()}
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
                "Readout", list(READOUTS), None, placeholder="Chosen by the letter bias"
            )
            service = right.text_input(
                "Rewrite with this service model",
                placeholder="None: rewrite on this computer",
                help="Sends the stories to the service set by OPENAI_BASE_URL and OPENAI_API_KEY.",
            )
            alphas = left.text_input("Values of α", placeholder="The usual, or such as 0.001,0.1,1")
            labels = ", ".join(effect.label.lower() for effect in installed_effects())
            st.caption(
                literal(f"A study reports on every intervention that is installed: {labels}.")
            )
        with st.container(horizontal=True):
            study = st.form_submit_button("Run the study", type="primary")
            accuracy = st.form_submit_button("Measure accuracy only")
            teach = st.form_submit_button(
                "Teach it on belief stories", help="It takes an hour or two."
            )
        model = now.model if name.strip() == now.model.name else ModelSpec(name.strip())
        common = (collection.source, model, limit, readout)
        with explaining_failures():
            if (study or teach or accuracy) and not name.strip():
                raise TomvizError("Name a model first, or give its folder.")
            if study:
                settings = (collection.condition, parse_layers(layers), service.strip() or None)
                jobs.start(feasible(StudyRequest(*common, *settings, alphas=parse_alphas(alphas))))
            elif teach:
                jobs.start(BeliefRequest(model))
            elif accuracy:
                load_stories(collection.source)
                jobs.start(AccuracyRequest(*common))
