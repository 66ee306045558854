"""All that lets what an earlier release stored open today: results, checksums and links.

`addresses.py` has the pages that links used to name.

A saved chat needs nothing here. Each format is the next without the fields that came later.
"""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tomviz.store.files import read_table

_EFFECT = ("name", "label", "edit", "control", "swept")
_INTERVENTIONS = [
    ("net", "Net effect", "true_belief", "false_belief", True),
    ("random", "Random edit", "random"),
    ("projection_free", "Projection-free edit", "projection_free"),
    ("shuffled", "Shuffled-pair projection", "shuffled_true_belief", "shuffled_false_belief"),
]
_GAINS = {"desire": 2.1, "belief": 2.1, "intent": 1.4}
_WITH_DESIRE = {"describe-need": 0.8, "build-rapport": -0.8}
_CAMPSITE = {"scenario": "campsite"}
_UNWRITTEN: dict[str, dict[str, Any]] = {
    "study": {"interventions": [dict(zip(_EFFECT, own, strict=False)) for own in _INTERVENTIONS]},
    "agent": {**_CAMPSITE, "gains": {**_GAINS, "with_desire": _WITH_DESIRE}},
    "reader": _CAMPSITE,
    "prices": {"scenario": "bargain"},
    "decoder": {**_CAMPSITE, "light": False, "second_stage": None},
    "adapter": _CAMPSITE,
}
"""By kind, the fields that a manifest could leave out, and what that meant."""
SCENARIO_CHECKSUMS = {"campsite": "530fff7ce4f6ae04", "bargain": "56e12258db2938a2"}

_TOUR_STOPS = ["result", "guess", "answer", "shoes", "flip", "haggle", "meaning", "taught"]
_TOUR_STOPS += ["where", "switch", "gain"]
RERUN = {
    f"{name}-smollm2-360m-instruct-{was}": f"{name}-smollm2-360m-instruct-{now}"
    for name, was, now in (
        ("accuracy-bigtom-taught", "dea9bcd1", "b287ec51"),
        ("accuracy-reworded-taught", "98f203cd", "acfdc28f"),
        ("belief", "382eb8d2", "aaedd995"),
        ("concept-novice", "ab26a1d7", "64791aa5"),
        ("concept-suspicious", "63ee63ed", "1c638b38"),
        ("concept-unsure", "4358618b", "d55ec6f8"),
        ("concept-warm", "36bdd75a", "69a9eb5f"),
        ("decoder", "a6700107", "61ca504a"),
        ("study-bigtom", "b1c9d43d", "486b2422"),
        ("study-bigtom-taught", "d2f1e021", "b98c4cb4"),
        ("study-builtin", "f45a0385", "b7dea66e"),
        ("switch-bigtom-taught", "72a8887a", "f6fc397b"),
        ("tour", "15de0163", "6f61f08c"),
        ("tour", "fae696cc", "6f61f08c"),
        ("tournament", "3c8946c1", "f2bfcbd5"),
        ("trace-bigtom-taught", "594f61e6", "06b9bb41"),
    )
} | {
    "study-bigtom-smollm3-3b-111748cf": "study-bigtom-smollm3-3b-190b7a90",
    "scores-casino-smollm2-360m-instruct-560cd038": (
        "scores-casino-latentqa-smollm2-360m-instruct-362fd924"
    ),
}
"""The id of each result that was shipped, and of the one that ships in its place."""


def manifest(kind: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    """With every field that today's has."""
    fields = {"request": None, **_UNWRITTEN.get(kind, {}), **stored}
    if checksum := SCENARIO_CHECKSUMS.get(str(fields.get("scenario"))):
        fields.setdefault("scenario_checksum", checksum)
    return fields


def tables(kind: str, stored_format: int, folder: Path) -> dict[str, pd.DataFrame]:
    """Those of today's tables that the folder holds in another form."""
    return {"items": _accuracy_items(folder)} if (kind, stored_format) == ("accuracy", 1) else {}


def successor(id: str, present: Container[str]) -> str:
    """The id of the result to show for that one, which may no longer ship."""
    return id if id in present else RERUN.get(id, id)


def link(stored: Mapping[str, str], results: Container[str]) -> dict[str, str]:
    """The same view, under today's names. `results` are the ids of those that are here."""
    choices = dict(stored)
    if stop := {str(n): own for n, own in enumerate(_TOUR_STOPS)}.get(choices.pop("step", "")):
        choices["stop"] = stop
    for name in choices.keys() & {"study", "studies", "compare", "result", "concept"}:
        choices[name] = ",".join(successor(own, results) for own in choices[name].split(","))
    if "seed" in choices:
        choices.setdefault("rules", "full")
    if "entry" in choices:
        choices["entry"] = choices["entry"].replace("· Reader", "· Our probes")
    return choices


_Labels = Sequence[Sequence[str | None] | None]


def spelled_rounds(rounds: Sequence[tuple[int, _Labels, _Labels]]) -> str:
    """A dialogue's rounds as stored checksums spell them: their repr() when items were an enum."""

    def spelled(value: Any) -> str:
        if isinstance(value, str):
            return f"<Item.{value.upper()}: '{value}'>"
        return "None" if value is None else f"({', '.join(map(spelled, value))})"

    each = [f"Round(turns={n}, desires={spelled(d)}, beliefs={spelled(b)})" for n, d, b in rounds]
    return f"({', '.join(each)}{',' if len(each) == 1 else ''})"


def _accuracy_items(folder: Path) -> pd.DataFrame:
    """Format 1 had a row for each story, and kept no sums from which to work out log-odds."""
    stories = read_table(folder / "stories.parquet", {"story": str, "condition": str})
    is_control = stories["condition"].str.endswith("control")
    is_told = stories["false_belief_p_missed"].notna() & stories["true_belief_p_missed"].isna()

    def items(version: str, is_noticed: pd.Series) -> pd.DataFrame:
        noticed, missed = stories[f"{version}_p_noticed"], stories[f"{version}_p_missed"]
        right, wrong = noticed.where(is_noticed, missed), missed.where(is_noticed, noticed)
        other = stories.get(f"{version}_p_other", np.nan)
        return stories[["condition", "story"]].assign(
            version=np.where(is_told, "as_told", version),
            right=(right > np.fmax(wrong, other)).astype("boolean").mask(right.isna()),
            log_odds=np.nan,
            p_right=right,
            p_wrong=wrong,
            p_other=other,
        )

    both = [items("false_belief", is_control & False), items("true_belief", ~is_control)[~is_told]]
    return pd.concat(both).sort_index(kind="stable", ignore_index=True)
