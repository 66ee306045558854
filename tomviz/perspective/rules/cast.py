"""Who and what a story mentions, in the order of its words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from tomviz.perspective.rules import lexicon, people
from tomviz.perspective.rules.lexicon import words
from tomviz.perspective.rules.people import Pronouns
from tomviz.perspective.rules.roles import Role, has_possessive_ending, role_of, verb_position
from tomviz.perspective.rules.tokens import NAME, Sentence

_PLACE_MARKERS = words("in at from of near on across the a an")
_FEASTS = words("christmas easter halloween thanksgiving diwali eid")
_COPULAS = words("is was 's been being be become became becomes as")


class Kind(StrEnum):
    PROTAGONIST = "protagonist"
    NAMED = "named"
    GENDERED = "gendered"  # "her aunt"
    PERSON = "person"  # "a porter"
    UNSURE = "unsure"  # "the hiker", or "the freezer"
    ANIMAL = "animal"
    PEOPLE = "people"
    THINGS = "things"
    JOINT = "joint"  # the protagonist and someone else


@dataclass(eq=False)
class Entity:
    """`pronouns` is None unless a noun or a title gives them away."""

    noun: str
    kind: Kind
    pronouns: Pronouns | None = None


@dataclass(frozen=True, eq=False)
class Mention:
    """It ends at `index`. A pronoun has no `entity`. Bo is `with_protagonist` in "Ana and Bo"."""

    sentence: Sentence
    index: int
    role: Role
    entity: Entity | None = None
    with_protagonist: bool = False

    @property
    def word(self) -> str:
        return self.sentence[self.index]

    def near(self, offset: int) -> str:
        return self.sentence[self.index + offset]


@dataclass
class Cast:
    """Reads sentences in order, and gives a noun or a name that comes again the same Entity."""

    protagonist: Entity
    names: frozenset[str]
    _known: dict[str, Entity] = field(default_factory=dict)

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Cast":
        said = (token.text for one in sentences for token in one.tokens if token.is_name)
        # In "Mrs. Abara's lodger", the title is not the lodger's.
        unowned = (re.split("['’]s ", text)[-1].lower().split() for text in said)
        telling = (word for own in unowned for word in (own[0], own[-1]))
        pronouns = next(filter(None, map(people.pronouns_for, telling)), None)
        names = (one[at] for one in sentences for at in range(len(one)) if _is_name(one, at))
        return cls(Entity("the protagonist", Kind.PROTAGONIST, pronouns), frozenset(names))

    def mentions(self, sentence: Sentence) -> Iterator[Mention]:
        index = 0
        while index < len(sentence):
            mention = (
                None if sentence.tokens[index].is_quoted else self._mention_at(sentence, index)
            )
            if mention:
                yield mention
            index = (mention.index if mention else index) + 1

    def _mention_at(self, sentence: Sentence, start: int) -> Mention | None:
        word = sentence[start]
        if word == NAME and not _is_namesake(sentence, start):
            return Mention(sentence, start, role_of(sentence, start), self.protagonist)
        if Pronouns.of(word) and not self._is_named(sentence, start + 1, after=word):
            return Mention(sentence, start, role_of(sentence, start))
        if not (self._is_someone(sentence, start) or word == NAME or word == "he"):
            return _plural_at(sentence, start)
        end = self._end_of_person(sentence, start)
        if _is_predicate(sentence, start) and not self._is_named(sentence, start):
            if sentence[0] == NAME and start < 6 and not people.is_trade_in_man(word):
                self.protagonist.pronouns = self.protagonist.pronouns or people.pronouns_for(word)
            return None
        role = _role_of_noun(sentence, start, end)
        is_joined = NAME in (sentence[end + 2], sentence[_phrase_start(sentence, start) - 2])
        entity = self._entity(sentence, range(start, end + 1))
        return Mention(sentence, end, role, entity, is_joined and _is_joined(sentence, start, end))

    def _is_named(self, sentence: Sentence, index: int, after: str = "he") -> bool:
        """Only "He" is also a surname."""
        is_title = index < len(sentence) and sentence.tokens[index].is_capitalised
        return after == "he" and is_title and sentence[index] in self.names

    def _is_someone(self, sentence: Sentence, index: int) -> bool:
        word = sentence[index]
        if self._is_named(sentence, index):
            return True
        if (
            sentence[index - 1] in ("to", NAME, "he", "she")
            or sentence[index - 1] in lexicon.MODALS
        ):
            return people.is_person(word) and not lexicon.is_base_verb(word)
        if people.is_person(word) or people.is_animal(word):
            return not _is_modifier(sentence, index)
        return people.may_be_person(word) and (word in self._known or _acts(sentence, index))

    def _end_of_person(self, sentence: Sentence, index: int) -> int:
        """Past the rest of a name, and past a name or a noun that says who it is."""
        while True:
            if (
                self._is_named(sentence, index + 1)
                or people.is_person(sentence[index + 1])
                or (sentence[index + 1] == NAME and _is_namesake(sentence, index + 1))
            ):
                index += 1
            elif sentence[index + 1] == "," and self._is_apposition(sentence, index):
                index += 2
            else:
                return index

    def _is_apposition(self, sentence: Sentence, index: int) -> bool:
        """As in "her aunt, Vera, is"."""
        end = index + 2
        while self._is_named(sentence, end) or people.is_person(sentence[end]):
            end += 1
        is_set_off = end > index + 2 and sentence[end] in (",", ".")
        return is_set_off and not self._is_named(sentence, index)

    def _entity(self, sentence: Sentence, span: range) -> Entity:
        said = [sentence.tokens[at].text.lower() for at in span if sentence[at] != ","]
        names = [word for word in said if word in self.names and not people.is_person(word)]
        keys = [" ".join(names), *names] if names else said[-1:]
        known = next(
            (
                self._known[key]
                for key in keys[: 1 if len(names) > 1 else None]
                if key in self._known
            ),
            None,
        )
        entity = (
            known or self._known.get(said[0]) if len(names) < len(said) and not known else known
        )
        if not entity or (names and entity.kind is Kind.NAMED and entity is not known):
            entity = Entity(sentence.tokens[span[-1]].text, _kind_of(said[-1]))
        entity.pronouns = entity.pronouns or next(
            filter(None, map(people.pronouns_for, said)), None
        )
        # "Business is slow" looks like "Mark is slow", until the word comes again.
        is_word = said == names and sentence.starts_at(span[-1]) and lexicon.is_known(said[0])
        if names and (known or not is_word):
            entity.kind = Kind.NAMED
        for key in (*keys, *(word for word in said if word not in names)):
            self._known.setdefault(key, entity)
        return entity


def _kind_of(word: str) -> Kind:
    if people.pronouns_for(word):
        return Kind.GENDERED
    if people.is_animal(word):
        return Kind.ANIMAL
    return Kind.PERSON if people.is_person(word) else Kind.UNSURE


def _plural_at(sentence: Sentence, index: int) -> Mention | None:
    word = sentence[index]
    follows_subject = sentence[index - 1] in (NAME, "he", "she", "it", "who")
    is_verb = follows_subject or sentence[index + 1] in lexicon.DETERMINERS | lexicon.OBJECTS
    if lexicon.is_singular_verb(word) and not is_verb and index:
        before = sentence.tokens[index - 1].text
        is_verb = before.istitle() and lexicon.is_content(before.lower())
        is_verb = is_verb or people.is_person(sentence[index - 1])
    if not (people.is_group(word) or (lexicon.is_plural(word) and not is_verb)):
        return None
    kind = Kind.PEOPLE if people.are_people(word) else Kind.THINGS
    verb = sentence[verb_position(sentence, index)]
    acts = verb in lexicon.AUXILIARIES or lexicon.is_base_verb(verb) or lexicon.is_past_verb(verb)
    role = Role.SUBJECT if acts and _may_be_subject(sentence, index) else Role.OBJECT
    return Mention(sentence, index, role, Entity(word, kind, Pronouns.THEY))


def _role_of_noun(sentence: Sentence, start: int, end: int) -> Role:
    if has_possessive_ending(sentence, end):
        return Role.DETERMINER
    opens = sentence.starts_at(_phrase_start(sentence, start))
    is_subject = opens or (_acts(sentence, end) and _may_be_subject(sentence, start))
    return (
        Role.SUBJECT
        if is_subject or sentence.words(end + 1, end + 3) == [",", "who"]
        else Role.OBJECT
    )


def _acts(sentence: Sentence, index: int) -> bool:
    verb = sentence[verb_position(sentence, index)]
    return sentence[index + 1] == "who" or lexicon.is_finite_verb(verb)


def _may_be_subject(sentence: Sentence, index: int) -> bool:
    return sentence[_phrase_start(sentence, index) - 1] not in lexicon.PREPOSITIONS


def _phrase_start(sentence: Sentence, noun: int) -> int:
    """Its article or owner, if one stands a few plain words before it."""
    for start in range(noun - 1, max(noun - 5, -1), -1):
        word = sentence[start]
        if word == "'s":
            return _phrase_start(sentence, start - 1)
        if word in lexicon.DETERMINERS:
            return start
        if not lexicon.is_content(word) or lexicon.is_singular_verb(word) or word == NAME:
            break
    return noun


def _is_joined(sentence: Sentence, start: int, end: int) -> bool:
    before = _phrase_start(sentence, start)
    pairs = (sentence.words(before - 2, before), sentence.words(end + 1, end + 3)[::-1])
    return any(pair in ([NAME, "and"], [NAME, ","]) for pair in pairs)


def _is_modifier(sentence: Sentence, index: int) -> bool:
    """As in "the guest room"."""
    following = sentence[index + 1]
    is_noun = lexicon.can_be_noun(following) and not lexicon.is_finite_verb(following)
    is_plain = is_noun and sentence.tokens[index + 1].text.islower()
    return is_plain and not (
        people.is_person(following) or lexicon.verb_lemma(following) or lexicon.is_adverb(following)
    )


def _is_predicate(sentence: Sentence, index: int) -> bool:
    """Whether a noun only describes someone, as in "Ana is a cook" or "Ana, a kind woman,"."""
    start = index
    while lexicon.is_content(sentence[start - 1]) or sentence[start - 1] in (",", "and"):
        if index - (start := start - 1) > 5:
            return False
    if sentence[start - 1] not in lexicon.ARTICLES:
        return False
    link = start - 2 - (sentence[start - 2] in ("not", "also", "still"))
    follows_name = (
        link > 0
        and sentence.tokens[link - 1].text[0].isupper()
        and sentence[index + 1] in (",", "who", "in", "at")
    )
    is_aside = (
        sentence[link] == "," and follows_name and sentence[link - 1] not in lexicon.FUNCTION_WORDS
    )
    if sentence[link] == "as":
        return sentence[start - 1] != "the" and not _acts(sentence, index)
    return (sentence[link] in _COPULAS and sentence[link - 1] != "there") or (
        is_aside and not lexicon.is_known(sentence[link - 1])
    )


def _is_name(sentence: Sentence, index: int) -> bool:
    """A capitalised word that isn't a place ("in Lima") or a modifier ("Thai curry")."""
    word, following, token = sentence[index], sentence[index + 1], sentence.tokens[index]
    if token.is_quoted or not (token.is_capitalised and lexicon.is_content(word)):
        return False
    end = index
    while end + 1 < len(sentence) and sentence.tokens[end + 1].is_capitalised:
        end += 1
    acts = _acts(sentence, end) or has_possessive_ending(sentence, end)
    if sentence.starts_at(index):
        is_first_of_two = sentence[end + 1] == "and" and not lexicon.is_known(word)
        is_singular = not (lexicon.is_plural(word) and lexicon.is_known(word))
        is_word = lexicon.is_known(word) and (
            lexicon.is_adverb(word)
            or word.endswith("ing")
            or end > index
            or sentence[end + 1] == ","
        )
        return is_first_of_two or (acts and is_singular and not is_word)
    if word.endswith("day"):
        return False
    start = index
    while start > 1 and (sentence.tokens[start - 1].is_capitalised or sentence[start - 1] == ","):
        start -= 1
    if people.is_person(sentence[start - 1]) or sentence.words(start - 2, start) == [NAME, "and"]:
        return True
    if sentence[start - 1] in _PLACE_MARKERS:
        return False
    return acts or (sentence[start - 1] not in ("to", "into") and not lexicon.is_content(following))


def _is_namesake(sentence: Sentence, index: int) -> bool:
    """Whether the name is someone or something else's: "Mrs. Chen", or the verb in "Will he?"."""
    text = sentence.tokens[index].text
    if " " in text:
        return False
    if index == 0:
        return sentence.is_question and text.lower() in lexicon.MODALS
    before = sentence.tokens[index - 1].text
    if not (before.istitle() and lexicon.is_content(sentence[index - 1])):
        return False
    if sentence[index - 1].endswith("day") or sentence[index - 1] in _FEASTS:
        return False
    return index > 1 or people.is_person(sentence[0]) or not lexicon.is_known(sentence[0])
