"""Where the worker's time goes in one story's sweep, by torch's profiler.

Run it as `python benchmarks/profile_sweep.py`.
"""

import time

import numpy as np
from torch.profiler import profile

from benchmarks.speed.in_worker import row_flops
from tomviz.belief.readouts import Completion
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study.projection import ALPHAS
from tomviz.core.sites import Add, Site
from tomviz.engine.forward import Forward, Input
from tomviz.engine.huggingface.engine import Engine
from tomviz.engine.huggingface.loader import load
from tomviz.engine.huggingface.prompts import encode
from tomviz.engine.protocol import ModelSpec


def main() -> None:
    loaded, story = load(ModelSpec()), load_stories("builtin").stories[0]
    engine, n_layers = Engine(loaded), loaded.info.n_layers
    prompt = encode(loaded.tokenizer, Completion().questions(story.false_belief)[0])
    assert prompt
    layers = np.arange(n_layers).repeat(2 * sum(map(len, ALPHAS.values())))
    deltas = np.random.default_rng(0).normal(size=(len(layers), loaded.info.width))
    variants = [[Add(Site(at), delta)] for at, delta in zip(layers.tolist(), deltas, strict=True)]
    sweep = Forward([Input(prompt.ids, prompt.continuations, variants)], top_k=1)
    engine.answer(sweep)
    with profile() as profiled:
        start = time.perf_counter()
        engine.answer(sweep)
        seconds = time.perf_counter() - start

    (block, head), tokens = row_flops(loaded), len(prompt.ids)
    edit = (n_layers - 1 - layers).mean() * block + head + tokens * n_layers * block / len(layers)
    ratio = (tokens * n_layers * block + head) / edit
    print(f"{len(layers)} edits of {tokens} tokens in {seconds:.1f} s")
    print(f"A whole pass has {ratio:.0f} times the arithmetic of an edit")
    for event in sorted(profiled.key_averages(), key=lambda e: -e.self_cpu_time_total)[:8]:
        print(f"{event.self_cpu_time_total / 1e6 / seconds:6.1%}  {event.key}")


if __name__ == "__main__":
    main()
