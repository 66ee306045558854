"""What a trace says for itself: its means over stories, its sentences and its figures."""

import math
from collections.abc import Sequence
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tomviz.belief.endings import EVENT, LAST, PERCEPT
from tomviz.belief.result import StoryReport
from tomviz.belief.trace import heads
from tomviz.belief.trace.result import LEAST_GAP, Trace
from tomviz.belief.trace.story import StoryTrace
from tomviz.core import style
from tomviz.core.figures import exact_dots
from tomviz.core.intervals import Estimate, mean, percent
from tomviz.store.report import Summary, estimates_of, records

PROBE_TITLES = {"belief": "What the character believes", "world": "What is true"}

_CUE = (
    "A trace shows where the answer comes from, and not that the model tracks belief. One that "
    "only reacts to a cue could look the same, which the shortcut test checks."
)
_MEANS = (
    "This trace was stored with each answer's log-probability averaged over its tokens, so its "
    "figures are smaller than log-odds. Run it again for those."
)
_BEFORE_THE_END = "before the very end, where the answer is read"
_PART_NAMES = {PERCEPT: "ending"}  # which needn't have a word about perceiving
_STRONGEST = 10  # places that are listed of one story's trace
_ENDING_NAMES = {"noticed": "True belief", "missed": "False belief"}
_HEIGHT = 480
_PROBE_LINES = {
    "probe": ("Probe", style.TRUE_BELIEF, "solid"),
    "shuffled": ("Shuffled labels", style.CONTROL, "dot"),
    "words": ("Words alone", style.CONTROL, "dash"),
}


class TraceReport(StoryReport[Trace]):
    def summary(self) -> Summary:
        trace = self.result
        value = {"id": trace.id, "format": trace.stored_format, "manifest": trace.manifest}
        value["gap"] = _number(gap_of(trace))
        tables = {"patches": by_part(trace), "noise": by_part(trace, "noise")}
        tables |= {
            "lens": mean_lens(trace),
            "probes": trace.frames.get("probes", pd.DataFrame()),
            "heads": heads.means(trace),
        }
        lines = [f"{trace.manifest.command} ({trace.id})", on_parts(trace)]
        lines += [] if trace.heads is None else [heads.on_heads(trace)]
        lines += [on_probes(trace, target) for target in PROBE_TITLES]
        lines += [on_caveats(trace)]
        return value | {name: records(own) for name, own in tables.items()}, lines

    @property
    def estimates(self) -> pd.DataFrame:
        return by_part(self.result)

    def figures(self) -> dict[str, go.Figure]:
        trace = self.result
        probed = () if trace.probes is None else PROBE_TITLES
        drawn = {on_parts(trace): part_map(trace), "The logit lens": lens_lines(mean_lens(trace))}
        if heads.can_be_drawn(trace):
            drawn[heads.on_heads(trace)] = heads.head_map(trace)
        return drawn | {on_probes(trace, target): probe_lines(trace, target) for target in probed}


def of_story_trace(trace: StoryTrace) -> Summary:
    value = {"story": trace.story.id, "missed": trace.missed, "noticed": _number(trace.noticed)}
    tables = {"patches": trace.patches, "noise": trace.noise, "lens": trace.lens}
    tables |= {"heads": heads.means(trace), "mlps": pd.DataFrame(trace.mlps)}
    strongest = strongest_places(trace).head(_STRONGEST).drop(columns="place")
    strongest["part"] = strongest["part"].map(_named)
    lines = [on_story(trace), strongest.to_string(index=False, float_format="%+.2f")]
    lines += [] if trace.heads is None else [heads.on_heads(trace)]
    return value | {name: records(own) for name, own in tables.items()}, lines


def by_part(trace: Trace, column: str = "moved") -> pd.DataFrame:
    """The mean over stories for each part and layer, with its interval."""
    groups = trace.patches.groupby(["part", "layer"], sort=False)[column]
    return estimates_of({place: mean(own) for place, own in groups}, "part", "layer")


def mean_lens(trace: Trace) -> pd.DataFrame:
    return trace.lens.drop(columns="story").groupby("layer", as_index=False).mean()


def gap_of(trace: Trace) -> float:
    """How far the endings themselves are apart, on average."""
    return float((trace.stories["noticed"] - trace.stories["missed"]).mean())


def strongest_places(trace: StoryTrace) -> pd.DataFrame:
    """The patches in order, without the last word's.

    The answer is read there, so by the last layer patching it moves the answer whatever the model
    has worked out.
    """
    earlier = trace.patches[trace.patches["place"] < len(trace.words) - 1]
    return earlier.sort_values("moved", ascending=False, kind="stable")


def on_story(trace: StoryTrace) -> str:
    gap = trace.noticed - trace.missed
    if gap < LEAST_GAP:
        return _little_to_trace(gap)
    best = strongest_places(trace).iloc[0]
    noise = trace.noise.set_index(["layer", "place"])["moved"].get((best["layer"], best["place"]))
    if not trace.story.has_both_endings:
        return _on_ablation(f"“{best['word']}”", best["layer"], best["moved"], noise, trace.missed)
    control = "" if noise is None else f", where noise of its size moves it {percent(noise / gap)}"
    return (
        f"{_BEFORE_THE_END.capitalize()}, the strongest place is “{best['word']}” in the "
        f"{_named(best['part'])}, at layer {best['layer']}. Patching it moves the answer "
        f"{percent(best['moved'] / gap)} of the way to the other ending's{control}."
    )


def on_parts(trace: Trace) -> str:
    if (gap := gap_of(trace)) < LEAST_GAP:
        return _little_to_trace(gap)
    if math.isnan(gap):
        earlier = trace.patches[trace.patches["part"] != LAST]
        means = earlier.groupby(["part", "layer"], as_index=False)[["moved", "noise"]].mean()
        part, layer, most, noise = means.loc[means["moved"].idxmax()]
        return _on_ablation(f"the {part}", layer, most, noise, trace.stories["missed"].mean())
    moved = trace.patches.groupby(["part", "layer"])[["moved", "noise"]].mean() / gap
    held, final = (moved.loc[part][moved.loc[part, "moved"] >= 0.5] for part in (PERCEPT, LAST))
    if held.empty:
        return "At no layer does patching the ending's words move the answer even half way."
    layer, (patch, noise) = held.index[-1], held.iloc[-1]
    arrives = f" The last token has it from layer {final.index[0]} on." if len(final) else ""
    return (
        f"Over {len(trace.stories)} stories, what sets the endings apart stays in their own "
        f"words up to layer {layer}. Patching them there moves the answer {percent(patch)} of the "
        f"way to the other ending's, and noise of the same size {percent(noise)}.{arrives}"
    )


def on_caveats(trace: Trace) -> str:
    """What its figures don't show, and where they aren't in log-odds."""
    has_means = trace.stored_format == 1 and trace.manifest.readout == "answers"
    return _CUE + f" {_MEANS}" * has_means


def on_probes(trace: Trace, target: str) -> str:
    """The layer is the best for the very stories that score it, which the sentence says."""
    if trace.probes is None:
        return f"{PROBE_TITLES[target]}: a probe for it needs stories with both endings."
    rows = trace.probes[trace.probes["target"] == target].set_index(["method", "layer"])
    layer = rows.loc["probe", "value"].idxmax()
    probe, shuffled, words = (
        Estimate.in_row(rows.loc[method, layer]) for method in ("probe", "shuffled", "words")
    )
    return (
        f"{PROBE_TITLES[target]}: at its best layer, {layer}, the probe is right in {probe}, "
        f"against {percent(shuffled.value)} with shuffled labels and {percent(words.value)} from "
        "the words alone."
    )


def word_map(trace: StoryTrace) -> go.Figure:
    """Layers by words, and then the noise control. Among estimates, exact cells have a dot."""
    figure = make_subplots(
        cols=2, shared_yaxes=True, column_widths=[0.95, 0.05], horizontal_spacing=0.02
    )
    gap, words = trace.noticed - trace.missed, [escape(word) for word in trace.words]
    has_estimates = not (trace.patches["exact"].all() and trace.noise["exact"].all())
    for column, rows in enumerate((trace.patches, trace.noise.assign(place=0)), start=1):
        if len(rows):
            grid = rows.pivot_table("moved", "layer", "place")
            figure.add_trace(_cells(grid, words if column == 1 else ["noise"]), 1, column)
        if has_estimates:
            dots = exact_dots(rows.pivot_table("exact", "layer", "place"), range(len(trace.layers)))
            figure.add_trace(dots, 1, column)
    percept = trace.patches.loc[trace.patches["part"].isin([PERCEPT, EVENT]), "place"]
    if len(percept) < len(trace.patches):
        figure.add_vline(percept.max() + 0.5, col=1, line={"color": style.CONTROL, "dash": "dot"})
    for column, names in enumerate((words, ["Noise"]), start=1):
        ticks = {"tickvals": list(range(len(names))), "ticktext": names, "tickangle": -60}
        figure.update_xaxes(**ticks, range=[-0.5, len(names) - 0.5], zeroline=False, col=column)
    if has_estimates:
        figure.update_xaxes(title="An estimate, but for the cells with a dot", col=1)
    strongest = trace.patches["moved"].abs().max()
    return _finish_map(figure, max(strongest, LEAST_GAP, gap / 2), trace.layers)


def part_map(trace: Trace) -> go.Figure:
    """Layers by story parts, averaged over stories, beside noise of each patch's size."""
    titles = {"moved": "Patched", "noise": "Control: noise"}
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=list(titles.values()))
    for column, name in enumerate(titles, start=1):
        grid = by_part(trace, name).pivot_table("value", "layer", "part", sort=False)
        parts = [escape(_named(part)) for part in grid.columns]
        figure.add_trace(_cells(grid, parts), 1, column)
        figure.update_xaxes(tickvals=list(range(len(parts))), ticktext=parts, col=column)
    figure.update_annotations(font_size=14).update_xaxes(zeroline=False, tickangle=-40)
    return _finish_map(figure, max(LEAST_GAP, gap_of(trace)), list(grid.index))


def lens_lines(lens: pd.DataFrame) -> go.Figure:
    """What each layer's last token would answer, after each ending."""
    figure = go.Figure()
    has_both = lens["noticed"].notna().any()
    colours = {"noticed": style.TRUE_BELIEF} if has_both else {}
    for ending, colour in (colours | {"missed": style.FALSE_BELIEF}).items():
        figure.add_scatter(
            x=lens[ending].tolist(),
            y=lens["layer"].tolist(),
            name=_ENDING_NAMES[ending] if has_both else "As told",
            line={"color": colour, "width": 2.5},
            hovertemplate="Layer %{y}: %{x:+.2f}",
        )
    answer = "the new state" if has_both else "a wrong answer"
    figure.update_xaxes(title=f"Logit lens:<br>log-odds of {answer}", zeroline=True)
    return style.finish(figure.update_yaxes(title="Layer", zeroline=False), _HEIGHT)


def probe_lines(trace: Trace, target: str) -> go.Figure:
    assert trace.probes is not None
    figure, probes = go.Figure(), trace.probes[trace.probes["target"] == target]
    for method, (name, colour, dash) in _PROBE_LINES.items():
        rows = probes[probes["method"] == method]
        figure.add_trace(style.band(rows["layer"], rows, colour))
        figure.add_scatter(
            x=rows["layer"].tolist(),
            y=rows["value"].tolist(),
            name=name,
            mode="lines",
            line={"color": colour, "dash": dash, "width": 2.5},
            hovertext=style.described(rows),
            hoverinfo="name+text",
        )
    figure.update_xaxes(title="Layer")
    figure.update_yaxes(title="Right, held out", tickformat=".0%", range=[0.35, 1.02])
    return style.finish(figure.update_layout(hovermode="x unified"), 340)


def _on_ablation(place: str, layer: int, moved: float, noise: float | None, wrong: float) -> str:
    control = "" if noise is None else f", where noise of that size changes it by {-noise:+.2f}"
    return (
        f"With one ending there is nothing to patch from, so activations are erased instead. The "
        f"right answer's lead is {-wrong:+.2f} in log-odds, and {_BEFORE_THE_END}, it rests "
        f"most on {place} at layer {layer}. Erasing that changes it by {-moved:+.2f}{control}."
    )


def _little_to_trace(gap: float) -> str:
    return (
        f"The other ending changes the model's log-odds by only {gap:+.2f}, so there is little "
        "belief to trace."
    )


def _named(part: str) -> str:
    return _PART_NAMES.get(part, part)


def _cells(grid: pd.DataFrame, names: Sequence[str]) -> go.Heatmap:
    return go.Heatmap(
        z=grid.to_numpy().tolist(),
        text=[[f"{name}, layer {layer}" for name in names] for layer in grid.index],
        hovertemplate="%{text}: %{z:+.2f}<extra></extra>",
        coloraxis="coloraxis",
        xgap=1,
        ygap=1,
    )


def _finish_map(figure: go.Figure, reach: float, layers: Sequence[int]) -> go.Figure:
    ticks = range(0, len(layers), -(-len(layers) // 16))
    figure.update_yaxes(showgrid=False, zeroline=False, range=[-0.5, len(layers) - 0.5])
    figure.update_yaxes(
        title="Layer", tickvals=list(ticks), ticktext=[layers[i] for i in ticks], col=1
    )
    figure.update_coloraxes(
        cmin=-reach,
        cmax=reach,
        colorscale=[[0, style.FALSE_BELIEF], [0.5, style.FAINT], [1, style.TRUE_BELIEF]],
        colorbar={"title": "Log-odds", "thickness": 12, "outlinewidth": 0},
    )
    return style.finish(figure, _HEIGHT)


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(value) else value
