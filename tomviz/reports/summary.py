"""What any artifact says for itself. A module in `kinds` registers a fuller version for its own."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

import pandas as pd

from tomviz.artifacts.artifact import Artifact

Summary = tuple[Any, list[str]]
"""A value for --json, and lines of text."""


@singledispatch
def summarise(artifact: Artifact) -> Summary:
    frames = artifact.frames
    value = {"id": artifact.id, "manifest": artifact.manifest}
    lines = [f"{artifact.manifest.command} ({artifact.id})"]
    lines += [f"{name}\n{own.to_string(index=False, max_rows=20)}" for name, own in frames.items()]
    return value | {name: records(own) for name, own in frames.items()}, lines


@singledispatch
def exported_tables(artifact: Artifact) -> Mapping[str, pd.DataFrame]:
    """Its tables as a spreadsheet should have them, the main one first."""
    return dict(sorted(artifact.frames.items(), key=lambda named: named[0] != "figures"))


@singledispatch
def check_usable(artifact: Artifact) -> None:
    """Work out what the pages will, so that an import that only looks right fails at once."""
    summarise(artifact)


def records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def listed(table: pd.DataFrame) -> list[str]:
    width, lines = max(map(len, table.columns)) + 2, []
    for title, row in table.iterrows():
        lines += [str(title), *(f"  {name:{width}}{cell}" for name, cell in row.items() if cell)]
    return lines
