"""Stories in which `{her|your}` marks a word of the original and what it should become."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tomviz.belief.rewrite.tags import TOLD
from tomviz.belief.rewrite.value import PARTS, Rewrite
from tomviz.belief.stories.story import Story

WORDS = Path(__file__).with_name("words")
MARK = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


@dataclass(frozen=True)
class Marked:
    """`parts` has a story's fields, with their marks."""

    parts: Mapping[str, str]

    @property
    def story(self) -> Story:
        told = {part: MARK.sub(r"\1", self.parts[part]) for part in TOLD}
        return Story(self.parts["id"], self.parts["protagonist"], **told)  # type: ignore[arg-type]

    def is_retold_by(self, rewrite: Rewrite) -> bool:
        right = (getattr(rewrite, own) == MARK.sub(r"\2", self.parts[own]) for own in PARTS)
        return all(right) and not rewrite.witnessed


def read_marked(path: Path) -> list[Marked]:
    return list(map(Marked, tomllib.loads(path.read_text("utf-8"))["story"]))
