"""Timing a model in 8 and 4 bits, against llama.cpp at the same bits."""

import os
from collections.abc import Iterator
from statistics import mean

from tomviz.belief.result import Version
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.survey import pose_somehow
from tomviz.cli.output import started
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import Dtype, ModelSpec

from . import chat, llama_cpp
from .figures import Figure, timed, watching_memory

LARGE_MODEL = "HuggingFaceTB/SmolLM3-3B"


def quantised_figures(model: str, repeats: int) -> Iterator[Figure]:
    """Run it in an empty working cache, so that the memory includes rounding the weights."""
    with llama_cpp.converter(model) as convert:
        for dtype in (Dtype.INT8, Dtype.FOUR_BIT):
            yield from _figures(ModelSpec(model, dtype), convert, repeats)


def _figures(spec: ModelSpec, convert: llama_cpp.Convert | None, repeats: int) -> Iterator[Figure]:
    with (
        watching_memory(os.getpid(), workers_own=True) as memory,
        started(spec, None, False) as own,
    ):
        client = Client(own)
        name = f"{client.ready.model.short_name}_{spec.dtype}"
        pair, prompt = chat.bare_pair(client, repeats)
        answer, story = _answer(client, repeats)
    yield Figure(f"{name}_gb", f"{name}: the worker's private gigabytes", max(memory), at_most=5)
    yield Figure(f"{name}_pair_seconds", "  a plain and a steered reply: seconds", pair)
    yield Figure(f"{name}_answer_seconds", "  answering a new story: seconds", answer)
    if convert:
        path = convert(spec.dtype)
        ratio = pair / llama_cpp.seconds(path, prompt, chat.TOKENS, 2, repeats)
        what = "  the replies, times llama.cpp's two plain ones"
        yield Figure(f"{name}_pair_vs_llama_cpp", what, ratio, at_most=1)
        ratio = answer / llama_cpp.seconds(path, story, 0, 1, repeats)
        what = "  the answer, times llama.cpp's reading of the story"
        yield Figure(f"{name}_answer_vs_llama_cpp", what, ratio, at_most=1.3)


def _answer(client: Client, repeats: int) -> tuple[float, int]:
    """The seconds to score a story's whole answers, and the tokens of its prompt."""
    seconds, tokens = [], []
    for story in load_stories("builtin", limit=repeats).stories:
        prompt = pose_somehow(client, story, None, "answers")[Version.FALSE_BELIEF][0]
        seconds.append(timed(client.forward, Forward([Input(prompt.ids, prompt.continuations)]))[1])
        tokens.append(len(prompt.ids))
    return mean(seconds), round(mean(tokens))
