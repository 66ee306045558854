"""How many of a trace's strong cells are made exact, and how many plain passes it takes.

python benchmarks/trace_estimates.py bigtom --adapter belief

It takes a set's last stories. Strong cells are counted at every fourth layer, starting one higher
for each story, since finding them means patching every cell.
"""

import argparse

import pandas as pd

from benchmarks.speed.waits import growing
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Story
from tomviz.belief.trace.result import LEAST_GAP
from tomviz.belief.trace.story import trace_story
from tomviz.cli.output import started
from tomviz.engine.client import Client
from tomviz.engine.protocol import Dtype, ModelSpec

_STRONG = 0.1  # of the gap
_EVERY = 4


def measured(client: Client, story: Story, number: int) -> dict[str, float]:
    patcher, steps = growing(client, story)
    layers = steps[-1][0].layers[number % _EVERY :: _EVERY]
    first, quick = (
        own[own["layer"].isin(layers)].reset_index()
        for own in (steps[0][0].patches, steps[-1][0].patches)
    )
    *_, whole = trace_story(patcher, layers, exact=True)
    gap = abs(whole.noticed - whole.missed)
    is_strong = whole.patches["moved"].abs() >= _STRONG * max(gap, LEAST_GAP)
    return {
        "gap": gap,
        "passes to the first map": steps[0][1],
        "to the last": steps[-1][1],
        "cells": len(quick),
        "made exact": quick["exact"].sum(),
        "strong": is_strong.sum(),
        "strong and exact": (is_strong & quick["exact"]).sum(),
        "first map's r": first["moved"].corr(whole.patches["moved"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stories")
    parser.add_argument("--limit", type=int, default=30)
    parser.add_argument("--adapter")
    parser.add_argument("--dtype", type=Dtype, default=Dtype.FLOAT32)
    options = parser.parse_args()
    stories = load_stories(options.stories).stories[-options.limit :]
    spec = ModelSpec(dtype=options.dtype).with_adapter(options.adapter)
    with started(spec, cached=False) as worker:
        rows = {own.id: measured(Client(worker), own, n) for n, own in enumerate(stories)}
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.agg(["median", "sum"])]).round(2).to_string())


if __name__ == "__main__":
    main()
