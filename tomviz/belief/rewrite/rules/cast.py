"""Who and what a story mentions, in the order of its words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from tomviz.belief.rewrite.rules import lexicon, people
from tomviz.belief.rewrite.rules.nouns import (
    has_verb,
    is_modifier,
    is_name,
    is_namesake,
    is_predicate,
    joins_protagonist,
    may_be_subject,
    phrase_start,
    role_of_noun,
)
from tomviz.belief.rewrite.rules.people import Pronouns
from tomviz.belief.rewrite.rules.roles import Role, role_of, verb_position
from tomviz.belief.rewrite.rules.tokens import NAME, Sentence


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
        names = (one[at] for one in sentences for at in range(len(one)) if is_name(one, at))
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
        if word == NAME and not is_namesake(sentence, start):
            return Mention(sentence, start, role_of(sentence, start), self.protagonist)
        if Pronouns.of(word) and not self._is_named(sentence, start + 1, after=word):
            return Mention(sentence, start, role_of(sentence, start))
        if not (self._is_someone(sentence, start) or word == NAME or word == "he"):
            return _plural_at(sentence, start)
        end = self._end_of_person(sentence, start)
        if is_predicate(sentence, start) and not self._is_named(sentence, start):
            if sentence[0] == NAME and start < 6 and not people.is_trade_in_man(word):
                self.protagonist.pronouns = self.protagonist.pronouns or people.pronouns_for(word)
            return None
        role = role_of_noun(sentence, start, end)
        is_joined = NAME in (sentence[end + 2], sentence[phrase_start(sentence, start) - 2])
        entity = self._entity(sentence, range(start, end + 1))
        return Mention(
            sentence, end, role, entity, is_joined and joins_protagonist(sentence, start, end)
        )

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
            return not is_modifier(sentence, index)
        return people.may_be_person(word) and (word in self._known or has_verb(sentence, index))

    def _end_of_person(self, sentence: Sentence, index: int) -> int:
        """Past the rest of a name, and past a name or a noun that says who it is."""
        while True:
            if (
                self._is_named(sentence, index + 1)
                or people.is_person(sentence[index + 1])
                or (sentence[index + 1] == NAME and is_namesake(sentence, index + 1))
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
        known = self._known.get(keys[0])
        # "Her aunt Vera" is the aunt from before, unless that one has another name.
        described = self._known.get(said[0]) if len(names) < len(said) else None
        is_other = described and names and described.kind is Kind.NAMED
        entity = known or (None if is_other else described)
        entity = entity or Entity(sentence.tokens[span[-1]].text, _kind_of(said[-1]))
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
    role = Role.SUBJECT if acts and may_be_subject(sentence, index) else Role.OBJECT
    return Mention(sentence, index, role, Entity(word, kind, Pronouns.THEY))
