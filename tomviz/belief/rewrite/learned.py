"""The rewrite by a taught tagger, with doubts from its own probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np
from scipy.special import softmax

from tomviz.belief.rewrite.result import Rewriter
from tomviz.belief.rewrite.tags import (
    AGREE,
    FIRST,
    MISSING_IT,
    OPTIONS,
    SECOND,
    TAGS,
    Reading,
    Word,
    verbs_of_subjects,
)
from tomviz.belief.rewrite.value import PARTS, Rewrite
from tomviz.belief.stories.passages import sentences_of
from tomviz.belief.stories.story import Story
from tomviz.engine.client import Client
from tomviz.engine.pool import Pool
from tomviz.engine.protocol import EncoderSpec, Tag
from tomviz.store.catalogue import find

# The probabilities below which it has a doubt, chosen on `words/validation.toml`.
_SURE_OF_A_WORD, _SURE_OF_A_SENTENCE = 0.9, 0.8
_NEIGHBOURS = 3
_TAGGERS = Pool()


def rewrite_by_model(story: Story) -> Rewrite:
    """A story that is about nobody stays as it is."""
    if not (story.protagonist and (reading := Reading.of(story)).words):
        parts = {part: getattr(story, part) for part in PARTS}
        return Rewrite(**parts, origin="model", doubts=("It has no protagonist.",))
    return retold(story, reading.words, _tagged(reading.request, find(Rewriter)))


def missed_sentences(story: Story) -> list[tuple[str, bool]]:
    """Each sentence of the telling in which the event is missed, and whether it is left out."""
    reading = Reading.of(story)
    scores = _tagged(reading.request, find(Rewriter))
    return [
        (_quoted(reading.words, own), _chance_missed(scores, own) >= 0.5)
        for own in _sentences(story, reading.words)
    ]


def _chance_missed(scores: np.ndarray, sentence: Sequence[int]) -> float:
    return float(softmax(scores[sentence, -OPTIONS[-1] :], axis=1)[:, 1].mean())


@lru_cache(maxsize=1024)
def _tagged(request: Tag, rewriter: Rewriter) -> np.ndarray:
    worker = _TAGGERS.get(EncoderSpec(rewriter.manifest.model.name), retry=True)
    return Client(worker).call(replace(request, adapter=rewriter.weights))


def retold(story: Story, words: Sequence[Word], scores: np.ndarray) -> Rewrite:
    """`scores` is [words, the sum of OPTIONS]."""
    tags, capitals, _ = np.split(scores, np.cumsum(OPTIONS)[:-1], axis=1)
    is_barred = [[tag in (SECOND if word.is_answer else FIRST) for tag in TAGS] for word in words]
    chances = softmax(np.where(is_barred, -np.inf, tags), axis=1)
    for at in verbs_of_subjects(words, [TAGS[tag] for tag in chances.argmax(1)]):
        chances[at] = [tag == AGREE for tag in TAGS]
    best = zip(words, chances.argmax(1), capitals.argmax(1), strict=True)
    new = [word.retold(TAGS[tag], is_capital) for word, tag, is_capital in best]

    def text(places: Sequence[int]) -> str:
        return "".join(new[at] for at in places).strip()

    parts = {part: text([n for n, w in enumerate(words) if w.part == part]) for part in PARTS}
    sentences = list(_sentences(story, words))
    unseen = [_chance_missed(scores, own) for own in sentences]
    kept = [own for own, chance in zip(sentences, unseen, strict=True) if chance < 0.5]
    witnessed, name = " ".join(map(text, kept)), story.protagonist
    shown = {at for own in kept for at in own} | {n for n, w in enumerate(words) if w.part in PARTS}
    doubts = [
        f"“{words[at].text}” in “{_around(words, at)}” may be {_what(words[at], chances[at])}."
        for at in sorted(shown)
        if chances[at].max() < _SURE_OF_A_WORD
    ]
    doubts += [
        f"{name} may {'know of' if chance > 0.5 else 'have missed'} “{_quoted(words, own)}”"
        for own, chance in zip(sentences, unseen, strict=True)
        if max(chance, 1 - chance) < _SURE_OF_A_SENTENCE or (not kept and own == sentences[0])
    ]
    if parts["setup"] == story.setup:
        doubts.append(f"The set-up never mentions “{name}”.")
    witnessed *= witnessed != parts["setup"]
    return Rewrite(**parts, origin="model", doubts=tuple(doubts), witnessed=witnessed)


def _sentences(story: Story, words: Sequence[Word]) -> Iterator[list[int]]:
    """Each one's words, in the telling in which the protagonist misses the event."""
    for part in MISSING_IT:
        lengths = [len("".join(own.split())) for own in sentences_of(getattr(story, part))]
        places = [at for at, word in enumerate(words) if word.part == part]
        within = np.searchsorted(
            np.cumsum(lengths), np.cumsum([len(words[n].text) for n in places])
        )
        for _, own in groupby(zip(within, places, strict=True), lambda own: own[0]):
            yield [at for _, at in own]


def _around(words: Sequence[Word], at: int) -> str:
    near = range(max(at - _NEIGHBOURS, 0), min(at + _NEIGHBOURS + 1, len(words)))
    return _quoted(words, [n for n in near if words[n].part == words[at].part]).strip(" ,.?!")


def _quoted(words: Sequence[Word], places: Sequence[int]) -> str:
    return "".join(words[at].space + words[at].text for at in places).strip()


def _what(word: Word, chances: np.ndarray) -> str:
    """The two likeliest ways to retell it."""
    ways = (word.retold(TAGS[tag]).strip() for tag in np.argsort(-chances)[:2])
    return " or ".join(f"“{own}”" if own else "dropped" for own in ways)
