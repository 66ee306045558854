"""What the results that come from a set of stories have in common."""

import json
import shlex
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tomviz.belief.stories.sources import NAMED, source_name
from tomviz.core.model import ModelInfo
from tomviz.store.files import MANIFEST, with_manifest
from tomviz.store.report import Files, Report
from tomviz.store.result import Result

BOTH = "both"
"""Both endings of one story: a model that leans to one answer gets half of the others for free."""


class Version(StrEnum):
    """A story's two endings, each as it is written and as its protagonist lives it."""

    FALSE_BELIEF = "false_belief"
    TRUE_BELIEF = "true_belief"
    PPT_FALSE_BELIEF = "ppt_false_belief"
    PPT_TRUE_BELIEF = "ppt_true_belief"

    @property
    def is_noticed(self) -> bool:
        return self in (Version.TRUE_BELIEF, Version.PPT_TRUE_BELIEF)

    @property
    def is_rewritten(self) -> bool:
        return self in (Version.PPT_FALSE_BELIEF, Version.PPT_TRUE_BELIEF)

    def is_right(self, p_noticed: Any, p_missed: Any, p_other: Any = 0.0) -> Any:
        """Whether the likeliest answer is this version's own, for numbers or columns of them."""
        own, rival = (p_noticed, p_missed) if self.is_noticed else (p_missed, p_noticed)
        return (own > rival) & (own > p_other)

    def chances_in(self, stories: Any) -> list[Any]:
        """What `is_right` takes, from a table of stories or one of its rows."""
        other = np.nan_to_num(stories.get(f"{self}_p_other", 0.0))
        chances = [stories[f"{self}_p_noticed"], stories[f"{self}_p_missed"]]
        return [*chances, other] if np.any(other) else chances

    def right_in(self, stories: pd.DataFrame) -> pd.Series:
        return self.is_right(*self.chances_in(stories))


@dataclass(frozen=True)
class LetterBias:
    """Of `n` stories asked in both orders, how many got the same letter, and how many (b) twice."""

    n: int
    same_letter: int
    always_b: int


@dataclass(frozen=True)
class StoryManifest:
    """`checksum` is of the stories that were read, which are at most `limit` of `source`'s."""

    model: ModelInfo
    source: str
    limit: int | None
    checksum: str
    readout: str
    command: str


class StoryResult(Result):
    @property
    def source(self) -> str:
        """The name of its set of stories, or the path of their file."""
        return self.manifest.source

    @property
    def is_private(self) -> bool:
        return self.source not in NAMED


Kind = TypeVar("Kind", bound=StoryResult)


class StoryReport(Report[Kind]):
    """What leaves this machine names the stories' file, and gives no folder away."""

    @property
    def shared_command(self) -> str:
        return self._command_for(self._shared_source)

    def exported(self, files: Files) -> Files:
        return self.with_source(files, self._shared_source)

    def with_source(self, files: Files, source: str) -> Files:
        if source == self.result.source:
            return files
        fields = json.loads(files[MANIFEST]) | {"command": self._command_for(source)}
        fields.get("data", fields)["source"] = source
        if fields.get("request"):
            fields["request"]["stories"] = source
        return with_manifest({n: own for n, own in files.items() if n != MANIFEST}, fields)

    @property
    def _shared_source(self) -> str:
        return source_name(self.result.source) if self.result.is_private else self.result.source

    def _command_for(self, source: str) -> str:
        own = shlex.quote(self.result.source)
        return self.result.manifest.command.replace(own, shlex.quote(source))
