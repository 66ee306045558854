"""What a switch says for itself: its flip rates, its sentences and its figures."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from itertools import product

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.belief.readouts import answer_labels
from tomviz.belief.result import StoryReport
from tomviz.belief.stories.sources import source_name
from tomviz.belief.stories.story import Story
from tomviz.belief.switch.result import Switch, SwitchManifest
from tomviz.belief.switch.steerer import DIRECTION, OTHER, RANDOM, SHUFFLED, STORY_ALONE, WORLD
from tomviz.core import style
from tomviz.core.intervals import Estimate, briefly, percent, rate
from tomviz.core.model import split_name
from tomviz.core.svg import Drawing, share_lines
from tomviz.store.report import Summary, estimates_of, records

EDIT_NAMES = {
    DIRECTION: "“Knows it” direction",
    STORY_ALONE: "The direction, in the story alone",
    **{name: f"Random direction {name[-1]}".removesuffix(" 1") for name in RANDOM},
    SHUFFLED: "Shuffled labels",
    OTHER: "The direction, asked about another person",
    WORLD: "The direction, asked about the world",
}
TOWARD = {"missed": "To knowing", "noticed": "To not knowing"}

_NO_WORLD = "can't be turned into a question about the world, so that control wasn't run"
_COLOURS = {"missed": style.TRUE_BELIEF, "noticed": style.FALSE_BELIEF}


class SwitchReport(StoryReport[Switch]):
    def summary(self) -> Summary:
        switch = self.result
        rates = flip_rates(switch)
        lines = [f"{switch.manifest.command} ({switch.id})", on_switch(switch)]
        for ending, rows in rates.groupby("ending", sort=False):
            lines += [TOWARD[str(ending)]]
            lines += [
                f"  {EDIT_NAMES[str(row.edit)]:43}{Estimate.in_row(row)}"
                for row in rows.itertuples()
            ]
        return {"id": switch.id, "manifest": switch.manifest, "flips": records(rates)}, lines

    @property
    def estimates(self) -> pd.DataFrame:
        return flip_rates(self.result)

    def figures(self) -> dict[str, go.Figure]:
        return {on_switch(self.result): switch_bars(self.result)}


def of_push(story: Story, rows: pd.DataFrame) -> Summary:
    labels = answer_labels(story.false_belief)
    lines = [on_push(rows, labels), f"The share of “{labels[0]}”, before and after:"]
    lines += [
        f"  {EDIT_NAMES[str(row.edit)]:43}{row.before:6.0%}{row.share:6.0%}"
        for row in rows.itertuples()
    ]
    return {"story": story.id, "edits": records(rows)}, lines


@lru_cache(maxsize=64)
def flip_rates(switch: Switch) -> pd.DataFrame:
    """By edit and ending. The person's own belief counts only if it was right before."""
    edits = switch.edits
    was_right = (edits["before"] > 0) == (edits["ending"] == "noticed")
    edits = edits[was_right | edits["edit"].isin([OTHER, WORLD])]
    flipped = (edits["before"] > 0) != (edits["after"] > 0)
    groups = dict(iter(flipped.groupby([edits["edit"], edits["ending"]])))
    keys = (key for key in product(EDIT_NAMES, TOWARD) if key in groups)
    return estimates_of({key: rate(groups[key]) for key in keys}, "edit", "ending")


def works(switch: Switch) -> bool:
    """Whether every control was run, and the direction clearly beats each both ways."""
    return not np.isnan(worst_rate(switch, [WORLD])) and _beats_its_controls(switch)


def least_rate(switch: Switch, column: str = "value") -> float:
    """The direction's, in whichever way it flips fewer answers. "low" gives its interval's end."""
    rates = flip_rates(switch)
    return float(rates[column][rates["edit"] == DIRECTION].min())


def worst_rate(switch: Switch, edits: Sequence[str]) -> float:
    """The most that any of those controls flips, either way. NaN if none could be run."""
    rates = flip_rates(switch)
    return float(rates["value"][rates["edit"].isin(edits)].max())


def on_switch(switch: Switch) -> str:
    manifest = switch.manifest
    place = f"{layers_of(manifest)} of {manifest.model.short_name}"
    source = source_name(manifest.source)
    if not (ways := _each_way(switch, DIRECTION)):
        return f"No held-out belief ({source}) was right to begin with, so it is untested."
    verdict = "" if _beats_its_controls(switch) else " That is no clear switch."
    other, alone = worst_rate(switch, [OTHER]), _each_way(switch, STORY_ALONE)
    return (
        f"One direction at {place} flips {ways} among held-out beliefs ({source}). At worst, a "
        f"random direction of its size flips {percent(worst_rate(switch, RANDOM))}"
        + ("" if np.isnan(other) else f", another person's belief moves in {percent(other)}")
        + f"{_on_world(switch)}.{verdict}"
        + f" Added in the story alone, and not in the question, it flips {alone}." * bool(alone)
    )


def layers_of(manifest: SwitchManifest) -> str:
    first, *rest = manifest.layers
    return f"layers {first} to {rest[-1]}" if rest else f"layer {first}"


def overview(switches: Sequence[Switch]) -> pd.DataFrame:
    """A row of text for each switch. A control's figure is its worst, either way."""
    controls = {"Random": RANDOM, "Shuffled labels": [SHUFFLED], "Another person": [OTHER]}
    rows, controls = {}, controls | {"World": [WORLD]}
    for switch in switches:
        manifest, rates = switch.manifest, flip_rates(switch)
        own = rates[rates["edit"] == DIRECTION].itertuples()
        name = f"{source_name(manifest.source)} · {manifest.model.short_name} ({switch.id[-4:]})"
        rows[name] = (
            {"At": layers_of(manifest)}
            | {TOWARD[str(row.ending)]: briefly(Estimate.in_row(row)) for row in own}
            | {label: _as_cell(worst_rate(switch, edits)) for label, edits in controls.items()}
        )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Switch")


def on_twins(switches: Sequence[Switch]) -> list[str]:
    """Whether each taught model's direction was already there in its stock model."""
    by_model = {switch.manifest.model.name: switch for switch in switches}
    return [
        f"At {layers_of(own.manifest)}, the direction of {own.manifest.model.short_name} has a "
        f"cosine of {_cosine(own, stock):.2f} with the stock model's, where unrelated directions "
        "have about 0."
        for name, own in by_model.items()
        if (stock := by_model.get(split_name(name)[0])) and stock is not own
        if stock.manifest.recipe == own.manifest.recipe
    ]


def on_push(rows: pd.DataFrame, labels: tuple[str, str]) -> str:
    """`rows` are of one story and one push. `labels` are its answers: if noticed, and if missed."""
    by_edit = rows.set_index("edit")
    own = by_edit.loc[DIRECTION]
    before, after = (f"“{labels[int(own[share] <= 0.5)]}”" for share in ("before", "share"))
    outcome = f"flips from {before} to {after}" if own["flipped"] else f"stays {before}"
    failed = [EDIT_NAMES[edit].lower() for edit in by_edit.index[1:] if by_edit["flipped"][edit]]
    asks_world = WORLD in by_edit.index
    holds = "Every control holds." if asks_world else "The controls shown hold."
    controls = f"These controls flip: {'; '.join(failed)}." if failed else holds
    lacks = "" if asks_world else f" This story {_NO_WORLD}."
    return f"The belief {outcome}. {controls}{lacks}"


def _beats_its_controls(switch: Switch) -> bool:
    rates = flip_rates(switch)
    own = rates[rates["edit"] == DIRECTION].set_index("ending")["low"]
    controls = rates[~rates["edit"].isin([DIRECTION, STORY_ALONE])].groupby("ending")["high"].max()
    return len(own) == len(TOWARD) and bool((own > controls).all())


def _each_way(switch: Switch, edit: str) -> str:
    rates = flip_rates(switch)
    own = rates[rates["edit"] == edit].itertuples()
    return " and ".join(f"{Estimate.in_row(r)} {TOWARD[str(r.ending)].lower()}" for r in own)


def _on_world(switch: Switch) -> str:
    """What follows the random control's figure, with all that the world's control lacks."""
    edits, manifest = switch.edits, switch.manifest
    asked, stories = (own["story"].nunique() for own in (edits[edits["edit"] == WORLD], edits))
    if not asked:
        return f". Each of these stories {_NO_WORLD}"
    words = f", and answers about the world move in {percent(worst_rate(switch, [WORLD]))}"
    if asked < stories:
        words += f" ({asked} of the {stories} stories could be asked)"
    if split_name(manifest.model.name)[1] and not manifest.world_wording:
        words += ". That question has a wording which teaching uses, so it is a weak control"
    return words


def _as_cell(share: float) -> str:
    return "not run" if np.isnan(share) else percent(share)


def _cosine(switch: Switch, other: Switch) -> float:
    layers = switch.manifest.layers
    one, two = (own.directions[DIRECTION][layers].ravel() for own in (switch, other))
    return float(one @ two / np.linalg.norm(one) / np.linalg.norm(two))


def switch_bars(switch: Switch) -> go.Figure:
    """Held-out flips each way, for the direction and for each control."""
    figure, rates = go.Figure(), flip_rates(switch)
    for ending, name in TOWARD.items():
        rows = rates[rates["ending"] == ending]
        figure.add_bar(
            x=rows["value"].tolist(),
            y=[escape(EDIT_NAMES[edit]) for edit in rows["edit"]],
            name=name,
            orientation="h",
            marker_color=_COLOURS[ending],
            error_x={**style.error_bars(rows), "thickness": 2, "color": "#6B7079"},
            hovertext=style.described(rows),
            hoverinfo="name+text",
        )
    figure.update_xaxes(title="Answers flipped", range=[0, 1], tickformat=".0%", showgrid=True)
    return style.finish(figure.update_yaxes(autorange="reversed"), 340)


def push_curve(rows: pd.DataFrame, label: str) -> Drawing:
    """The share of the answer `label` at every push. `rows` are of one story."""
    shares = rows.pivot_table("share", "push", "edit", sort=False).sort_index()
    lines = {name: shares[edit].tolist() for edit, name in EDIT_NAMES.items() if edit in shares}
    ways = "← toward not knowing · toward knowing →"
    return share_lines(lines, shares.index.tolist(), ways, f"Share of “{label}”")
