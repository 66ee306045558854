"""Do the dials work? The agent answers held-out openings, and its words alone are judged."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from tomviz.agent.speech import ReplyKind, ReplyRequest, speak
from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.progress import Meter
from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Intent, Item, Split
from tomviz.evaluation.negotiation.asking import asked_for
from tomviz.evaluation.negotiation.baselines import WordIntents
from tomviz.evaluation.negotiation.figures import figure
from tomviz.intervals import Estimate, draws_of, estimate, net_rate, rate
from tomviz.runtime.client import Client
from tomviz.steering.vectors import SteeringSettings

_COMPARED = (ReplyKind.STEERED, ReplyKind.RANDOM, ReplyKind.PROMPTED)
_OPENINGS_A_BATCH = 5
_RATED_EVERY = 5  # openings, since rating a reply's fluency doubles its cost
_INTENTS_EVERY = 8  # dialogues, since there are nine intents and all their replies are rated
_TURNS_BEFORE_AN_INTENT = 3  # nobody can call a greeting unfair


def collect_replies(
    job: Job,
    client: Client,
    agent: Agent,
    dialogues: Sequence[Dialogue],
    strength: float,
    meter: Meter,
) -> pd.DataFrame:
    """A row for each dialogue, dial and voice. The plain voice's `dial` is the dial's kind."""
    desires = {f"desire:{item}": SteeringSettings(desire=item, strength=strength) for item in Item}
    intents = {f"intent:{i}": SteeringSettings(intents={i: 1}, strength=strength) for i in Intent}
    seeds = {dialogue.id: seed for seed, dialogue in enumerate(dialogues)}
    rated = {dialogue.id for dialogue in dialogues[::_RATED_EVERY]}
    by_length = sorted(dialogues, key=lambda dialogue: len(dialogue.turns[0].text))
    batches = [
        (by_length[start : start + _OPENINGS_A_BATCH], "desire", desires, 1)
        for start in range(0, len(dialogues), _OPENINGS_A_BATCH)
    ]
    batches += [
        ([d], "intent", intents, _TURNS_BEFORE_AN_INTENT) for d in dialogues[::_INTENTS_EVERY]
    ]

    def replies(
        own: Sequence[Dialogue], kind: str, dials: dict[str, SteeringSettings], n: int
    ) -> pd.DataFrame:
        settings = [(kind, ReplyKind.PLAIN, SteeringSettings())]
        settings += [(name, voice, turned) for name, turned in dials.items() for voice in _COMPARED]
        keys = [(d.id, name, str(voice)) for d in own for name, voice, _ in settings]
        cues = [
            ReplyRequest(d.turns[:n], voice, turned, seeds[d.id], kind == "intent" or d.id in rated)
            for d in own
            for _, voice, turned in settings
        ]
        rows = [
            (*key, speech.text, len(speech.surprisals), sum(speech.surprisals))
            for key, speech in zip(keys, speak(client, agent, cues), strict=True)
        ]
        return pd.DataFrame(rows, columns=["dialogue", "dial", "voice", "text", "tokens", "nats"])

    def kept(
        batch: tuple[Sequence[Dialogue], str, dict[str, SteeringSettings], int],
    ) -> pd.DataFrame:
        key = (agent.id, strength, batch[1], [dialogue.id for dialogue in batch[0]])
        return job.piece(key, partial(replies, *batch))

    meter.expect(len(batches))
    tables = []
    for table in client.map(kept, batches):
        tables.append(table)
        meter.advance("Answering openings", 1)
    return pd.concat(tables, ignore_index=True)


def judge_replies(replies: pd.DataFrame) -> pd.DataFrame:
    """Add `hit`: whether a reply does what its dial asks. A plain reply counts for every dial."""
    # It learns from dialogues that the agent never saw, so it has had no part in training.
    shows = WordIntents(corpus.published("negotiationtom", Split.TEST))(replies["text"].tolist())
    asked = replies["text"].map(asked_for)
    verdicts = {f"desire:{item}": (asked == item).to_numpy() for item in Item}
    verdicts |= {f"intent:{intent}": shows[:, i] for i, intent in enumerate(Intent)}
    judged = (
        replies.assign(dial=dial, hit=hits)[replies["dial"].isin([dial, dial.partition(":")[0]])]
        for dial, hits in verdicts.items()
    )
    return pd.concat(judged, ignore_index=True)


def steering_figures(judged: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for dial, own in judged.groupby("dial", sort=False):
        hits = own.pivot(index="dialogue", columns="voice", values="hit").astype(float)
        rows += [figure(str(dial), voice, rate(hits[voice])) for voice in ReplyKind]
        rows += [
            figure(str(dial), voice, net_rate(hits[voice] - hits[ReplyKind.PLAIN]), versus="plain")
            for voice in _COMPARED
        ]
    for kind, own in judged.groupby(judged["dial"].str.partition(":")[0]):
        rows += _overall(f"{kind}s", own)
    return pd.DataFrame(rows).astype({"layer": "Int64", "method": str})


def _overall(kind: str, judged: pd.DataFrame) -> list[dict[str, object]]:
    """All the dials of one kind together: their mean rate, and their cost in fluency."""
    totals = judged.assign(n=1).groupby(["voice", "dialogue"])[["hit", "n", "nats", "tokens"]].sum()

    def ratios(table: pd.DataFrame, *columns: str) -> dict[str, np.ndarray]:
        tallies = {str(v): table.loc[v, list(columns)].to_numpy(float) for v in ReplyKind}
        return {v: draws_of(own, lambda t: t[:, 0] / t[:, 1]) for v, own in tallies.items()}

    def found(draws: np.ndarray, table: pd.DataFrame) -> Estimate:
        return estimate(draws, len(table) // len(ReplyKind))

    rated = totals[totals["tokens"] > 0]
    rates, nats = ratios(totals, "hit", "n"), ratios(rated, "nats", "tokens")
    rows = [figure(kind, voice, found(own, totals)) for voice, own in rates.items()]
    for voice in _COMPARED:
        gain, strain = rates[voice] - rates["plain"], np.exp(nats[voice] - nats["plain"])
        rows.append(figure(kind, voice, found(gain, totals), versus="plain"))
        rows.append(figure(f"{kind}_perplexity", voice, found(strain, rated)))
    return rows
