"""Reading which items each speaker wants, in two steps.

Two ridge probes weigh each turn: one at every item that it names, and one on the whole turn, which
hears needs that name nothing. A conditional logit then ranks the items by the evidence so far. It
learns from the probes' held-out scores, so its probabilities are calibrated.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy  # which imports its optimisers only when they are used
from pydantic import PlainSerializer, PlainValidator
from scipy.special import softmax

from tomviz.core.probe import Probe
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.features import Layers, fit_layers
from tomviz.negotiation.probes.result import DesireProbe
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import StoredScenario
from tomviz.negotiation.scenarios.scenario import Mention, Order, Ranking, quantity_before

_SHARPNESS = 12.0  # turns the scores of a turn that names nothing into its likely topic
_FADING = 0.75  # a turn's weight beside the one before: people state their needs early


_Chances = Annotated[
    np.ndarray,
    PlainValidator(lambda values: np.array(values, dtype=float)),
    PlainSerializer(np.ndarray.tolist),
]


@dataclass(frozen=True)
class Desire:
    """One speaker's desire as read at one turn, which is also the other speaker's belief.

    orders: the chance that each of the scenario's orders is their private one.
    rankings: the chance that each of its rankings is what they have revealed.
    """

    orders: _Chances
    rankings: _Chances
    scenario: StoredScenario = DEFAULT_SCENARIO

    @property
    def order(self) -> Order:
        return self.scenario.orders[self.orders.argmax()]

    @property
    def revealed(self) -> Ranking:
        return self.scenario.rankings[self.rankings.argmax()]

    def chances(self, place: int) -> dict[str | None, float]:
        """Of each item being revealed in that place, and under None, of none being yet."""
        there = [ranking[place] for ranking in self.scenario.rankings]
        return {
            item: float(self.rankings[[one == item for one in there]].sum())
            for item in (*self.scenario.items, None)
        }


def fit_desires(dialogues: Sequence[Dialogue], features: Sequence[Layers]) -> DesireProbe:
    """Hints and other dialogues without private priorities count by what they reveal."""
    ranks = np.concatenate([_mention_targets(dialogue) for dialogue in dialogues])
    named, mention_scores = fit_layers(dialogues, map(_at_mentions, dialogues, features), ranks)
    whole, turn_scores = _fit_turn_probe(dialogues, features)
    evidence = list(map(gather_evidence, dialogues, mention_scores, turn_scores))
    return DesireProbe(named, whole, *fit_rankers(dialogues, evidence))


def read_desires(
    probe: DesireProbe, dialogue: Dialogue, features: Layers
) -> tuple[np.ndarray, np.ndarray]:
    """After each turn, for each speaker: the chances of the orders, and of what is revealed."""
    at_mentions = probe.mentions(np.hstack(_at_mentions(dialogue, features)))
    at_turns = probe.turns(np.hstack([f.turns for f in features]))
    return rank(probe.order, probe.revealed, gather_evidence(dialogue, at_mentions, at_turns))


def rank(order: Probe, revealed: Probe, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return choose(order, evidence), choose(revealed, _said(evidence))


def gather_evidence(
    dialogue: Dialogue, at_mentions: np.ndarray, at_turns: np.ndarray
) -> np.ndarray:
    """[turns, speakers, items, features]: what a speaker has said so far, then what they heard."""
    n, items = len(dialogue.turns), dialogue.scenario.items
    named, scores = np.zeros((n, len(items), 1)), np.zeros((n, len(items), at_mentions.shape[1]))
    for mention, score in zip(dialogue.mentions, at_mentions, strict=True):
        named[mention.turn, items.index(mention.what)] += 1
        scores[mention.turn, items.index(mention.what)] += score
    is_named = np.minimum(named, 1)
    scores = (scores - 1 / len(items) * named) / np.sqrt(np.maximum(named, 1))
    topic = is_named / np.maximum(is_named.sum(1, keepdims=True), 1)
    silent = 1 - is_named.max(1, keepdims=True)
    # "Yes, badly" is about whatever the turn before named.
    answered = np.vstack([np.zeros_like(topic[:1]), topic[:-1]]) * silent
    implied, reveals = at_turns[:, :-2].reshape(n, -1, 2), at_turns[:, None, -2:]
    hinted = softmax(_SHARPNESS * implied.sum(-1, keepdims=True), axis=1)
    hinted *= silent - answered.sum(1, keepdims=True)
    about = (reveals * subject for subject in (topic, answered, hinted))
    said = np.dstack([is_named, scores, implied, *about])
    speaks = np.eye(2)[[turn.speaker for turn in dialogue.turns]][:, :, None, None]
    own = _so_far(speaks * said[:, None], speaks * is_named[:, None])
    return np.concatenate([own, own[:, ::-1]], axis=-1)


def fit_rankers(
    dialogues: Sequence[Dialogue], evidence: Sequence[np.ndarray]
) -> tuple[Probe, Probe]:
    """The rankers of private orders, and of what is revealed."""
    scenario, orders, revealed = dialogues[0].scenario, [], []
    for dialogue, so_far in zip(dialogues, evidence, strict=True):
        for turn, speaker, ranking in _revelations(dialogue):
            exactly = np.arange(len(scenario.rankings)) == index_of(ranking, scenario.rankings)
            revealed.append((_said(so_far[turn, speaker]), exactly, 1.0))
            if not dialogue.priorities:
                orders.append((so_far[turn, speaker], agreeing(ranking, scenario.orders), 1.0))
        for speaker, order in enumerate(dialogue.priorities or ()):
            # Every turn is an example, but together they count for no more than the last one.
            weights = np.append(np.full(len(so_far) - 1, 1 / len(so_far)), 1.0)
            right = agreeing(order, scenario.orders)
            orders += [(row, right, w) for row, w in zip(so_far[:, speaker], weights, strict=True)]
    return (
        fit_choice(scenario.items, scenario.orders, orders, penalty=30),
        fit_choice(scenario.items, scenario.rankings, revealed, penalty=3),
    )


def _at_mentions(dialogue: Dialogue, features: Layers) -> list[np.ndarray]:
    """Each layer's features of each mention, and those features times the number of units.

    "I take 3" and "you take 0" mean the same, which is a product that no linear probe can form.
    """
    turns = [mention.turn for mention in dialogue.mentions]
    over_half = np.array([_over_half(dialogue, m) for m in dialogue.mentions], np.float32)[:, None]
    return [
        np.hstack([f.mentions, over_half * (f.mentions[:, : f.means.shape[1]] - f.means[turns])])
        for f in features
    ]


def _over_half(dialogue: Dialogue, mention: Mention) -> float:
    """How many more units than half are meant, or 0 if no number is."""
    scenario, text = dialogue.scenario, dialogue.turns[mention.turn].text[: mention.end]
    count = quantity_before(text, mention.what, scenario)
    return 0 if count is None else count - scenario.issue(mention.what).units / 2


def _said(evidence: np.ndarray) -> np.ndarray:
    """Only a speaker's own words can reveal their desire."""
    return evidence[..., : evidence.shape[-1] // 2]


def _so_far(said: np.ndarray, named: np.ndarray) -> np.ndarray:
    """Sums and extremes up to each turn, of [turns, speakers, items, features]."""
    fading = _FADING ** np.arange(len(said))[:, None, None, None]
    first = named * (named.cumsum(0) == 1)
    total = said.cumsum(0) / np.sqrt(np.maximum(named.cumsum(0), 1))
    highest = np.maximum.accumulate(np.maximum(said, 0))
    return np.concatenate([total, (said * fading).cumsum(0), (said * first).cumsum(0), highest], -1)


def _fit_turn_probe(
    dialogues: Sequence[Dialogue], features: Sequence[Layers]
) -> tuple[Probe, list[np.ndarray]]:
    """The probe of what a turn newly reveals, and each dialogue's held-out scores."""
    labelled = [dialogue for dialogue in dialogues if dialogue.rounds]
    turns = ([f.turns for f in own] for d, own in zip(dialogues, features, strict=True) if d.rounds)
    probe, scores = fit_layers(labelled, turns, np.vstack(list(map(_turn_targets, labelled))))
    held_out = iter(scores)
    return probe, [
        next(held_out) if dialogue.rounds else probe(np.hstack([f.turns for f in own]))
        for dialogue, own in zip(dialogues, features, strict=True)
    ]


def _mention_targets(dialogue: Dialogue) -> np.ndarray:
    """[mentions, 4]: whether the item is top, and last, for the speaker and for the listener."""
    scenario, items = dialogue.scenario, dialogue.scenario.items
    known = dialogue.priorities or [r or scenario.unrevealed for r in dialogue.rounds[-1].desires]
    places = np.array([[[item == o[0], item == o[-1]] for item in items] for o in scenario.orders])
    chances = [places[agreeing(ranking, scenario.orders)].mean(0) for ranking in known]
    rows = [
        [chances[side][items.index(mention.what)] for side in (speaker, 1 - speaker)]
        for mention in dialogue.mentions
        for speaker in [dialogue.turns[mention.turn].speaker]
    ]
    return np.array(rows).reshape(-1, 4)


def _turn_targets(dialogue: Dialogue) -> np.ndarray:
    """For each turn: whether it reveals each item as top or last, then whether it does any."""
    items, before = dialogue.scenario.items, [dialogue.scenario.unrevealed] * 2
    targets = np.zeros((len(dialogue.turns), len(items), 2))
    for turn, speaker, ranking in _revelations(dialogue):
        own = [i for i, said in enumerate(dialogue.turns[: turn + 1]) if said.speaker == speaker]
        for end in (0, -1):
            if own and (now := ranking[end]) and now != before[speaker][end]:
                targets[own[-1], items.index(now), end] = 1
        before[speaker] = ranking
    return np.hstack([targets.reshape(len(targets), -1), targets.max(1)])


def _revelations(dialogue: Dialogue) -> Iterator[tuple[int, int, Ranking]]:
    for labelled in dialogue.rounds:
        for speaker, ranking in enumerate(labelled.desires):
            if ranking:
                yield labelled.turns - 1, speaker, ranking


def agreeing(known: Ranking, among: Sequence[Ranking]) -> np.ndarray:
    """Which of `among` have every place that `known` fills."""
    return np.array([all(k in (None, a) for k, a in zip(known, r, strict=True)) for r in among])


def index_of(ranking: Ranking, among: Sequence[Ranking]) -> int:
    """Its place among a scenario's rankings. All places but one give the last away."""
    return among.index(ranking) if ranking in among else int(agreeing(ranking, among).argmax())


def fit_choice(
    items: Sequence[str],
    among: Sequence[Ranking],
    examples: Iterable[tuple[np.ndarray, np.ndarray, float]],
    penalty: float,
) -> Probe:
    """From evidence to a logit for each ranking, by a conditional logit that treats items alike.

    An example is its evidence, [items, features], the rankings that its label allows, and a weight.
    """
    evidence, right, weights = (np.array(column) for column in zip(*examples, strict=True))
    roles = _roles(items, among)
    scale = np.append(evidence.std((0, 1)) + 1e-6, 1.0)
    with_bias = np.pad(evidence, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    x = (with_bias / scale).reshape(len(right), -1)

    def spread(shared: np.ndarray) -> np.ndarray:
        return np.einsum("fr,cir->ifc", shared.reshape(len(scale), -1), roles)

    def loss(shared: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(x @ spread(shared).reshape(x.shape[1], -1), 1)
        on_right = (chances * right).sum(1, keepdims=True) + 1e-300
        surprise = -np.log(on_right[:, 0])
        pull = (chances - chances * right / on_right) * weights[:, None]
        slope = np.einsum("ifc,cir->fr", (x.T @ pull).reshape(len(items), len(scale), -1), roles)
        return weights @ surprise + penalty * shared @ shared, slope.ravel() + 2 * penalty * shared

    start = np.zeros(len(scale) * roles.shape[-1])
    found = scipy.optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5}
    ).x
    full = spread(found) / scale[:, None]
    return Probe(full[:, :-1].reshape(-1, len(among)), full[:, -1].sum(0))


def choose(choice: Probe, evidence: np.ndarray) -> np.ndarray:
    """Probabilities, [..., rankings], from evidence, [..., items, features]."""
    return softmax(choice(evidence.reshape(*evidence.shape[:-2], -1)), -1)


def _roles(items: Sequence[str], among: Sequence[Ranking]) -> np.ndarray:
    """[rankings, items, roles]. A role is an item's place, among the places that are filled."""
    named = [
        [(tuple(map(bool, r)), r.index(item) if item in r else None) for item in items]
        for r in among
    ]
    roles = list(dict.fromkeys(role for row in named for role in row))
    return np.array([[[own == role for role in roles] for own in row] for row in named], float)


def in_words(ranking: Ranking) -> str:
    return " > ".join(item or "?" for item in ranking) if any(ranking) else "not revealed yet"
