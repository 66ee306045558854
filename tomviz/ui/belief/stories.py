"""Picking a story, its answers, and correcting its rewrite."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from tomviz.belief.accuracy.report import RULES_EXPLAINED, accuracy_bars, by_condition
from tomviz.belief.accuracy.result import Accuracy
from tomviz.belief.result import Version
from tomviz.belief.rewrite import corrections
from tomviz.belief.rewrite.corrections import TO_CONFIRM
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import ONE_ENDING, Story
from tomviz.belief.study.estimates import opening_story
from tomviz.belief.study.material import current_rewrite, rewrites_of
from tomviz.belief.study.result import ANSWERED, Study
from tomviz.belief.survey import Answers, answers_of, pose_somehow, pose_story, view_stories
from tomviz.errors import TomvizError
from tomviz.ui import files, library, models, view
from tomviz.ui.hosting import is_public
from tomviz.ui.plots import kept, plot
from tomviz.ui.sidebar import Selection, link_to_run
from tomviz.ui.text import explaining_failures, literal

_PART_LABELS = (
    "Set-up",
    "Event",
    "Noticing it",
    "Question",
    "Answer if noticed",
    "Answer if missed",
)
_COLUMNS = {
    "false_belief": "Missed the event",
    "true_belief": "Noticed it",
    "both": "Both",
    "as_told": "Stories with one ending",
}
_READ_WHOLE = "The {readout} readout can't tell these answers apart{why}, so they are scored whole."


def search_and_pick(stories: Mapping[str, Story], study: Study | None) -> Story:
    """Pick among the stories that contain every word typed. With no match, end the page."""
    left, right = st.columns([1, 3])
    query = left.text_input("Search", placeholder="Any words", icon=":material/search:")
    words = query.casefold().split()
    texts = {key: _text_of(story).casefold() for key, story in stories.items()}
    matches = {key: stories[key] for key, text in texts.items() if all(w in text for w in words)}
    if not matches:
        st.info("No story has all of those words. Try fewer.")
        st.stop()
    with right:
        story = pick_story(matches, study)
    if words:  # finding a story is choosing it
        view.remember(story=story.id)
    return story


def pick_story(stories: Mapping[str, Story], study: Study | None, kind: str | None = None) -> Story:
    opening = opening_story(study, kind) if study else ""
    default = opening if opening in stories else next(iter(stories))
    key = view.choose(
        st.selectbox, "Story", "story", stories, default, lambda s: f"{s} · {stories[s].question}"
    )
    if view.is_unmet("story", stories):
        st.caption("The link's story isn't among these, so this is another.")
    return stories[key]


def open_in(page: str, story: Story, label: str, icon: str) -> None:
    """Each page has a first story of its own, so a plain link would lose this one."""
    if st.button(label, icon=icon, type="tertiary"):
        view.remember(story=story.id)
        st.switch_page(f"pages/{page}.py")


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
    return current_rewrite(story, study)


def note_correction(story: Story, rewrite: Rewrite, study: Study) -> None:
    if rewrite.origin == "corrected" and rewrites_of(study).get(story.id) != rewrite:
        st.info(
            "Your correction of this rewrite is in use, so figures may differ from the study's."
        )


def answers_to(story: Story, rewrite: Rewrite, now: Selection) -> Answers | None:
    """The model's answers: the study's where it used this very rewrite, and otherwise live."""
    study = now.study
    is_as_studied = study and rewrites_of(study).get(story.id) == rewrite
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
                for name, label in zip(corrections.PARTS, _PART_LABELS, strict=True)
            ]
            st.caption("Tune and new studies use your text. Finished studies stay as they are.")
            if st.form_submit_button("Save the correction"):
                _save(story, Rewrite(**dict(zip(corrections.PARTS, parts, strict=True))))
        if corrected:
            st.button(
                "Go back to the automatic rewrite",
                on_click=corrections.remove_correction,
                args=(story,),
            )


def _save(story: Story, rewrite: Rewrite) -> None:
    with explaining_failures():
        corrections.save_correction(story, rewrite)
        st.toast("Saved. Tune and new studies now use this rewrite.", icon=":material/check:")
        st.rerun()


def accuracy_table(now: Selection) -> None:
    """Accuracy in each condition, where it has been measured for these stories and this model."""
    source = now.collection.source
    found = library.ranked(Accuracy, now.model.name, lambda one: one.source == source)
    if not found:
        if now.collection.source == "bigtom":
            link_to_run("Measure accuracy in all five conditions")
        return
    rows = {
        condition.replace("-", " ").capitalize(): {
            _COLUMNS[name]: str(r) for name, r in own.items()
        }
        for condition, own in by_condition(found[0]).items()
    }
    files.table(pd.DataFrame(rows).T.fillna("unreadable").rename_axis("Condition"), "accuracy")
    if found[0].rules and len(found[0].answered):
        plot(kept(accuracy_bars, found[0]), "accuracy")
        st.caption(RULES_EXPLAINED)
    if len(rows) == 1:
        return
    st.caption(
        "Backward belief shows what the character does instead of what they saw. In a control the "
        "event is irrelevant, so both endings have the same answer."
    )


def _text_of(story: Story) -> str:
    told = story.true_belief
    return " ".join(
        [story.id, told.story, story.missed, story.question, *told.choices, *story.other_answers]
    )
