"""Timing replies: a pair against transformers' own `generate`, and late turns against early."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean, median

import numpy as np

from tomviz.core.direction import Direction
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Generate, Sampling
from tomviz.negotiation.agent.chat import AGENT, USER, Negotiation
from tomviz.negotiation.agent.exchanges import Controls
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.sequels import SAMPLING
from tomviz.negotiation.dialogues.dialogue import Turn
from tomviz.negotiation.scenarios.builtin import CAMPSITE

from .figures import Figure, in_worker, one_pass, timed, watching_memory

*_, _DRINK, _FUEL = CAMPSITE.items
SAID = f"We are a family of five and the nights are cold, so I need {_FUEL} most. And you?"
_OFFER = f"No, I take 3 {_FUEL} and 2 {_DRINK}, and you get the rest."
TOKENS = 32
_TO_THE_END = replace(SAMPLING, max_tokens=TOKENS, forbidden="\n")
_PASS_TOKENS = 100


def pair_figures(client: Client, adapter: Path | None, repeats: int) -> Iterator[Figure]:
    """The pair has the agent's adapter, and a third row that rates its fluency."""
    pairs, stock = [], []
    for bare in _pairs(client, repeats):
        lines = bare[0].lines
        branches = tuple(replace(branch, rated_after=lines) for branch in bare)
        pairs.append(timed(client.generate, Generate(branches, _TO_THE_END, adapter))[1])
        tokens, seconds = timed(in_worker, client, "in_worker:stock_generate", lines, TOKENS)
        stock.append(seconds)
    greedy = Sampling(temperature=1, min_p=1, max_tokens=TOKENS, longest_repeat=TOKENS)
    ours = client.generate(Generate(branches, greedy))[0].tokens
    same = mean(a == b for a, b in zip(ours, tokens, strict=False))
    pair, ratio = median(pairs[1:]), median(np.divide(pairs, stock)[1:])
    yield Figure("pair_seconds", f"A plain and a steered reply of {TOKENS} tokens: seconds", pair)
    yield Figure("pair_vs_generate", "  times one plain `generate`", float(ratio), at_most=1.3)
    yield Figure("pair_pace", "  times its tokens a second", 2 / float(ratio), at_least=2)
    yield Figure("pair_agreement", "  share of greedy tokens that are `generate`'s", same, 1)


def bare_pair(client: Client, repeats: int) -> tuple[float, int]:
    """The seconds for a pair with no adapter or rating, and the tokens of its prompt."""
    pairs = list(_pairs(client, repeats))
    seconds = [timed(client.generate, Generate(own, _TO_THE_END))[1] for own in pairs]
    return median(seconds[1:]), len(client.tokenise(pairs[0][0].lines).ids)


def _pairs(client: Client, repeats: int) -> Iterator[tuple[Branch, ...]]:
    """A number leaves each nothing to reuse, and the first only warms up."""
    model = client.ready.model
    push = Direction({model.n_layers // 2: np.random.default_rng(0).normal(size=model.width)})
    for repeat in range(repeats + 1):
        lines = (f"{repeat}. ", *CAMPSITE.script([Turn(USER, SAID)]), CAMPSITE.line_start(AGENT))
        yield Branch(lines, repeat), Branch(lines, repeat, push)


def turn_figures(opponent: Opponent, chats: int) -> Iterator[Figure]:
    """The label of an offer is the longest that the model has to write before it speaks."""
    unit = median(one_pass(opponent.client, (seed,) * _PASS_TOKENS) for seed in range(chats + 2))
    waits = np.median(
        [_first_words(opponent, seed, [SAID] * 9 + [_OFFER]) for seed in range(chats)], 0
    )
    early, late = median(waits[1:4]), median(waits[6:9])
    yield Figure("first_word_seconds", "A reply's first word: seconds", early)
    what = f"  plain passes over {_PASS_TOKENS} tokens"
    yield Figure("first_word_passes", what, early / unit, at_most=2)
    yield Figure("offer_word_passes", "  the same after an offer", waits[-1] / unit, at_most=2)
    yield Figure(
        "late_vs_early", "  a late turn's, times an early one's", late / early, at_most=1.2
    )


def long_chat_figures(opponent: Opponent) -> Iterator[Figure]:
    seconds, memory = [], []
    for turns in (10, 100):
        with watching_memory(opponent.client.usage().pid) as samples:
            seconds.append(timed(_first_words, opponent, turns, [SAID] * turns)[1])
        memory.append(max(samples))
    yield Figure(
        "long_chat_time", "A chat of 100 turns: times as long as 10", seconds[1] / seconds[0]
    )
    yield Figure("long_chat_memory", "  times the worker's peak memory", memory[1] / memory[0])


def _first_words(opponent: Opponent, seed: int, turns: Sequence[str]) -> list[float]:
    """Seconds from each turn to its reply's first draft. A number leaves each nothing to reuse."""
    chat, waits = Negotiation(seed), []
    drafted: list[float] = []
    for number, said in enumerate(turns):
        drafted.clear()
        start, said = time.perf_counter(), f"Site {seed}{number} here. {said}"
        chat = opponent.answer(
            chat, said, Controls(), lambda _: drafted.append(time.perf_counter())
        )
        waits.append(drafted[0] - start)
        opponent.read_ahead(chat)  # as Chat does while the user types
    return waits
