"""A model's unedited answers in every condition of a story set."""

from dataclasses import dataclass

import pandas as pd

from tomviz.belief.result import LetterBias, StoryManifest, StoryResult
from tomviz.store.files import Columns
from tomviz.store.result import KINDS

AS_TOLD = "as_told"
"""The version of a story that has one ending."""

RULES = {rule: f"rule_{rule}" for rule in ("first", "last", "negation")}
"""The column that says whether each rule is right."""

ITEM = ["condition", "story", "version"]
MARKS = {"right": "boolean"} | dict.fromkeys(("log_odds", "p_right", "p_wrong", "p_other"), "float")
_ITEMS: Columns = {**dict.fromkeys(ITEM, str), **dict.fromkeys(MARKS, float), "right": bool}
_TABLES = {"items": _ITEMS}


@dataclass(frozen=True)
class AccuracyManifest(StoryManifest):
    """The letter bias is measured only where it has to choose the readout."""

    letter_bias: LetterBias | None


@KINDS.add
@dataclass(frozen=True, eq=False)
class Accuracy(StoryResult):
    """`items` has a row for each condition, story and version, and ends in the user's own columns.

    An item that the readout can't read has no `right`. Runs before format 3 have no RULES.
    """

    kind, format = "accuracy", 3
    reporter = "tomviz.belief.accuracy.report:AccuracyReport"
    tables = _TABLES

    manifest: AccuracyManifest
    items: pd.DataFrame

    @property
    def extent(self) -> tuple[float, ...]:
        return (len(self.answered),)

    @property
    def answered(self) -> pd.DataFrame:
        return self.items.dropna(subset="right").astype({"right": bool})

    @property
    def rules(self) -> dict[str, str]:
        return RULES if (self.stored_format or self.format) >= 3 else {}

    def check(self) -> None:
        if any(self.items[column].dtype != bool for column in self.rules.values()):
            raise ValueError("a rule's column has the wrong type")

    @property
    def groupings(self) -> list[str]:
        """The columns that items can be grouped by."""
        marks = {*_ITEMS, *self.rules.values()}
        return ["condition", *(name for name in self.items if name not in marks)]
