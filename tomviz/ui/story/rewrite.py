"""A story beside its rewrite, the model's answers to each, and correcting the rewrite."""

import streamlit as st

from tomviz.belief.lines import typed
from tomviz.belief.result import Version
from tomviz.belief.rewrite import corrections
from tomviz.belief.rewrite.corrections import TO_CONFIRM
from tomviz.belief.rewrite.value import PARTS, Rewrite
from tomviz.belief.stories.story import ONE_ENDING, Story
from tomviz.belief.study import findings
from tomviz.belief.study.material import current_rewrite, rewrites_of
from tomviz.belief.study.result import ANSWERED, Study
from tomviz.belief.survey import Answers, answers_of, pose_somehow, pose_story, view_stories
from tomviz.errors import TomvizError
from tomviz.ui import models, selection
from tomviz.ui.cards import show_cards
from tomviz.ui.hosting import is_public
from tomviz.ui.selection import Selection
from tomviz.ui.text import explaining_failures, finding, literal

_PART_LABELS = (
    "Set-up",
    "Event",
    "Noticing it",
    "Question",
    "Answer if noticed",
    "Answer if missed",
)
_VERSIONS = sorted(Version, key=lambda own: own.is_noticed)
_READ_WHOLE = "The {readout} readout can't tell these answers apart{why}, so they are scored whole."


def show(story: Story) -> None:
    now = selection.current()
    finding(
        "The PPT rewrite retells the story with its character as “you”. Changed words are marked, "
        "and what they missed is struck out, with the ending that says so. Each original "
        "is the control for its rewrite. The bars are the untouched model's chance of each answer, "
        "and the rest goes to other words."
    )
    rewrite, cards = rewrite_of(story, now.study), st.container()
    with st.container():  # so that a form below keeps its place, and its text, as the model arrives
        if answers := answers_to(story, rewrite, now):
            finding(findings.on_story(story, answers))
    with cards:
        show_cards(story, rewrite, _VERSIONS[: 2 + 2 * story.has_both_endings], answers)
    if story.id == typed.NAME:
        finding(f"“Right” assumes that {story.protagonist} misses the change in your story.")
    correction_form(story, rewrite)


def rewrite_of(story: Story, study: Study | None) -> Rewrite:
    """The story's rewrite. If a saved correction stands in the way, offer to drop it."""
    try:
        corrections.load_correction(story)
    except TomvizError as error:
        if is_public():
            raise TomvizError("The host's correction of this story can't be read.") from error
        st.error(literal(str(error)))
        st.button("Delete that correction", on_click=corrections.remove_correction, args=(story,))
        st.stop()
    with st.spinner("Rewriting the story"):
        return current_rewrite(story, study)


def note_correction(story: Story, rewrite: Rewrite, study: Study) -> None:
    if rewrite.origin == "corrected" and rewrites_of(study).get(story.id) != rewrite:
        st.info(
            "Your correction of this rewrite is in use, so figures may differ from the study's."
        )


def answers_to(story: Story, rewrite: Rewrite, now: Selection) -> Answers | None:
    """The model's answers: the study's where it used this very rewrite, and otherwise live."""
    study = now.study
    is_as_studied = study and story.id != typed.NAME and rewrites_of(study).get(story.id) == rewrite
    if study and is_as_studied:
        row = study.stories.set_index("story").loc[story.id]
        if row["status"] in ANSWERED:
            return {version: tuple(version.chances_in(row)) for version in Version}
    if not (worker := models.live(now.model, "see its answers")):
        return None
    client, readout = models.client(worker), "answers"
    if study and story.has_both_endings:  # a published set's answers are often a bare word
        readout = study.manifest.readout
    with st.spinner("Asking the model"):
        if not (posed := pose_story(client, story, rewrite, readout)):
            why = " as you corrected them" if rewrite.origin == "corrected" else ""
            st.info(literal(_READ_WHOLE.format(readout=readout, why=why)))
            posed = pose_somehow(client, story, rewrite, "answers")
        return answers_of(view_stories(client, [posed])[0])


def correction_form(story: Story, rewrite: Rewrite) -> None:
    if not story.has_both_endings:
        st.info(literal(ONE_ENDING))
        return
    for doubt in rewrite.doubts:
        st.warning(literal(f"Check this rewrite: {doubt}"), icon=":material/flag:")
    if is_public():
        return
    if rewrite.doubts and st.button("The rewrite is right", help=literal(TO_CONFIRM)):
        _save(story, rewrite)
    corrected = rewrite.origin == "corrected"
    with st.expander("Your correction" if corrected else "Correct the rewrite"):
        # The key holds the text, so that the fields refill when the rewrite changes.
        with st.form(f"correction_{hash((story, rewrite))}", border=False):
            parts = [
                (st.text_area if name == "setup" else st.text_input)(label, getattr(rewrite, name))
                for name, label in zip(PARTS, _PART_LABELS, strict=True)
            ]
            witnessed = st.text_area(
                "All that they know if they miss it",
                rewrite.witnessed,
                placeholder="The set-up alone",
            )
            st.caption("Edits and new studies use your text. Finished studies stay as they are.")
            if st.form_submit_button("Save the correction"):
                _save(story, Rewrite(**dict(zip(PARTS, parts, strict=True)), witnessed=witnessed))
        if corrected:
            st.button(
                "Go back to the automatic rewrite",
                on_click=corrections.remove_correction,
                args=(story,),
            )


def _save(story: Story, rewrite: Rewrite) -> None:
    with explaining_failures():
        corrections.save_correction(story, rewrite)
        st.toast("Saved. Edits and new studies now use this rewrite.", icon=":material/check:")
        st.rerun()
