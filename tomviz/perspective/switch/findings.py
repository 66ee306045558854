"""A switch's flip rates, and the sentences that state them."""

import numpy as np
import pandas as pd

from tomviz.artifacts.kinds.switch import Switch
from tomviz.intervals import Estimate, percent, rate
from tomviz.perspective.analysis.findings import source_name
from tomviz.perspective.switch.steering import DIRECTION, RANDOM, SHUFFLED, WORLD

EDIT_NAMES = {
    DIRECTION: "“Noticed it” direction",
    **{name: f"Random direction {name[-1]}" for name in RANDOM},
    SHUFFLED: "Shuffled labels",
    WORLD: "The direction, asked about the world",
}
TOWARD = {"missed": "To noticed", "noticed": "To missed"}


def flip_rates(switch: Switch) -> pd.DataFrame:
    """By edit and ending. A belief counts only if it was right before, and the world's always."""
    edits = switch.edits
    was_right = (edits["before"] > 0) == (edits["ending"] == "noticed")
    edits = edits[was_right | (edits["edit"] == WORLD)]
    flipped = (edits["before"] > 0) != (edits["after"] > 0)
    groups = flipped.groupby([edits["edit"], edits["ending"]], sort=False)
    rows = [(edit, ending, *vars(rate(own)).values()) for (edit, ending), own in groups]
    return pd.DataFrame(rows, columns=["edit", "ending", "value", "low", "high", "n"])


def works(switch: Switch) -> bool:
    """Whether the direction clearly beats every control, both ways."""
    rates = flip_rates(switch)
    own = rates[rates["edit"] == DIRECTION].set_index("ending")["low"]
    controls = rates[rates["edit"] != DIRECTION].groupby("ending")["high"].max()
    return len(own) == len(TOWARD) and bool((own > controls).all())


def on_switch(switch: Switch) -> str:
    rates, manifest = flip_rates(switch), switch.manifest
    own = {r.ending: Estimate.in_row(r) for r in rates[rates["edit"] == DIRECTION].itertuples()}
    ways = " and ".join(f"{own[ending]} {TOWARD[ending].lower()}" for ending in own)
    random, world = (rates["value"][rates["edit"].isin(e)].max() for e in (RANDOM, [WORLD]))
    moves = "" if np.isnan(world) else f", and answers about the world move in {percent(world)}"
    verdict = "" if works(switch) else " That is no clear switch."
    return (
        f"One direction at layer {manifest.layer} of {manifest.model.short_name} flips {ways} among "
        f"held-out beliefs ({source_name(manifest.source)}). At worst, a random direction of its "
        f"size flips {percent(random)}{moves}.{verdict}"
    )


def likeness(switch: Switch, other: Switch) -> float:
    """The cosine between two models' directions, at the first one's layer."""
    one, two = (own.directions[DIRECTION][switch.manifest.layer] for own in (switch, other))
    return float(one @ two / np.linalg.norm(one) / np.linalg.norm(two))


def on_push(rows: pd.DataFrame, labels: tuple[str, str]) -> str:
    """`rows` are of one story and one push. `labels` are its answers: if noticed, and if missed."""
    by_edit = rows.set_index("edit")
    own = by_edit.loc[DIRECTION]
    before, after = (f"“{labels[int(own[share] <= 0.5)]}”" for share in ("before", "share"))
    outcome = f"flips from {before} to {after}" if own["flipped"] else f"stays {before}"
    failed = [EDIT_NAMES[edit].lower() for edit in by_edit.index[1:] if by_edit["flipped"][edit]]
    controls = f"These controls flip: {'; '.join(failed)}." if failed else "Every control holds."
    return f"The belief {outcome}. {controls}"
