"""A trace's figures, and the sentences that state them."""

import math

import pandas as pd

from tomviz.artifacts.kinds.trace import Trace
from tomviz.intervals import Estimate, mean, percent
from tomviz.perspective.endings import LAST, PERCEPT
from tomviz.perspective.tracing.patching import StoryTrace

LEAST_GAP = 1.0
"""In log-odds. Endings that differ by less hold too little to trace."""

PROBE_TITLES = {"belief": "What the character believes", "world": "What is true"}

_CUE = (
    "A trace shows where the answer comes from, and not that the model tracks belief. One that "
    "only reacts to words such as “does not see” would look the same."
)
_MEANS = (
    "This trace was stored with each answer's log-probability averaged over its tokens, so its "
    "figures are smaller than log-odds. Run it again for those."
)
_BEFORE_THE_END = "before the very end, where the answer is read"


def by_part(trace: Trace, column: str = "moved") -> pd.DataFrame:
    """The mean over stories for each part and layer, with its interval."""
    groups = trace.patches.groupby(["part", "layer"], sort=False)[column]
    return pd.DataFrame(
        {"part": part, "layer": at, **vars(mean(own))} for (part, at), own in groups
    )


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
        f"{best['part']}, at layer {best['layer']}. Patching it moves the answer "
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
        return "At no layer does patching the percept move the answer even half way."
    layer, (patch, noise) = held.index[-1], held.iloc[-1]
    arrives = f" The last token has it from layer {final.index[0]} on." if len(final) else ""
    return (
        f"Over {len(trace.stories)} stories, what sets the endings apart stays in the percept's "
        f"words up to layer {layer}. Patching them there moves the answer {percent(patch)} of the "
        f"way to the other ending's, and noise of the same size {percent(noise)}.{arrives}"
    )


def on_caveats(trace: Trace) -> str:
    """What its figures don't show, and where they aren't in log-odds."""
    manifest = trace.manifest
    has_means = manifest.format == 1 and manifest.readout == "answers"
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


def _on_ablation(place: str, layer: int, moved: float, noise: float | None, wrong: float) -> str:
    control = "" if noise is None else f", where noise of that size changes it by {-noise:+.2f}"
    return (
        f"With one ending there is nothing to patch from, so activations are erased instead. The "
        f"right answer's lead is {-wrong:+.2f} in log-odds, and {_BEFORE_THE_END}, it rests "
        f"most on {place} at layer {layer}. Erasing that changes it by {-moved:+.2f}{control}."
    )


def _little_to_trace(gap: float) -> str:
    return (
        f"Noticing the event changes the model's log-odds by only {gap:+.2f}, so there is little "
        "belief to trace."
    )
