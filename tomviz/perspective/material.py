"""The text behind a finished study, which its bundle never holds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from tomviz.data.sources import load_stories
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective.corrections import load_correction
from tomviz.perspective.rewrite import Rewrite
from tomviz.perspective.rules import rewrite_by_rules
from tomviz.results.study import Study
from tomviz.storage import cache_dir, digest, write_atomically


class _SavedRewrites(BaseModel):
    format: int = 1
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


def keep_rewrites(rewrites: Mapping[str, Rewrite]) -> None:
    """Save a study's rewrites outside its bundle, where their checksum finds them."""
    saved = _SavedRewrites(rewrites=dict(rewrites))
    write_atomically(_path(rewrites, rewrites_checksum(rewrites)), saved.model_dump_json().encode())


@lru_cache(maxsize=16)
def rewrites_of(study: Study) -> Mapping[str, Rewrite]:
    """The very rewrites that the study used. Empty if they can't be had on this machine."""
    stories, checksum = stories_of(study), study.manifest.rewrites_checksum
    with suppress(OSError, ValueError):
        return _SavedRewrites.model_validate_json(_path(stories, checksum).read_bytes()).rewrites
    by_rules = {key: rewrite_by_rules(story) for key, story in stories.items()}
    return by_rules if rewrites_checksum(by_rules) == checksum else {}


def current_rewrite(story: Story, study: Study | None) -> Rewrite:
    """The user's correction, else what a service wrote for the study, else the rules' rewrite.

    It never asks a service: looking at a study must not send its stories anywhere.
    """
    if correction := load_correction(story):
        return correction
    used = rewrites_of(study).get(story.id) if study else None
    return used if used and used.origin == "service" else rewrite_by_rules(story)


def rewrites_checksum(rewrites: Mapping[str, Rewrite]) -> str:
    return digest([(astuple(r.false_belief), astuple(r.true_belief)) for r in rewrites.values()])


def _path(by_id: Mapping[str, object], checksum: str) -> Path:
    return cache_dir() / "rewrites" / f"{digest(list(by_id), checksum)}.json"
