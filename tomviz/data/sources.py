"""The one way to get stories: by the name of a set, or by the path of a file."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from tomviz.data.downloads import DATASETS, MissingDatasetError, is_present
from tomviz.data.files import existing_file, read_bytes
from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.story_files import parse_stories
from tomviz.data.story_records import as_json
from tomviz.errors import TomvizError, prefixed
from tomviz.storage import cache_dir, digest, write_atomically

NAMED = ("builtin", "reworded", "bigtom")

_GET_BIGTOM = "Run `tomviz data bigtom` or use the dashboard's download button."


def load_stories(
    source: str, condition: Condition = Condition.FORWARD_BELIEF, limit: int | None = None
) -> StorySet:
    """The first `limit` stories of a set that is NAMED, or of the file at `source`."""
    if limit is not None and limit < 1:
        raise TomvizError(f"The limit must be at least 1 story, not {limit}.")
    if source == "bigtom":
        stories = _read_bigtom(condition)
    elif source in NAMED:
        stories = _parsed(read_bytes(Path(__file__).with_name(f"{source}.csv")), condition)
    else:
        path = existing_file(source, "Give `builtin`, `bigtom` or the path of a file of stories.")
        with prefixed(f"Can't use {path}."):
            source, stories = str(path), _parsed(read_bytes(path), condition)
    return StorySet(source, condition, stories[:limit])


def find_story(source: str, name: str) -> Story:
    stories = load_stories(source).stories
    if story := next((one for one in stories if one.id.lower() == name.lower()), None):
        return story
    raise TomvizError(f"{source} has no story {name!r}. Its first is {stories[0].id}.")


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
        return _parsed(read_bytes(path), condition, "bigtom")
    except TomvizError as error:
        raise MissingDatasetError(f"BigToM's copy at {path} is damaged. {_GET_BIGTOM}") from error


def keep_stories(stories: StorySet) -> Path:
    """Save stories that came without a path, so that a study can find them again."""
    name = re.sub(r"[^\w-]+", "-", PureWindowsPath(stories.source).stem)[:40] or "stories"
    path = (
        cache_dir() / "stories" / digest(stories.checksum, stories.condition)[:12] / f"{name}.json"
    )
    write_atomically(path, as_json(stories))
    return path


@lru_cache(maxsize=16)
def _parsed(content: bytes, condition: Condition, id_prefix: str = "story") -> tuple[Story, ...]:
    return parse_stories(content, condition, id_prefix)
