"""Stories in which `{her|your}` marks a word of the original and what it should become."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tomviz.belief.rewrite.corrections import PARTS
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story

_TOLD = (*PARTS[:3], "missed", *PARTS[3:])
_MARK = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


@dataclass(frozen=True)
class Marked:
    story: Story
    rewrite: tuple[str, ...]


def texts_of(rewrite: Rewrite) -> tuple[str, ...]:
    return tuple(getattr(rewrite, part) for part in PARTS)


def load_marked(name: str) -> list[Marked]:
    """`name` is "development", "plain" or "test"."""
    text = Path(__file__).with_name(f"{name}.toml").read_text("utf-8")
    return [_marked(record) for record in tomllib.loads(text)["story"]]


def _marked(given: dict[str, str]) -> Marked:
    record = {"id": "plain", "protagonist": "Ana", **dict.fromkeys(_TOLD, ""), **given}
    original = {part: _MARK.sub(r"\1", record[part]) for part in _TOLD}
    story = Story(record["id"], record["protagonist"], **original)  # type: ignore[arg-type]
    return Marked(story, tuple(_MARK.sub(r"\2", record[part]) for part in PARTS))
