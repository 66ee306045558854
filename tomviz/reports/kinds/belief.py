"""Belief adapters, traces and switches, as commands print them."""

import math

import pandas as pd

from tomviz.artifacts.kinds.belief import BeliefAdapter
from tomviz.artifacts.kinds.switch import Switch
from tomviz.artifacts.kinds.trace import Trace
from tomviz.data.stories import Story
from tomviz.intervals import Estimate
from tomviz.perspective.readouts.completion import endings
from tomviz.perspective.switch import findings as switching
from tomviz.perspective.tracing import findings as tracing
from tomviz.perspective.tracing.patching import StoryTrace
from tomviz.reports.summary import Summary, records, summarise

_STRONGEST = 10  # places that are listed of one story's trace


@summarise.register
def _of_adapter(adapter: BeliefAdapter) -> Summary:
    own = adapter.manifest
    lines = [f"{adapter.id}: from {own.stories} generated stories. Use it with --adapter belief."]
    lines += [f"  loss {own.losses[0]:.2f} at first, and {own.losses[-1]:.2f} at the end"]
    return {"id": adapter.id, "manifest": own}, lines


@summarise.register
def _of_trace(trace: Trace) -> Summary:
    value = {"id": trace.id, "manifest": trace.manifest, "gap": _number(tracing.gap_of(trace))}
    tables = {"patches": tracing.by_part(trace), "noise": tracing.by_part(trace, "noise")}
    tables |= {
        "lens": tracing.mean_lens(trace),
        "probes": trace.frames.get("probes", pd.DataFrame()),
    }
    lines = [f"{trace.manifest.command} ({trace.id})", tracing.on_parts(trace)]
    lines += [tracing.on_probes(trace, target) for target in tracing.PROBE_TITLES]
    lines += [tracing.on_caveats(trace)]
    return value | {name: records(own) for name, own in tables.items()}, lines


def of_story_trace(trace: StoryTrace) -> Summary:
    value = {"story": trace.story.id, "missed": trace.missed, "noticed": _number(trace.noticed)}
    tables = {"patches": trace.patches, "noise": trace.noise, "lens": trace.lens}
    strongest = tracing.strongest_places(trace).head(_STRONGEST).drop(columns="place")
    lines = [tracing.on_story(trace), strongest.to_string(index=False, float_format="%+.2f")]
    return value | {name: records(own) for name, own in tables.items()}, lines


@summarise.register
def _of_switch(switch: Switch) -> Summary:
    rates = switching.flip_rates(switch)
    lines = [f"{switch.manifest.command} ({switch.id})", switching.on_switch(switch)]
    for ending, rows in rates.groupby("ending", sort=False):
        lines += [switching.TOWARD[str(ending)]]
        lines += [
            f"  {switching.EDIT_NAMES[str(row.edit)]:38}{Estimate.in_row(row)}"
            for row in rows.itertuples()
        ]
    return {"id": switch.id, "manifest": switch.manifest, "flips": records(rates)}, lines


def of_push(story: Story, rows: pd.DataFrame) -> Summary:
    labels = endings(story.false_belief)
    lines = [switching.on_push(rows, labels), f"The share of “{labels[0]}”, before and after:"]
    lines += [
        f"  {switching.EDIT_NAMES[str(row.edit)]:38}{row.before:6.0%}{row.share:6.0%}"
        for row in rows.itertuples()
    ]
    return {"story": story.id, "edits": records(rows)}, lines


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(value) else value
