"""What a late turn of a chat spends before its first token that an early one doesn't.

Run it as `python benchmarks/profile_turns.py`. Both turns add the same number of tokens.
"""

import time
from dataclasses import replace
from typing import cast

import pandas as pd
from torch.profiler import profile

from benchmarks.speed.chat import SAID
from tomviz.core.sites import EVERY, Site
from tomviz.engine.forward import Cache, Forward, Input
from tomviz.engine.huggingface.engine import Engine
from tomviz.engine.huggingface.loader import load
from tomviz.engine.protocol import Branch, Generate, ModelSpec, Tokenise, Tokens
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.voice import SAMPLING
from tomviz.negotiation.dialogues.dialogue import Turn
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.probes.result import Probes
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.store.catalogue import all_results

_CHATS, _EARLY, _LATE = 4, 2, 10


def first_token(engine: Engine, probes: Probes, agent: Agent, chat: int, turn: int) -> None:
    lines = CAMPSITE.script(Turn(i % 2, f"Site {chat} here. {SAID}") for i in range(2 * turn - 1))
    text = Input(cast(Tokens, engine.answer(Tokenise(lines))).ids)
    engine.answer(Forward([text], Site(probes.manifest.layers, EVERY), cache=Cache.PREFIX))
    branches = (Branch((*lines, CAMPSITE.line_start(1)), chat),)
    engine.answer(Generate(branches, replace(SAMPLING, max_tokens=1), agent.weights))


def main() -> None:
    loaded, results = load(ModelSpec()), all_results()
    probes, agent = (
        find_trained(Probes, loaded.info, results),
        find_trained(Agent, loaded.info, results),
    )
    engine, rows = Engine(loaded, prefix_bytes=2**30), []
    for chat in range(_CHATS):
        for turn in (_EARLY, _LATE):
            first_token(engine, probes, agent, chat, turn - 1)
            with profile() as profiled:
                start = time.perf_counter()
                first_token(engine, probes, agent, chat, turn)
                total = 1e3 * (time.perf_counter() - start)
            spent = {e.key: e.self_cpu_time_total / 1e3 for e in profiled.key_averages()}
            rows.append({"turn": turn, "all": total, **spent})
    medians = pd.DataFrame(rows).groupby("turn").median().T
    print("Milliseconds", medians.nlargest(6, _LATE).round(), sep="\n")


if __name__ == "__main__":
    main()
