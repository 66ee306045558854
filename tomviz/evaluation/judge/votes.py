"""People's votes on blind pairs, which are stored and counted apart from any judge's verdicts."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.verdicts import KEY, Outcome, Pair
from tomviz.storage import cache_dir, digest, write_atomically


class _Vote(BaseModel):
    format: Literal[1] = 1
    dialogue: str
    turn: int
    entrant: str
    versus: str
    outcome: Outcome


def cast(comparison: Comparison, pair: Pair, outcome: Outcome) -> Path:
    """A file for each vote, so that people who vote at once can't lose each other's."""
    vote = _Vote.model_validate(dict(zip(KEY, pair.key, strict=True), outcome=outcome))
    path = _folder(comparison) / f"{uuid.uuid4().hex}.json"
    write_atomically(path, vote.model_dump_json().encode())
    return path


def votes_on(comparison: Comparison, among: Sequence[Path] | None = None) -> pd.DataFrame:
    """In the form of a comparison's verdicts: everyone's, or those in the files `among`."""
    votes = []
    for path in sorted(_folder(comparison).glob("*.json")) if among is None else among:
        with suppress(OSError, ValueError):
            votes.append(_Vote.model_validate_json(path.read_bytes()).model_dump(mode="json"))
    return pd.DataFrame(votes, columns=[*KEY, "outcome"])


def _folder(comparison: Comparison) -> Path:
    """Votes belong to the replies, whichever judge's verdicts were shown with them."""
    return cache_dir() / "votes" / digest(comparison.replies.to_numpy().tolist())[:16]
