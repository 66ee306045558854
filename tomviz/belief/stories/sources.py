"""The one way to get stories: by the name of a set, or by the path of a file."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path, PureWindowsPath

from tomviz.belief.stories.bigtom import twin_files
from tomviz.belief.stories.published import PUBLISHED, published_stories
from tomviz.belief.stories.reader import check_condition, parse_stories, parse_twins
from tomviz.belief.stories.records import as_json
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.data.downloads import DATASETS, MissingDatasetError, intact_folder, is_present
from tomviz.data.files import MAX_CORPUS_BYTES, existing_file, existing_folder, read_bytes
from tomviz.errors import TomvizError, prefixed
from tomviz.storage import cache_dir, digest, write_atomically

NAMED = {
    "builtin": "Built-in stories",
    "reworded": "Reworded stories",
    "shortcuts": "Shortcut test",
    "timelines": "Timelines",
    "prose": "Prose pairs",
    **{name: DATASETS[name].title for name in ("bigtom", *PUBLISHED)},
}

_MOST_FILES = 1_000
_GET_BIGTOM = "Run `tomviz data bigtom` or use the dashboard's download button."


def load_stories(
    source: str,
    condition: Condition = Condition.FORWARD_BELIEF,
    limit: int | None = None,
    columns: str | None = None,
) -> StorySet:
    """The first `limit` stories of a set that is NAMED, or of the file or folder at `source`."""
    if limit is not None and limit < 1:
        raise TomvizError(f"The limit must be at least 1 story, not {limit}.")
    if source == "bigtom":
        stories = _read_bigtom(condition)
    elif source in PUBLISHED:
        stories = _read_published(source, condition)
    elif source in NAMED:
        stories = _parsed(read_bytes(Path(__file__).with_name(f"{source}.csv")), condition)
    elif folder := existing_folder(source):
        with prefixed(f"Can't use {folder}."):
            source, stories = str(folder), _read_folder(folder, condition, columns)
    else:
        path = existing_file(source, "Give `builtin`, `bigtom` or the path of a file of stories.")
        with prefixed(f"Can't use {path}."):
            source, stories = (
                str(path),
                _parsed(read_bytes(path, MAX_CORPUS_BYTES), condition, columns=columns),
            )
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


def with_columns(source: str, columns: str | None) -> str:
    """A source that needs no word on its columns: this one, or else a copy of its stories."""
    if columns and source in NAMED:
        raise TomvizError(f"The columns of {source} are known. Leave out --columns.")
    return str(keep_stories(load_stories(source, columns=columns))) if columns else source


def _read_folder(folder: Path, condition: Condition, columns: str | None) -> tuple[Story, ...]:
    paths = islice(chain(folder.glob("*_belief*.*"), folder.glob("*_*/*.*")), _MOST_FILES)
    names = (path.relative_to(folder).as_posix() for path in paths if path.name[0] != ".")
    if not (twins := twin_files(names, condition)):
        raise TomvizError(
            "A folder of stories needs a *_false_belief folder beside a *_true_belief one, each "
            "with a file of the same name. Give `builtin`, `bigtom` or the path of a file."
        )
    return parse_twins({one: read_bytes(folder / one, MAX_CORPUS_BYTES) for one in twins}, columns)


def _read_bigtom(condition: Condition) -> tuple[Story, ...]:
    if not is_present("bigtom"):
        raise MissingDatasetError(f"BigToM isn't downloaded. {_GET_BIGTOM}")
    (path,) = DATASETS["bigtom"].paths
    try:
        return _parsed(read_bytes(path), condition, "bigtom")
    except TomvizError as error:
        raise MissingDatasetError(f"BigToM's copy at {path} is damaged. {_GET_BIGTOM}") from error


def _read_published(name: str, condition: Condition) -> tuple[Story, ...]:
    check_condition(condition, Condition.FORWARD_BELIEF)
    (file,) = DATASETS[name].files
    return published_stories(name, read_bytes(intact_folder(name) / file.name))


def keep_stories(stories: StorySet) -> Path:
    """Save stories that came without a path, so that a study can find them again."""
    name = re.sub(r"[^\w-]+", "-", PureWindowsPath(stories.source).stem)[:40] or "stories"
    own = ((story.id, story.own_columns) for story in stories.stories if story.own_columns)
    folder = digest(stories.checksum, stories.condition, *own)[:12]
    path = cache_dir() / "stories" / folder / f"{name}.json"
    write_atomically(path, as_json(stories))
    return path


_parsed = lru_cache(maxsize=16)(parse_stories)


def source_name(source: str) -> str:
    return NAMED.get(source) or PureWindowsPath(source).name
