"""The first and second person: their pronouns and their verb forms."""

from collections.abc import Mapping
from dataclasses import dataclass

from tomviz.belief.rewrite.rules import lexicon
from tomviz.belief.rewrite.rules.roles import Role
from tomviz.belief.rewrite.rules.tokens import Sentence

_SHARED = {"has": "have", "hasn't": "haven't", "does": "do", "doesn't": "don't"}


@dataclass(frozen=True)
class Person:
    pronouns: Mapping[Role, str]
    plural_pronouns: Mapping[Role, str]
    irregular_verbs: Mapping[str, str]

    def verb(self, sentence: Sentence, index: int) -> str:
        """This person's form of a verb that agrees with "he", "she" or "they"."""
        word = sentence[index]
        if word == "'s" and _contracts_has(sentence, index):
            return "'ve"
        if word in self.irregular_verbs:
            return self.irregular_verbs[word]
        return word if word in lexicon.AUXILIARIES else lexicon.without_s(word)


def _contracts_has(sentence: Sentence, index: int) -> bool:
    # A participle with no object is likelier a state ("she's tired") than a perfect.
    verb = sentence.after_adverbs(index + 1)
    if sentence[verb] in ("been", "got", "had"):
        return True
    has_object = sentence[verb + 1] in lexicon.DETERMINERS | lexicon.OBJECTS
    return lexicon.is_past_verb(sentence[verb]) and (
        has_object or not lexicon.can_be_adjective(sentence[verb])
    )


FIRST = Person(
    dict(zip(Role, ("I", "me", "my", "mine", "myself"), strict=True)),
    dict(zip(Role, ("we", "us", "our", "ours", "ourselves"), strict=True)),
    _SHARED
    | {"is": "am", "isn't": "am not", "'s": "'m"}
    | {"are": "am", "aren't": "am not", "'re": "'m", "were": "was", "weren't": "wasn't"},
)
SECOND = Person(
    dict(zip(Role, ("you", "you", "your", "yours", "yourself"), strict=True)),
    dict(zip(Role, ("you", "you", "your", "yours", "yourselves"), strict=True)),
    _SHARED | {"is": "are", "isn't": "aren't", "'s": "'re", "was": "were", "wasn't": "weren't"},
)
