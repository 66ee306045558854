"""The commands that show stories and their rewrites."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from tomviz.belief.rewrite.corrections import save_correction
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.stories.records import as_rows
from tomviz.belief.stories.sources import load_stories, with_columns
from tomviz.belief.stories.story import ONE_ENDING, Condition
from tomviz.belief.study.run import StudyRequest, stories_for
from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress
from tomviz.errors import TomvizError
from tomviz.storage import write_atomically
from tomviz.store.progress import Progress
from tomviz.store.tables import as_csv


def rewrite(
    stories: options.Stories,
    condition: options.ChosenCondition = Condition.FORWARD_BELIEF,
    limit: options.Limit = None,
    service_model: options.ServiceModel = None,
    json: options.Json = False,
    columns: options.Columns = None,
    confirm: Annotated[
        list[str] | None,
        Option(
            metavar="ID", help="Let this doubtful rewrite, or all, into studies. May be repeated."
        ),
    ] = None,
) -> None:
    """Rewrite stories from their protagonist's view."""
    stories = with_columns(stories, columns)
    chosen = stories_for(StudyRequest(stories, condition=condition, limit=limit)).stories
    if unknown := set(confirm or ()) - {"all", *(story.id for story in chosen)}:
        raise TomvizError(f"There is no story {min(unknown)!r}. The first is {chosen[0].id}.")
    records, lines = [], []
    with showing_progress() as watch:
        for done, story in enumerate(chosen):
            watch(Progress(f"Rewriting {story.id}", done / len(chosen)))
            ppt = rewrite_story(story, service_model)
            if ppt.doubts and {"all" * story.has_both_endings, story.id} & set(confirm or ()):
                save_correction(story, ppt)
                ppt = rewrite_story(story)
            vignettes = {
                name: {part: own for part, own in vars(vignette).items() if own}
                for name, vignette in (
                    ("ppt_false_belief", ppt.false_belief),
                    ("ppt_true_belief", ppt.true_belief),
                )
            }
            records.append(
                {"id": story.id, **vignettes, "origin": ppt.origin, "doubts": ppt.doubts}
            )
            lines += [story.id, f"  missed:  {ppt.false_belief.story}"]
            lines += [f"  noticed: {ppt.true_belief.story}", f"  {ppt.question}"]
            lines += [f"  - {choice}" for choice in ppt.true_belief.choices]
            lines += [f"  doubtful: {doubt}" for doubt in ppt.doubts]
    emit(json, records, lines)


def show_stories(
    stories: options.Stories,
    columns: options.Columns = None,
    condition: options.ChosenCondition = Condition.FORWARD_BELIEF,
    limit: options.Limit = None,
    csv: Annotated[Path | None, Option(help="Save them as a table, to correct and use.")] = None,
    json: options.Json = False,
) -> None:
    """Show how a file's stories are read, and how each passage is split."""
    found = load_stories(stories, condition, limit, columns).stories
    rows = list(as_rows(found))
    if csv:
        write_atomically(csv.absolute(), as_csv(pd.DataFrame(rows)))
    lines = ["\n".join(f"{name}: {text}" for name, text in row.items()) + "\n" for row in rows]
    notes = [ONE_ENDING] * any(not story.has_both_endings for story in found)
    emit(json, [story.saved for story in found], lines + notes)
