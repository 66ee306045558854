"""The stories and rewrites of a finished study, which its result never holds."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from tomviz.belief.rewrite.corrections import load_correction
from tomviz.belief.rewrite.rewriters import automatic_rewrite
from tomviz.belief.rewrite.shipped import SHIPPED_SETS, as_once_studied
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Story
from tomviz.belief.study.result import Status, Study
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir, digest, write_atomically


class _SavedRewrites(BaseModel):
    format: Literal[1, 2] = 1  # 2 is for `witnessed`, which earlier releases would pass over
    rewrites: dict[str, Rewrite]


def stories_of(study: Study) -> dict[str, Story]:
    """The study's stories, by id."""
    data = study.manifest.data
    stories = load_stories(data.source, data.condition, data.limit)
    if stories.checksum != data.checksum:
        raise TomvizError(
            f"The stories in {data.source} have changed since this study. Run it again with "
            f"`{study.manifest.command}`."
        )
    return {story.id: story for story in stories.stories}


def questions_of(study: Study) -> dict[str, str]:
    """Each story's question, or none where the text is missing: the figures stand without it."""
    with suppress(TomvizError):
        return {name: story.question for name, story in stories_of(study).items()}
    return {}


def keep_rewrites(rewrites: Mapping[str, Rewrite]) -> None:
    """Save a study's rewrites outside its result, where their checksum finds them."""
    write_atomically(_path(rewrites, rewrites_checksum(rewrites)), _saved(rewrites))


def parse_rewrites(content: bytes) -> dict[str, Rewrite]:
    return _SavedRewrites.model_validate_json(content).rewrites


def unusual_rewrites(study: Study) -> bytes | None:
    """The study's saved rewrites, unless they all ship with tomviz."""
    path = _path(study.stories["story"], study.manifest.rewrites_checksum)
    with suppress(OSError, ValueError):
        rewrites = parse_rewrites(path.read_bytes())
        is_other = study.manifest.data.source not in SHIPPED_SETS
        if is_other or any(rewrite.origin != "rules" for rewrite in rewrites.values()):
            return _saved(rewrites)
    return None


@lru_cache(maxsize=16)
def rewrites_of(study: Study) -> Mapping[str, Rewrite]:
    """The very rewrites that the study used. Empty if they can't be had on this machine."""
    stories, checksum = stories_of(study), study.manifest.rewrites_checksum
    with suppress(OSError, ValueError):
        return parse_rewrites(_path(stories, checksum).read_bytes())
    shipped = {key: own for key, story in stories.items() if (own := as_once_studied(story))}
    return shipped if rewrites_checksum(shipped) == checksum else {}


def current_rewrite(story: Story, study: Study | None) -> Rewrite:
    """The user's correction, else the one that the study used, else tomviz's own.

    It never asks a service: looking at a study must not send its stories anywhere.
    """
    if correction := load_correction(story):
        return correction
    with suppress(TomvizError):  # a study lends its projections even without its stories
        if study and (used := rewrites_of(study).get(story.id)) and used.origin != "corrected":
            status = study.stories.set_index("story")["status"][story.id]
            if status != Status.UNCONFIRMED and stories_of(study)[story.id] == story:
                return used
    return automatic_rewrite(story)


def rewrites_checksum(rewrites: Mapping[str, Rewrite]) -> str:
    views = ((own.false_belief, own.true_belief) for own in rewrites.values())
    return digest([[(v.story, v.question, v.choices) for v in pair] for pair in views])


def _saved(rewrites: Mapping[str, Rewrite]) -> bytes:
    is_later = any(own.witnessed for own in rewrites.values())
    saved = _SavedRewrites(format=2 if is_later else 1, rewrites=dict(rewrites))
    return saved.model_dump_json().encode()


def _path(ids: Iterable[str], checksum: str) -> Path:
    return cache_dir() / "rewrites" / f"{digest(list(ids), checksum)}.json"
