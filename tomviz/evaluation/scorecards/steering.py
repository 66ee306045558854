"""Do the dials work? The agent answers held-out openings, and its words alone are judged."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from tomviz.agent.speech import ReplyRequest, Role, lineup, speak
from tomviz.artifacts.kinds.agent import Agent
from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Intent, Split
from tomviz.evaluation.scorecards.asking import asked_for
from tomviz.evaluation.scorecards.baselines import WordIntents
from tomviz.evaluation.scorecards.figures import figure
from tomviz.intervals import Estimate, draws_of, estimate, net_rate, rate
from tomviz.runtime.jobs import Run
from tomviz.scenarios.campsite import CAMPSITE
from tomviz.steering.method import Speaker
from tomviz.steering.settings import SteeringSettings
from tomviz.steering.vectors import VECTORS

_COMPARED = (Role.STEERED, Role.CONTROL, Role.PROMPTED)
_DESIRES = [f"desire:{item}" for item in CAMPSITE.items]
_INTENTS = [f"intent:{intent}" for intent in Intent]
_OPENINGS_A_BATCH = 5
_RATED_EVERY = 5  # openings, since rating a reply's fluency doubles its cost
_INTENTS_EVERY = 8  # dialogues, since there are nine intents and all their replies are rated
_TURNS_BEFORE_AN_INTENT = 3  # nobody can call a greeting unfair


def collect_replies(
    run: Run, agent: Agent, dialogues: Sequence[Dialogue], strength: float
) -> pd.DataFrame:
    """A row for each dialogue, dial and role. The plain reply's `dial` is the dial's kind."""
    dials, how = defaultdict[str, dict[str, SteeringSettings]](dict), lineup(VECTORS)
    for label in _DESIRES + _INTENTS:
        dials[label.partition(":")[0]][label] = SteeringSettings.of(label, strength)
    seeds = {dialogue.id: seed for seed, dialogue in enumerate(dialogues)}
    rated = {dialogue.id for dialogue in dialogues[::_RATED_EVERY]}
    by_length = sorted(dialogues, key=lambda dialogue: len(dialogue.turns[0].text))
    batches = [
        (by_length[start : start + _OPENINGS_A_BATCH], "desire", 1)
        for start in range(0, len(dialogues), _OPENINGS_A_BATCH)
    ]
    batches += [([d], "intent", _TURNS_BEFORE_AN_INTENT) for d in dialogues[::_INTENTS_EVERY]]

    def replies(own: Sequence[Dialogue], kind: str, n: int) -> pd.DataFrame:
        settings = [(kind, Role.PLAIN, SteeringSettings())]
        settings += [(name, r, turned) for name, turned in dials[kind].items() for r in _COMPARED]
        keys = [(d.id, name, str(role)) for d in own for name, role, _ in settings]
        requests = [
            ReplyRequest(
                d.turns[:n], how[r], turned, seeds[d.id], kind == "intent" or d.id in rated
            )
            for d in own
            for _, r, turned in settings
        ]
        rows = [
            (*key, speech.text, len(speech.surprisals), sum(speech.surprisals))
            for key, speech in zip(keys, speak(run.client, Speaker(agent), requests), strict=True)
        ]
        return pd.DataFrame(rows, columns=["dialogue", "dial", "voice", "text", "tokens", "nats"])

    def kept(batch: tuple[Sequence[Dialogue], str, int]) -> pd.DataFrame:
        key = (agent.id, strength, batch[1], [dialogue.id for dialogue in batch[0]])
        return run.job.piece(key, partial(replies, *batch))

    run.meter.expect(len(batches))
    tables = []
    for table in run.client.map(kept, batches):
        tables.append(table)
        run.meter.advance("Answering openings", 1)
    return pd.concat(tables, ignore_index=True)


def judge_replies(replies: pd.DataFrame) -> pd.DataFrame:
    """Add `hit`: whether a reply does what its dial asks. A plain reply counts for every dial."""
    # It learns from dialogues that the agent never saw, so it has had no part in training.
    shows = WordIntents(corpus.published("negotiationtom", Split.TEST))(replies["text"].tolist())
    asked = replies["text"].map(lambda text: f"desire:{asked_for(text)}")
    verdicts = {label: (asked == label).to_numpy() for label in _DESIRES}
    verdicts |= dict(zip(_INTENTS, shows.T, strict=True))
    judged = (
        replies.assign(dial=dial, hit=hits)[replies["dial"].isin([dial, dial.partition(":")[0]])]
        for dial, hits in verdicts.items()
    )
    return pd.concat(judged, ignore_index=True)


def steering_figures(judged: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for dial, own in judged.groupby("dial", sort=False):
        hits = own.pivot(index="dialogue", columns="voice", values="hit").astype(float)
        rows += [figure(str(dial), role, rate(hits[role])) for role in Role]
        rows += [
            figure(str(dial), role, net_rate(hits[role] - hits[Role.PLAIN]), versus="plain")
            for role in _COMPARED
        ]
    for kind, own in judged.groupby(judged["dial"].str.partition(":")[0]):
        rows += _overall(f"{kind}s", own)
    return pd.DataFrame(rows).astype({"layer": "Int64", "method": str})


def _overall(kind: str, judged: pd.DataFrame) -> list[dict[str, object]]:
    """All the dials of one kind together: their mean rate, and their cost in fluency."""
    totals = judged.assign(n=1).groupby(["voice", "dialogue"])[["hit", "n", "nats", "tokens"]].sum()

    def ratios(table: pd.DataFrame, *columns: str) -> dict[str, np.ndarray]:
        tallies = {str(v): table.loc[v, list(columns)].to_numpy(float) for v in Role}
        return {v: draws_of(own, lambda t: t[:, 0] / t[:, 1]) for v, own in tallies.items()}

    def found(draws: np.ndarray, table: pd.DataFrame) -> Estimate:
        return estimate(draws, len(table) // len(Role))

    rated = totals[totals["tokens"] > 0]
    rates, nats = ratios(totals, "hit", "n"), ratios(rated, "nats", "tokens")
    rows = [figure(kind, role, found(own, totals)) for role, own in rates.items()]
    for role in _COMPARED:
        gain, strain = rates[role] - rates["plain"], np.exp(nats[role] - nats["plain"])
        rows.append(figure(kind, role, found(gain, totals), versus="plain"))
        rows.append(figure(f"{kind}_perplexity", role, found(strain, rated)))
    return rows
