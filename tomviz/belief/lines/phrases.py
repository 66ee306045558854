"""The names and noun phrases in a passage, which are what the model gets to choose among."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tomviz.belief.lines import lexicon, nouns, people, tokens
from tomviz.belief.lines.lexicon import words
from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.tokens import Sentence

LOCATING = words("in inside on under underneath beneath behind beside at by near above below")
_AS_LOCATING = {own: own for own in LOCATING} | {"into": "in", "inside": "in", "onto": "on"}
_MOVING = words("to from of off")  # which don't say whether it was in the place or on it
_HOLDING = words("in inside into on onto under underneath beneath behind to from")
_OPENERS = lexicon.ARTICLES | lexicon.POSSESSIVES | words("some another two three 's")
_BEFORE_SUBJECTS = lexicon.COORDINATORS | lexicon.SUBORDINATORS | {"", ",", ";", '"', "that"}
_MOST_WORDS = 4


@dataclass
class Phrase:
    """Its words without an article, its first sentence, and each preposition that it follows."""

    words: tuple[str, ...]
    first: int
    after: list[str] = field(default_factory=list)
    acts: bool = False

    def __str__(self) -> str:
        is_owned = self.words[0][0].isupper() and self.words[0].endswith("'s")
        return "the " * (not is_owned) + " ".join(self.words)

    @property
    def is_person(self) -> bool:
        return people.is_person(self.words[-1].lower())

    @property
    def follows_preposition(self) -> bool:
        return any(own in _AS_LOCATING or own in _MOVING for own in self.after)

    @property
    def is_only_a_place(self) -> bool:
        return all(own in _AS_LOCATING or own in _MOVING - {"of"} for own in self.after)

    @property
    def is_ever_a_place(self) -> bool:
        return not _HOLDING.isdisjoint(self.after)

    @property
    def is_guessed(self) -> bool:
        """Whether the passage leaves it open how a thing would be there."""
        return not _AS_LOCATING.keys() & self.after

    @property
    def places(self) -> list[str]:
        """Such as "under the bed". Where the passage doesn't say how, both "in" and "on"."""
        said = dict.fromkeys(_AS_LOCATING[own] for own in self.after if own in _AS_LOCATING)
        return [f"{preposition} {self}" for preposition in said or ("in", "on")]

    def covers(self, other: "Phrase") -> bool:
        """As "the red box" does "the box"."""
        return self.words[-1] == other.words[-1] and {*other.words} <= {*self.words}


def phrases_in(passage: Passage) -> list[Phrase]:
    """In order, and each once, in its fullest words."""
    found: list[Phrase] = []
    for at, sentence in _sentences(passage):
        for new in _phrases(sentence, at):
            known = next((own for own in found if own.covers(new) or new.covers(own)), None)
            if known is None:
                found.append(new)
            else:
                known.words = max(known.words, new.words, key=len)
                known.after, known.acts = known.after + new.after, known.acts or new.acts
    return found


def people_in(passage: Passage) -> list[str]:
    """In order: whoever is named, the narrator, and anyone such as "the porter" who acts."""
    read = [sentence for _, sentence in _sentences(passage)]
    known = {one[at] for one in read for at in range(len(one)) if _is_name(one, at)}
    found: list[str] = []
    for name in (name for sentence in read for name in _names(sentence, known)):
        if not any({*name.split()} <= {*own.split()} for own in found):
            found.append(name)
    found += [str(own) for own in phrases_in(passage) if own.is_person and own.acts]
    if any(own.text == "I" and not own.is_quoted for one in read for own in one.tokens):
        found.append("the narrator")
    return sorted(found, key=lambda name: passage.first(name) or 0)


def _sentences(passage: Passage) -> Iterator[tuple[int, Sentence]]:
    for at, text in enumerate(passage.sentences):
        yield from ((at, own) for own in tokens.split(text))


def _is_name(sentence: Sentence, at: int) -> bool:
    """A name after a comma counts too if it acts, as in "In Lima, Ana waits"."""
    word = sentence[at]
    is_capital = at > 0 and sentence.tokens[at].is_capitalised and lexicon.is_content(word)
    acts = nouns.may_be_subject(sentence, at) and nouns.has_verb(sentence, at)
    return nouns.is_name(sentence, at) or (is_capital and acts and not lexicon.is_known(word))


def _names(sentence: Sentence, known: set[str]) -> Iterator[str]:
    """Each run of known names, with any title before it or surname after it."""
    run: list[str] = []
    for at, token in enumerate((*sentence.tokens, tokens.Token("."))):
        is_title = people.is_person(sentence[at]) and sentence[at + 1] in known
        if token.is_capitalised and (run or is_title or sentence[at] in known):
            run.append(token.text)
        elif run:
            yield " ".join(run)
            run = []


def _phrases(sentence: Sentence, number: int) -> Iterator[Phrase]:
    for at in (at for at, word in enumerate(sentence) if word in _OPENERS):
        start = nouns.phrase_start(sentence, at - 1) if sentence[at] == "'s" else at
        opens_clause = sentence[start - 1] in _BEFORE_SUBJECTS
        end = at
        while end - at < _MOST_WORDS and _goes_on(sentence, end + 1, end == at, opens_clause):
            end += 1
        while end > at and not lexicon.can_be_noun(sentence[end]):
            end -= 1
        if end == at or sentence[end + 1] == "'s" or _describes_someone(sentence, end):
            continue
        said = [own.text for own in sentence.tokens[at + 1 : end + 1]]
        owner = [f"{sentence.tokens[at - 1].text}'s"] if sentence[at] == "'s" and at else []
        after = (
            "on" if sentence.words(start - 3, start - 1) == ["on", "top"] else sentence[start - 1]
        )
        acts = nouns.has_verb(sentence, end) and nouns.may_be_subject(sentence, end)
        yield Phrase((*owner, *said), number, [after], acts)


def _goes_on(sentence: Sentence, at: int, is_first: bool, opens_clause: bool) -> bool:
    """Whether a word belongs to the phrase, as "keys" does in "the car keys"."""
    word = sentence[at]
    if is_first or not lexicon.is_content(word):
        return lexicon.is_content(word) and word not in lexicon.PARTICLES
    if people.is_person(sentence[at - 1]) or lexicon.is_adverb(word) or word in lexicon.PARTICLES:
        return False
    if lexicon.is_finite_verb(word):
        is_subjects_verb = opens_clause and not lexicon.is_finite_verb(sentence[at + 1])
        return lexicon.is_plural(word) and not is_subjects_verb
    return lexicon.can_be_noun(word) or lexicon.can_be_adjective(word)


def _describes_someone(sentence: Sentence, end: int) -> bool:
    """As in "her aunt, Vera" or "Vera is a cook", where the name stands for them."""
    following = end + 1 + (sentence[end + 1] == ",")
    is_named = following < len(sentence) and sentence.tokens[following].is_capitalised
    return people.is_person(sentence[end]) and (is_named or nouns.is_predicate(sentence, end))
