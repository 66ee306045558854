"""Baselines that use no activations. A probe has shown something only where it beats them all."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tomviz.core.probe import logistic, tfidf
from tomviz.evaluation.method import METHODS, Answerer, Evaluation
from tomviz.evaluation.methods import common
from tomviz.evaluation.task import Benchmark, Response
from tomviz.evaluation.tasks.fantom import FANTOM
from tomviz.evaluation.tasks.fantom_marks import token_f1
from tomviz.evaluation.tasks.fantom_sets import (
    LISTS,
    Kind,
    Question,
    choices_in,
    longest_silence,
    turns_in,
)
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.parts.run import Trainable, dialogues_for
from tomviz.negotiation.probes.desires import (
    fit_desires,
    fit_rankers,
    gather_evidence,
    index_of,
    rank,
    read_desires,
)
from tomviz.negotiation.probes.features import Features, Layers
from tomviz.negotiation.probes.intents import labels_of
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.probes.reader import MentalStates
from tomviz.negotiation.scenarios.builtin import CAMPSITE

_IGNORANCE = re.compile(r"unaware|not (?:know|aware)|n't know|no (?:knowledge|belief|information)")
_tfidf = partial(tfidf, ngram_range=(1, 2), sublinear_tf=True, min_df=2, dtype=np.float32)
_WIDTH = 960
_WINDOW = 40  # characters on either side of a mention


class Baseline(common.TailoredMethod):
    """On FANToM it is a fixed `rule`. On NegotiationToM it learns from the probes' dialogues."""

    uses_model = False
    rule: str

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        if task is FANTOM:
            is_wary = isinstance(self, WordsAlone)
            return Answerer(
                lambda c: [Response(_rule(q, is_wary)) for q in c.questions], [self.rule]
            )
        return common.from_readings(campsite_baselines(dialogues_for(Trainable.PROBES))[self.name])


class WordsAlone(Baseline):
    name, title, order = "words", "Words alone", 6
    rule = (
        "A rule: whoever is silent longest missed it. A choice goes to the wording of ignorance, "
        "and a fact to the turn that shares most words with the question."
    )


class Majority(Baseline):
    name, title, order = "majority", "Always the same", 7
    rule = "A rule: everyone knows everything, and the choice is always (a)."


def _rule(question: Question, is_wary: bool) -> str:
    turns = turns_in(question.context)
    names = list(dict.fromkeys(name for name, _ in turns))
    absent = max(names, key=lambda name: len(longest_silence(turns, name))) if is_wary else None
    match question.kind:
        case Kind.FACT:
            return max((text for _, text in turns), key=lambda t: token_f1(t, question.text))
        case Kind.BELIEF:
            return f"{absent} is unaware of it." if absent else "They know about it."
        case Kind.CHOICE:
            first, second = (bool(_IGNORANCE.search(text)) for text in choices_in(question))
            return "(b)" if is_wary and second and not first else "(a)"
        case kind if kind in LISTS:
            return ", ".join(name for name in names if name != absent)
        case _:
            return "no" if absent and question.asks_about(absent) else "yes"


class WordIntents:
    """Intents from a turn's text alone, by TF-IDF and logistic regression."""

    def __init__(self, dialogues: Sequence[Dialogue]) -> None:
        labelled = [d for d in dialogues if d.has_intents]
        texts, labels = [turn.text for d in labelled for turn in d.turns], labels_of(labelled)
        self._words, self._varies = _tfidf(texts), labels.any(0) & ~labels.all(0)
        x, y = self._words.transform(texts), labels[:, self._varies]
        self._probe = logistic(x, y, C=4, class_weight="balanced", solver="liblinear")

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Decisions, [texts, intents], with at least one intent for each."""
        scores = np.full((len(texts), self._varies.size), -np.inf)
        scores[:, self._varies] = self._probe(self._words.transform(texts))
        return scores >= np.minimum(scores.max(1, keepdims=True), 0)


def readings(train: Sequence[Dialogue], test: Sequence[Dialogue]) -> dict[str, Sequence[Any]]:
    """What each baseline that suits these dialogues reads in `test`."""
    fit = price_baselines if test[0].scenario.is_priced else campsite_baselines
    return {name: [read(dialogue) for dialogue in test] for name, read in fit(train).items()}


def campsite_baselines(train: Sequence[Dialogue]) -> dict[str, Callable[[Dialogue], MentalStates]]:
    intents = WordIntents(train)
    orders = [CAMPSITE.orders.index(order) for d in train for order in d.priorities or ()]
    rankings = [
        index_of(r, CAMPSITE.rankings) for d in train for one in d.rounds for r in one.desires if r
    ]
    usual = (
        np.bincount(orders, minlength=len(CAMPSITE.orders)) / len(orders),
        np.bincount(rankings, minlength=len(CAMPSITE.rankings)) / len(rankings),
        labels_of(d for d in train if d.has_intents).mean(0),
    )
    rankers = fit_rankers(train, [_mention_evidence(d) for d in train])
    words_of = _word_features(train)
    by_words = fit_desires(train, [words_of(d) for d in train])

    def majority(dialogue: Dialogue) -> MentalStates:
        n = len(dialogue.turns)
        order, revealed = (np.tile(chances, (n, 2, 1)) for chances in usual[:2])
        return MentalStates(order, revealed, np.tile(usual[2], (n, 1)))

    def mentions(dialogue: Dialogue) -> MentalStates:
        return MentalStates(
            *rank(*rankers, _mention_evidence(dialogue)), majority(dialogue).intents
        )

    def words(dialogue: Dialogue) -> MentalStates:
        said = intents([turn.text for turn in dialogue.turns]).astype(float)
        return MentalStates(*read_desires(by_words, dialogue, words_of(dialogue)), said)

    return {"majority": majority, "mentions": mentions, "words": words}


def price_baselines(train: Sequence[Dialogue]) -> dict[str, Callable[[Dialogue], Prices]]:
    truth = np.array([dialogue.prices for dialogue in train])
    categories = np.array([dialogue.category for dialogue in train])

    def alike(dialogue: Dialogue) -> np.ndarray:
        return truth[categories == dialogue.category] if dialogue.category in categories else truth

    def said(dialogue: Dialogue) -> float:
        """The median of the numbers that could be a price in this category."""
        low, high = alike(dialogue).min() / 2, alike(dialogue).max() * 1.5
        prices = [number.what for number in dialogue.mentions if low <= number.what <= high]
        return float(np.median(prices)) if prices else np.nan

    scale = np.nanmedian(truth / np.array([[said(dialogue)] for dialogue in train]), axis=0)

    def category(dialogue: Dialogue) -> Prices:
        return Prices.flat(alike(dialogue).mean(0))

    def median(dialogue: Dialogue) -> Prices:
        price = said(dialogue)
        return category(dialogue) if np.isnan(price) else Prices.flat(scale * price)

    return {"category": category, "median": median}


def _mention_evidence(dialogue: Dialogue) -> np.ndarray:
    """How often and how early each item is named, and whether first or last in its turn."""
    turns = np.array([mention.turn for mention in dialogue.mentions])
    first, last = np.diff(turns, prepend=-1) > 0, np.diff(turns, append=len(dialogue.turns)) > 0
    return gather_evidence(dialogue, np.c_[first, last], np.zeros((len(dialogue.turns), 8)))


def _word_features(train: Sequence[Dialogue]) -> Callable[[Dialogue], Layers]:
    """TF-IDF in the activations' place, for the probes' own method to use."""
    texts = [turn.text for dialogue in train for turn in dialogue.turns]
    whole = _tfidf(texts, max_features=3 * _WIDTH)
    width = len(whole.vocabulary_) // 3
    near = _tfidf(texts, max_features=width)

    def features(dialogue: Dialogue) -> Layers:
        said = [turn.text for turn in dialogue.turns]
        turns = whole.transform(said).toarray()[:, : 3 * width]
        windows = [
            window
            for m in dialogue.mentions
            for window in (said[m.turn][: m.end][-_WINDOW:], said[m.turn][m.end :][:_WINDOW])
        ]
        around = near.transform([*windows, ""]).toarray()[:-1]
        return [Features(turns, around.reshape(-1, 2 * width), turns)]

    return features


METHODS.add(WordsAlone())
METHODS.add(Majority())
