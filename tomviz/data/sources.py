"""The one way to get stories: by the name of a set, or by the path of a file."""

import os
from contextlib import suppress
from pathlib import Path

from tomviz.data.downloads import DATASETS, MissingDatasetError, is_present
from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.story_files import read_stories
from tomviz.errors import TomvizError

_BUILTIN = Path(__file__).with_name("builtin.csv")
_GET_BIGTOM = "Run `tomviz data bigtom` or use the dashboard's download button."


def load_stories(
    source: str, condition: Condition = Condition.FORWARD_BELIEF, limit: int | None = None
) -> StorySet:
    """The first `limit` stories of `builtin`, `bigtom` or the file at `source`."""
    if limit is not None and limit < 1:
        raise TomvizError(f"The limit must be at least 1 story, not {limit}.")
    if source == "builtin":
        stories = read_stories(_BUILTIN, condition)
    elif source == "bigtom":
        stories = _read_bigtom(condition)
    else:
        # Unlike pathlib's, these never raise on an unknown `~user` or an overlong name.
        source = os.path.abspath(os.path.expanduser(source))  # noqa: PTH100, PTH111
        stories = _read_file(source, condition)
    return StorySet(source, condition, stories[:limit])


def load_conditions(source: str, limit: int | None = None) -> list[StorySet]:
    """The source's stories in each condition that it has, forward belief first."""
    sets = [load_stories(source, limit=limit)]
    for condition in list(Condition)[1:]:
        with suppress(TomvizError):  # the source was just read, so it only lacks the condition
            sets.append(load_stories(source, condition, limit))
    return sets


def _read_bigtom(condition: Condition) -> tuple[Story, ...]:
    if not is_present("bigtom"):
        raise MissingDatasetError(f"BigToM isn't downloaded. {_GET_BIGTOM}")
    (path,) = DATASETS["bigtom"].paths
    try:
        return read_stories(path, condition, id_prefix="bigtom")
    except TomvizError as error:
        raise MissingDatasetError(f"BigToM's copy at {path} is damaged. {_GET_BIGTOM}") from error


def _read_file(source: str, condition: Condition) -> tuple[Story, ...]:
    if not os.path.isfile(source):  # noqa: PTH113
        raise TomvizError(
            f"There is no file at {source}. Give `builtin`, `bigtom` or the path of a CSV file."
        )
    try:
        return read_stories(Path(source), condition)
    except TomvizError as error:
        raise TomvizError(f"Can't use {source}. {error}") from error
