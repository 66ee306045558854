"""Whether lowering the decoder's loss shows in the agent's words, for a topic and for a desire.

Each item's adapter answers held-out openings, beside its scrambled copy. The strength is the one,
within the fluency limit, at which replies to validation openings most often ask for the item. Run
it as `python benchmarks/latentqa_steering.py [model]`.
"""

import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from tomviz.core.intervals import briefly, mean
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.evaluation.methods.dials import asked_for
from tomviz.negotiation.agent.exchanges import FLUENCY_LIMIT
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.sequels import ReplyRequest, speak
from tomviz.negotiation.dialogues.corpus import campsite
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import train_adapter
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.scenario import items_in
from tomviz.negotiation.steering import LORA, PLAIN, Speaker, SteeringSettings
from tomviz.store.catalogue import all_results

STRENGTHS, VALIDATION_OPENINGS, TEST_OPENINGS = (0.5, 1.0, 1.5, 2.0), 8, 40
TREATMENTS = (PLAIN, LORA, LORA.control)


def replies(
    client: Client, speaker: Speaker, dialogues: Sequence[Dialogue], strength: float
) -> pd.DataFrame:
    """A row for each opening, item and treatment."""
    rows = []
    for seed, dialogue in enumerate(dialogues):
        keys = [(item, own) for item in CAMPSITE.items for own in TREATMENTS]
        requests = [
            ReplyRequest(dialogue.turns[:1], own, SteeringSettings(item, strength=strength), seed)
            for item, own in keys
        ]
        for (item, own), speech in zip(keys, speak(client, speaker, requests), strict=True):
            named = [mention.what for mention in items_in(speech.text, CAMPSITE)]
            hits = (named[:1] == [item], asked_for(speech.text) == item)
            rows.append((seed, item, own.name, speech.text, *hits, np.mean(speech.surprisals)))
    columns = ["opening", "item", "treatment", "text", "names_first", "asks_for", "nats"]
    return pd.DataFrame(rows, columns=columns)


def summary(table: pd.DataFrame) -> pd.DataFrame:
    means = table.groupby("treatment")[["names_first", "asks_for", "nats"]].mean()
    return means.assign(perplexity=np.exp(means["nats"] - means.loc[PLAIN.name, "nats"]))


def main(spec: ModelSpec) -> None:
    with Worker(spec) as worker:
        model, client = worker.wait().model, Client(worker)
        train = partial(train_adapter, worker, lambda _: None, CAMPSITE)
        speaker = Speaker.of(
            find_trained(Agent, model, all_results()), all_results(), CAMPSITE, train
        )
        for item in CAMPSITE.items:
            losses = speaker.adapter(f"desire:{item}").manifest.losses
            print(f"{item}: loss {np.mean(losses[:4]):.2f}, then {np.mean(losses[-10:]):.2f}")

        valid, fluent = campsite(Split.VALID)[:VALIDATION_OPENINGS], {}
        for strength in STRENGTHS:
            found = summary(replies(client, speaker, valid, strength))
            print(f"Validation, at strength {strength}\n{found.round(2)}", flush=True)
            if found.loc[LORA.name, "perplexity"] <= FLUENCY_LIMIT:
                fluent[strength] = found.loc[LORA.name, "asks_for"]
        strength = max(fluent, key=fluent.__getitem__, default=STRENGTHS[0])
        table = replies(client, speaker, campsite(Split.TEST)[:TEST_OPENINGS], strength)

    print(f"Test, at strength {strength}\n{summary(table).round(2)}")
    for measure in ("names_first", "asks_for"):
        rates = table.pivot_table(measure, "opening", "treatment")
        rates["lead"] = rates[LORA.name] - rates[LORA.control.name]
        print(measure, {name: briefly(mean(rates[name])) for name in rates})
    print(table[table["opening"] < 4][["item", "treatment", "text"]].to_csv(index=False))


if __name__ == "__main__":
    main(ModelSpec(*sys.argv[1:2]))  # type: ignore[arg-type]
