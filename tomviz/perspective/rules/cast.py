"""Who else is in a story, and which pronouns could be theirs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from tomviz.perspective.rules import lexicon
from tomviz.perspective.rules.lexicon import words
from tomviz.perspective.rules.roles import verb_position
from tomviz.perspective.rules.tokens import NAME, Sentence


class Pronouns(Enum):
    HE = words("he him his himself")
    SHE = words("she her hers herself")
    THEY = words("they them their theirs themself themselves")

    @classmethod
    def of(cls, word: str) -> "Pronouns | None":
        return next((pronouns for pronouns in cls if word in pronouns.value), None)


_MEN = words(
    """man boy father dad son brother husband uncle nephew grandfather grandpa grandson boyfriend
    king prince waiter landlord gentleman groom fisherman postman mr mr. sir"""
)
_WOMEN = words(
    """woman girl mother mom mum daughter sister wife aunt niece grandmother grandma granddaughter
    girlfriend queen princess waitress landlady lady bride actress hostess mrs mrs. ms ms. miss"""
)
_PEOPLE = words(
    """person someone somebody friend neighbor neighbour coworker co-worker colleague assistant
    apprentice partner cousin child toddler baby kid teenager sibling parent roommate flatmate
    housemate classmate teammate customer client guest visitor tourist stranger passerby passer-by
    student pupil teacher boss manager supervisor owner employee worker member intern volunteer
    chef cook baker farmer gardener doctor nurse patient driver janitor caretaker cleaner porter
    clerk officer guard technician mechanic engineer artist vendor seller helper coach captain
    librarian courier plumber electrician thief rival spouse dr dr."""
)
_ANIMALS = words("dog puppy cat kitten horse pony goat cow donkey monkey parrot bird rabbit pet")
_GROUPS = words("team family couple crew staff choir band class crowd herd fish sheep")
_PLACE_MARKERS = words("in at from of near on across the a an")


@dataclass(frozen=True)
class Other:
    """Someone, or several things, that a pronoun could mean. `pronouns` is None if unknown."""

    noun: str
    pronouns: Pronouns | None = None
    is_animal: bool = False
    is_named: bool = False

    @property
    def is_identified(self) -> bool:
        """Whether a writer would call them "he" or "she", unlike "a porter"."""
        return self.is_named or self.pronouns is not None

    def could_be(self, pronouns: Pronouns | None) -> bool:
        return self.pronouns in (None, pronouns)


def is_person(word: str) -> bool:
    return word in _MEN or word in _WOMEN or word in _PEOPLE


def other_at(sentence: Sentence, index: int) -> Other | None:
    word, text = sentence[index], sentence.tokens[index].text
    if _describes_protagonist(sentence, index):
        return None
    if word in _MEN or word in _WOMEN:
        return Other(text, Pronouns.HE if word in _MEN else Pronouns.SHE)
    if word in _PEOPLE or word in _ANIMALS:
        return Other(text, is_animal=word in _ANIMALS)
    if _is_personal_name(sentence, index):
        return Other(text, is_named=True)
    if word in _GROUPS or (lexicon.is_plural(word) and not _is_verb_here(sentence, index)):
        return Other(text, Pronouns.THEY)
    return None


def is_acting(sentence: Sentence, index: int) -> bool:
    """Whether a noun is the subject of a verb."""
    verb = sentence[verb_position(sentence, index)]
    if sentence[index + 1] == "who" or (verb.endswith("ing") and lexicon.verb_lemma(verb)):
        return True
    if lexicon.is_plural(sentence[index]):
        return verb in lexicon.AUXILIARIES or lexicon.is_base_verb(verb)
    opens_sentence = not any(
        word in lexicon.SUBJECTS | {NAME, "it"} or lexicon.is_singular_verb(word)
        for word in list(sentence)[:index]
    )
    return lexicon.is_finite_verb(verb) or (opens_sentence and verb != "'s")


def infer_pronouns(sentences: Sequence[Sentence]) -> Pronouns | None:
    """The protagonist's pronouns: the first that nobody else could claim, or else the likeliest."""
    votes: Counter[Pronouns] = Counter()
    cast: list[Other] = []
    for sentence in sentences:
        nearby: list[Other] = []
        for index, word in enumerate(sentence):
            if other := other_at(sentence, index):
                cast.append(other)
                nearby.append(other)
            pronouns = Pronouns.of(word)
            if pronouns is None or sentence.tokens[index].is_quoted:
                continue
            if pronouns is Pronouns.THEY:
                is_contested = bool(cast) or word == "them"
            else:
                is_contested = any(other.could_be(pronouns) for other in cast)
            if not is_contested:
                return pronouns
            if weight := _weight(sentence, index, pronouns, cast, nearby):
                votes[pronouns] += weight
    return votes.most_common(1)[0][0] if votes else None


def _weight(
    sentence: Sentence,
    index: int,
    pronouns: Pronouns,
    cast: Sequence[Other],
    nearby: Sequence[Other],
) -> int:
    """How strongly a pronoun that someone else could claim points to the protagonist."""
    is_subject = sentence[index] in lexicon.SUBJECTS
    thinks = is_subject and (
        lexicon.verb_lemma(sentence[verb_position(sentence, index)]) in lexicon.MENTAL_VERBS
    )
    if pronouns is Pronouns.THEY:
        return 4 if thinks and index == 0 else 0
    if any(other.pronouns is pronouns for other in nearby):
        return 0
    if any(other.could_be(pronouns) for other in nearby):
        return 4 if thinks else 1
    if is_subject and not thinks and any(other.pronouns is pronouns for other in cast):
        return 0
    # "Her aunt": a story introduces people by their tie to its protagonist.
    return 6 if thinks or is_person(sentence[index + 1]) else 2


def _describes_protagonist(sentence: Sentence, index: int) -> bool:
    """Whether a noun is the protagonist's own label, as in "Ana is a cook" or "Ana, a cook"."""
    start = index
    while lexicon.is_content(sentence[start - 1]):
        start -= 1
    link = start - 1 - (sentence[start - 1] in lexicon.ARTICLES)
    if sentence[link] == "as":
        return sentence[link + 1] in ("a", "an")
    is_label = not lexicon.is_plural(sentence[index]) and sentence[link] in ("is", "was", ",")
    is_label = is_label and not sentence[start].endswith("ing")
    return is_label and link == 1 and sentence[0] == NAME


def _is_verb_here(sentence: Sentence, index: int) -> bool:
    follows_subject = sentence[index - 1] in (NAME, "he", "she")
    return follows_subject or sentence[index + 1] in lexicon.DETERMINERS


def _is_personal_name(sentence: Sentence, index: int) -> bool:
    """A capitalised word that isn't a place ("in Lima") or a modifier ("Thai curry")."""
    word, following = sentence[index], sentence[index + 1]
    if not (sentence.tokens[index].text.istitle() and lexicon.is_content(word)):
        return False
    has_verb = lexicon.is_finite_verb(sentence[sentence.after_adverbs(index + 1)])
    if sentence.starts_at(index):
        return has_verb and not lexicon.is_known(word)
    if is_person(sentence[index - 1]) or word.endswith("day"):
        return False
    start = index
    while start > 1 and (sentence.tokens[start - 1].text.istitle() or sentence[start - 1] == ","):
        start -= 1
    return sentence[start - 1] not in _PLACE_MARKERS and (
        has_verb or not lexicon.is_content(following)
    )
