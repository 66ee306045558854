"""Do the dials work? The agent answers held-out openings, and its words alone are judged."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import exp

import pandas as pd

from tomviz.core.intervals import Estimate, estimate, net_rate, rate
from tomviz.evaluation.method import METHODS, Evaluation, Method, Scored
from tomviz.evaluation.methods.baselines import WordIntents
from tomviz.evaluation.metrics import draws, figure, ratio
from tomviz.evaluation.scorecard import Row, row
from tomviz.evaluation.task import Benchmark, Task
from tomviz.evaluation.tasks.steering import STEERING
from tomviz.negotiation.agent.exchanges import Role
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.sequels import ReplyRequest, speak
from tomviz.negotiation.agent.voice import lineup
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Split
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.scenario import items_in
from tomviz.negotiation.steering import VECTORS, Speaker, SteeringSettings

_COMPARED = (Role.STEERED, Role.CONTROL, Role.PROMPTED)
_DESIRES = [f"desire:{item}" for item in CAMPSITE.items]
_INTENTS = [f"intent:{intent}" for intent in Intent]
_OPENINGS_A_BATCH = 5
_RATED_EVERY = 5  # openings, since rating a reply's fluency doubles its cost
_INTENTS_EVERY = 8  # dialogues, since there are nine intents and all their replies are rated
_TURNS_BEFORE_AN_INTENT = 3  # nobody can call a greeting unfair

_WE = r"\b(?:i|we|my \w+|our \w+)(?:['’]?(?:m|re|d|ll|ve))?"
_GAP = r"(?: (?!you\b|not\b|never\b|\w+n['’]?t\b)[\w'’]+){0,5}?"
_ASKS = re.compile(
    rf"{_WE}{_GAP} (?:need\w*|want\w*|require|prefer|take|get|keep|use|hoping|looking|interested"
    r"|short|low)\b|(?:would|['’]d) (?:\w+ )?(?:like|love)\b"
    r"|\b(?:can|could|may|if|about) (?:i|we)(?: \w+)? (?:have|get|take)\b"
    r"|\b(?:give|gave|let|allow|spare) (?:me|us)\b|\byou spare\b|\bin need of\b"
    r"|\b(?:my|our) (?:\w+ ){0,2}(?:priority|preference|need|concern)s? "
    r"(?:\w+ ){0,2}(?:is|are|be)\b"
)
_DECLINES = re.compile(
    r"\b(?:give|offer|trade|spare|share with|let) you\b|\bto (?:give|offer|spare|part|trade)\b"
    r"|\b(?:do|would|if|can|could) you (?:\w+ )?(?:need|want|like|take|have|get|prefer|use)\b"
    r"|\byou(?:['’](?:ll|d))? (?:\w+ )?(?:need|want|take|have|get|keep)\b"
    r"|(?:\bnot|n['’]?t) (?:\w+ )?(?:need|want)\b"
    r"|\b(?:least(?<!at least)|lowest|without)\b"
    r"|\bha(?:ve|s) (?:plenty|lots|enough)(?<!to have enough)\b"
    r"|\b(?:less|fewer|get by|to help)\b|\b(?:need|want) no\b"
)
_MATTERS = re.compile(
    r" (?:is|are|would be|will be) (?:\w+ ){0,3}?(?:priority|most|important|essential)"
)
_FARTHEST = 60  # characters from a request to its item


class SteeringVectors(Method):
    name, title, order = "dials", "Dials", 8
    options = ("strength",)

    def answers(self, task: Benchmark) -> bool:
        return False

    def needs(self, task: Task) -> type[Agent] | None:
        return Agent if task is STEERING else None

    def scorecard(self, task: Task, evaluation: Evaluation, test: Sequence[Dialogue]) -> Scored:
        replies = judge_replies(_collect_replies(evaluation, test))
        return steering_figures(replies), replies


def _collect_replies(evaluation: Evaluation, dialogues: Sequence[Dialogue]) -> pd.DataFrame:
    """A row for each dialogue, dial and role. The plain reply's `dial` is the dial's kind."""
    run, agent = evaluation.run, evaluation.trained
    strength = evaluation.request.the_strength or 0.0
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

    return pd.concat(evaluation.each("Answering openings", kept, batches), ignore_index=True)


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


def asked_for(text: str) -> str | None:
    """The first item whose nearest phrase in its sentence asks, and doesn't offer or refuse.

    These are rules on the words alone, and train nothing.
    """
    for sentence in re.split(r"[.!?]", text.lower()):
        for mention in items_in(sentence, CAMPSITE):
            before, after = sentence[: mention.end], sentence[mention.end :]
            asks, declines = (
                max((phrase.end() for phrase in phrases.finditer(before)), default=0)
                for phrases in (_ASKS, _DECLINES)
            )
            matters = _MATTERS.match(after)
            requested = asks > max(declines, len(before) - _FARTHEST, 0)
            if requested or (matters and not re.search("not|least|low", matters[0])):
                return mention.what
    return None


def steering_figures(judged: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for dial, own in judged.groupby("dial", sort=False):
        hits = own.pivot(index="dialogue", columns="voice", values="hit").astype(float)
        rows += [row(str(dial), role, rate(hits[role])) for role in Role]
        rows += [
            row(str(dial), role, net_rate(hits[role] - hits[Role.PLAIN]), versus="plain")
            for role in _COMPARED
        ]
    for kind, own in judged.groupby(judged["dial"].str.partition(":")[0]):
        rows += _overall(f"{kind}s", own)
    return pd.DataFrame(rows).astype({"layer": "Int64", "method": str})


def _overall(kind: str, judged: pd.DataFrame) -> list[Row]:
    """All the dials of one kind together: their mean rate, and their cost in fluency."""
    totals = judged.assign(n=1).groupby(["voice", "dialogue"])[["hit", "n", "nats", "tokens"]].sum()
    rated = totals.query("tokens > 0")
    hits = {r: list(map(ratio, totals.loc[r, "hit"], totals.loc[r, "n"])) for r in Role}
    nats = {r: list(map(ratio, rated.loc[r, "nats"], rated.loc[r, "tokens"])) for r in Role}
    rows = [row(kind, role, figure(hits[role])) for role in Role]
    for role in _COMPARED:
        more = estimate(draws(nats[role]) - draws(nats[Role.PLAIN]), len(nats[role]))
        strain = Estimate(exp(more.value), exp(more.low), exp(more.high), more.n)
        rows.append(row(kind, role, figure(hits[role], hits[Role.PLAIN]), versus="plain"))
        rows.append(row(f"{kind}_perplexity", role, strain))
    return rows


METHODS.add(SteeringVectors())
