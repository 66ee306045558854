"""Which attention heads bring the answer to the last token, in one story or over a set."""

import pandas as pd
import plotly.graph_objects as go

from tomviz.belief.trace.last_token import NAMED
from tomviz.belief.trace.result import LEAST_GAP, Trace
from tomviz.belief.trace.story import StoryTrace
from tomviz.core.figures import MLP, patch_map
from tomviz.core.intervals import mean, percent
from tomviz.core.patching import Patched
from tomviz.core.text import listed


def means(trace: Trace | StoryTrace) -> pd.DataFrame:
    """How far each head `moved` the log-odds, and its `noise`. The strongest come first."""
    if trace.heads is None:
        return pd.DataFrame()
    table = trace.heads
    if isinstance(trace, Trace):
        table = table.groupby(["layer", "head"], as_index=False)[["moved", "noise"]].mean()
    return table.sort_values("moved", ascending=False, kind="stable", ignore_index=True)


def can_be_drawn(trace: Trace | StoryTrace) -> bool:
    """A map shows shares of the gap between the endings, so it needs a gap."""
    return trace.heads is not None and _gap(trace) >= LEAST_GAP


def on_heads(trace: Trace | StoryTrace) -> str:
    assert trace.heads is not None
    if (gap := _gap(trace)) < LEAST_GAP:
        return (
            f"The other ending changes the next word's log-odds by only {gap:+.2f}, so no "
            "attention head is named."
        )
    best, *rest = means(trace).head(NAMED).itertuples()
    rows = trace.heads[(trace.heads["layer"] == best.layer) & (trace.heads["head"] == best.head)]
    spread = ""
    if len(rows) > 1:
        share = mean(rows["moved"] / gap)
        spread = f" (95% interval {percent(share.low)} to {percent(share.high)})"
    others = [f"layer {one.layer}'s head {one.head} ({percent(one.moved / gap)})" for one in rest]
    return (
        f"At the last token, the strongest attention head is layer {best.layer}'s head "
        f"{best.head}. Patching it alone moves the next word {percent(best.moved / gap)} of the "
        f"way to the other ending's{spread}, and noise of the same size "
        f"{percent(best.noise / gap)}." + f" Next come {listed(others)}." * bool(others)
    )


def head_map(trace: Trace | StoryTrace) -> go.Figure:
    """Layers by heads and any MLPs, beside noise of each patch's size."""
    table, (noticed, missed) = means(trace), _unedited(trace)
    if isinstance(trace, StoryTrace) and trace.mlps is not None:
        table = pd.concat([table, trace.mlps.assign(head=MLP)])
    table[["moved", "noise"]] /= noticed - missed
    return patch_map(Patched("head", -1, noticed, missed, table))


def _unedited(trace: Trace | StoryTrace) -> tuple[float, float]:
    """The last layer's logit lens is the model's own next token."""
    final = trace.lens[trace.lens["layer"] == trace.lens["layer"].max()]
    return float(final["noticed"].mean()), float(final["missed"].mean())


def _gap(trace: Trace | StoryTrace) -> float:
    noticed, missed = _unedited(trace)
    return noticed - missed
