"""Where a rewrite may be wrong, in sentences for the person who is to confirm it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from tomviz.belief.rewrite.rules import people
from tomviz.belief.rewrite.rules.cast import Entity, Kind
from tomviz.belief.rewrite.rules.people import Pronouns
from tomviz.belief.rewrite.rules.reading import Reading, owned_by
from tomviz.belief.rewrite.rules.reference import NOBODY, OTHERS, UNINTRODUCED, includes_protagonist
from tomviz.belief.rewrite.rules.roles import Role
from tomviz.belief.rewrite.rules.tokens import LONGEST_SENTENCE, NAME, Sentence

LEAST_CERTAINTY = 0.95
"""The share of all readings' probability that must give the chosen rewrite."""

_LEFT_ALONE = "was left alone, but may be the protagonist"


def doubts_about_pronouns(
    readings: Sequence[Reading], shown: Collection[Sentence]
) -> Iterator[str]:
    """If other rewrites of the `shown` sentences are likely enough, where the likeliest differs."""
    chances, best = defaultdict[object, float](float), dict[object, Reading]()
    for one in readings:
        if one.cues.count(UNINTRODUCED) > readings[0].cues.count(UNINTRODUCED):
            continue  # any pronoun could mean someone whom the story never mentions
        key = tuple(
            entity.kind if includes_protagonist(entity) else None
            for mention, entity in one.meanings
            if mention.sentence in shown
        )
        chances[key] += math.exp(one.score - readings[0].score)
        best.setdefault(key, one)
    chosen, *others = chances
    if chances[chosen] >= LEAST_CERTAINTY * sum(chances.values()):
        return
    rival = best[max(others, key=chances.__getitem__)]
    for (mention, taken), (_, other) in zip(readings[0].meanings, rival.meanings, strict=True):
        differs = taken.kind is not other.kind and any(map(includes_protagonist, (taken, other)))
        if differs and mention.sentence in shown:
            complaint = f"was taken to mean {_called(taken)}, but may mean {_called(other)}"
            yield mention.sentence.doubt(mention.index, complaint)
            return


def _called(entity: Entity) -> str:
    is_described = includes_protagonist(entity) or entity in (OTHERS, NOBODY)
    return entity.noun if is_described else f"“{entity.noun}”"


def doubts_about_words(shown: Collection[Sentence], reading: Reading) -> Iterator[str]:
    """Slips of a pronoun, and other ways to speak of the protagonist than by name."""
    if cut := next((sentence for sentence in shown if sentence.is_cut_from_last), None):
        yield cut.doubt(0, f"is over {LONGEST_SENTENCE} words into a sentence, and may be misread")
    yield from _namings(shown)
    yield from _descriptions(shown)
    yield from _relations(shown, reading)
    for mention, entity in reading.meanings:
        is_usual = reading.pronouns_of(entity) is Pronouns.of(mention.word)
        if entity.kind is Kind.PROTAGONIST and not is_usual and mention.sentence in shown:
            complaint = "was taken to be a slip for the protagonist's pronoun"
            yield mention.sentence.doubt(mention.index, complaint)


def _namings(shown: Collection[Sentence]) -> Iterator[str]:
    for sentence in shown:
        for index, word in enumerate(sentence):
            is_naming = word == NAME and sentence[index - 1] in ("named", "called")
            if is_naming and sentence[index - 2] not in ("he", "she", "and"):
                yield sentence.doubt(index, "gives the name itself, which no pronoun can replace")


def _descriptions(shown: Collection[Sentence]) -> Iterator[str]:
    """Such as "the boy", when no boy has come up."""
    introduced = set()
    for sentence in shown:
        for index, word in enumerate(sentence):
            if word in people.GENERIC and word not in introduced:
                introduced.add(word)
                is_definite = "the" in sentence.words(index - 2, index)
                if is_definite and not sentence.tokens[index].is_quoted:
                    yield sentence.doubt(index, _LEFT_ALONE)


def _relations(shown: Collection[Sentence], reading: Reading) -> Iterator[str]:
    """Such as "her father", when the protagonist has a daughter."""
    owners = [said for said in reading.everything if said[0].role is Role.DETERMINER]
    own = {owned_by(one) for one, owner in owners if owner.kind is Kind.PROTAGONIST}
    own = set(filter(people.is_person, own))
    for mention, owner in owners:
        noun, sentence = owned_by(mention), mention.sentence
        is_opposite = any(people.are_opposites(noun, relation) for relation in own)
        is_doubtful = is_opposite or people.needs_another(noun)
        if is_doubtful and not includes_protagonist(owner) and sentence in shown:
            index = list(sentence).index(noun, mention.index)
            if NAME not in sentence.words(index + 1, index + 3):
                yield sentence.doubt(index, _LEFT_ALONE)
