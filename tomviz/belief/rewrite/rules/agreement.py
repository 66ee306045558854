"""The first and second person's forms, and which verbs must change when their subject does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from tomviz.belief.rewrite.rules import lexicon
from tomviz.belief.rewrite.rules.people import is_person
from tomviz.belief.rewrite.rules.roles import Role, is_inverted, role_of, verb_position
from tomviz.belief.rewrite.rules.tokens import NAME, Sentence

_OBJECT_STARTS = lexicon.DETERMINERS | lexicon.OBJECTS | {NAME}
_QUOTATION_STARTS = ([",", '"'], [",", "“"])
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


class _Clause(Enum):
    """Whose clause a scan from the subject's first verb has reached."""

    OWN = auto()
    RELATIVE = auto()  # "a jug that is cracked"
    EMBEDDED = auto()  # "sees that the jug is cracked"


def agreeing_verbs(sentence: Sentence, subject: int, doubts: list[str]) -> Iterator[int]:
    if is_inverted(sentence, subject):
        if sentence[subject + 1] != "and":
            yield subject - 1
        return
    if (sentence[subject + 1], sentence[subject + 2]) == (",", "who"):
        yield from _predicate(sentence, subject + 2, doubts)
    yield from _predicate(sentence, subject, doubts)


def _predicate(sentence: Sentence, subject: int, doubts: list[str]) -> Iterator[int]:
    verb = verb_position(sentence, subject)
    if sentence[verb] == "'s" or lexicon.may_be_singular_verb(sentence[verb]):
        yield verb
    elif not lexicon.is_finite_verb(sentence[verb]):
        return
    yield from _coordinated(sentence, subject, verb, doubts)


def _coordinated(sentence: Sentence, subject: int, first: int, doubts: list[str]) -> Iterator[int]:
    """The later verbs in "grabs a jug, rinses it and fills it"."""
    opener = sentence[subject - 1]
    is_main = sentence.starts_at(subject) or opener in lexicon.COORDINATORS | {",", ";"}
    is_main = is_main and sentence[subject] != "who"
    clause, verb, in_list = _Clause.OWN, first, False
    for index in range(first + 1, len(sentence)):
        word = sentence[index]
        if index <= verb or sentence.tokens[index].is_quoted:
            continue
        if word in (";", ":"):
            return
        if word == "," or word in lexicon.COORDINATORS:
            start = sentence.after_adverbs(index + 1)
            if _starts_clause(sentence, start):
                return
            goes_on = _continues_list(sentence, start) or (in_list and sentence[start] == "and")
            if word == "," and not (is_main or goes_on):
                return
            if word == "," and clause is _Clause.RELATIVE:
                clause = _Clause.OWN
            ends_list = (
                in_list and sentence[index - 1] == "," and lexicon.is_singular_verb(sentence[start])
            )
            if (
                ends_list
                or (word == "," and clause is _Clause.OWN and _is_listed(sentence, start))
                or (
                    _is_verb(sentence, index, start, doubts)
                    and _returns(sentence, start, clause, doubts)
                )
            ):
                yield start
                clause, verb, in_list = _Clause.OWN, start, word == ","
        elif word in lexicon.RELATIVES | lexicon.SUBORDINATORS and _has_own_actor(sentence, index):
            return
        elif clause is _Clause.OWN:
            clause = _clause_at(sentence, index, verb)
            if clause is not _Clause.OWN and not is_main and _is_other_verb(sentence, index, verb):
                return


def _clause_at(sentence: Sentence, index: int, verb: int) -> _Clause:
    word, following = sentence[index], sentence[sentence.after_adverbs(index + 1)]
    if word in ("that", "which", "who") and lexicon.is_singular_verb(following):
        return _Clause.RELATIVE
    opens = word == "that" and following in lexicon.DETERMINERS
    if opens or (word in lexicon.SUBORDINATORS | {"that"} and _starts_clause(sentence, index + 1)):
        return _Clause.OWN if _is_plural_clause(sentence, index + 1) else _Clause.EMBEDDED
    reports = lexicon.verb_lemma(sentence[verb]) in lexicon.REPORTING_VERBS
    reports = reports and word not in ("to", '"', "“")
    if (reports and index == verb + 1) or _is_other_verb(sentence, index, verb):
        return _Clause.EMBEDDED
    return _Clause.OWN


def _is_plural_clause(sentence: Sentence, start: int) -> bool:
    """A plural subject can't take a verb in -s, so it is no rival for one."""
    for word in list(sentence)[start:]:
        if word in lexicon.AUXILIARIES | lexicon.COORDINATORS | lexicon.RELATIVES:
            return word in ("are", "were", "have")
    return False


def _is_other_verb(sentence: Sentence, index: int, verb: int) -> bool:
    word = sentence[index]
    if sentence[index - 1] in lexicon.COORDINATORS or index == verb:
        return False
    return lexicon.is_singular_verb(word) and not lexicon.can_be_noun(word)


def _has_own_actor(sentence: Sentence, index: int) -> bool:
    """Whether a clause about someone else starts here, and could take any verb that follows."""
    if sentence[index + 1] in lexicon.DETERMINERS:
        return is_person(sentence[index + 2]) and lexicon.is_singular_verb(sentence[index + 3])
    return False


def _starts_clause(sentence: Sentence, start: int) -> bool:
    """Whether a new subject and its verb start here, as after "and" in "and the jug falls"."""
    word = sentence[start]
    if word in lexicon.SUBJECTS:
        return True
    if word in ("it", "there", "someone", NAME):
        return lexicon.is_finite_verb(sentence[sentence.after_adverbs(start + 1)])
    is_proper = start < len(sentence) and sentence.tokens[start].text[0].isupper()
    if word not in lexicon.DETERMINERS and not is_proper:
        return False
    index = start + (1 if is_proper else 2)
    while lexicon.is_content(sentence[index]) or sentence[index] in ("of", "'s"):
        if lexicon.is_singular_verb(sentence[index]) and sentence[index - 1] not in ("of", "'s"):
            following = sentence[index + 1]
            if not lexicon.can_be_noun(sentence[index]) or is_person(sentence[index - 1]):
                return True
            if following in _OBJECT_STARTS | lexicon.PARTICLES:
                return True
        index += 1
    return sentence[index] in lexicon.AUXILIARIES


def _continues_list(sentence: Sentence, start: int) -> bool:
    """Whether a comma leads to another verb, and that in turn to "and"."""
    return lexicon.is_singular_verb(sentence[start]) and (
        sentence[start] not in lexicon.AUXILIARIES and "and" in list(sentence)[start:]
    )


def _is_listed(sentence: Sentence, start: int) -> bool:
    """In "yawns, stretches and leaves the room", no "and" is left for a list of nouns."""
    later = range(start + 1, len(sentence))
    link = next((at for at in later if sentence[at] in ("and", "or")), None)
    if link is None or not lexicon.is_singular_verb(sentence[start]):
        return False
    doubts: list[str] = []
    is_verb = _is_verb(sentence, link, sentence.after_adverbs(link + 1), doubts)
    is_subject = sentence[start + 1] in lexicon.AUXILIARIES | {"of"}
    return is_verb and not (doubts or is_subject or sentence[start] in lexicon.AUXILIARIES)


def _is_verb(sentence: Sentence, link: int, index: int, doubts: list[str]) -> bool:
    """Tell "and weeds the beans" from "and plants"."""
    word, following = sentence[index], sentence[index + 1]
    if not lexicon.is_singular_verb(word):
        return (
            lexicon.may_be_singular_verb(word)
            and not lexicon.is_known(word)
            and (following in _OBJECT_STARTS)
        )
    if not lexicon.can_be_noun(word) or index > link + 1 or sentence[link] == "then":
        return True
    if following in _OBJECT_STARTS or sentence.words(index + 1, index + 3) in _QUOTATION_STARTS:
        return True
    if following == "of" or following in lexicon.AUXILIARIES:
        return False
    before = sentence[link - 1 - (sentence[link - 1] == ",")]
    lemma = lexicon.verb_lemma(word)
    follows_plural = lexicon.is_plural(before)
    # These three are as common as nouns: "twigs and leaves".
    if lemma in lexicon.ACTION_VERBS and not (
        follows_plural and lemma in ("leave", "spot", "step")
    ):
        return True
    if following in lexicon.PARTICLES - {"around", "over", "inside", "outside"}:
        return True
    has_object = lexicon.is_content(following) and not (
        following.endswith("ing") or lexicon.is_past_verb(following) or lexicon.is_adverb(following)
    )
    if follows_plural and not has_object:
        return False
    if sentence[link] == "," and not has_object:
        return False
    is_verb = has_object or not lexicon.can_be_noun(before) or following.startswith("under")
    reading = "verb" if is_verb else "noun"
    doubts.append(sentence.doubt(index, f"was read as a {reading}"))
    return is_verb


def _returns(sentence: Sentence, index: int, clause: _Clause, doubts: list[str]) -> bool:
    """Whether a verb goes back to the protagonist, though another subject may have come between."""
    word = sentence[index]
    if clause is _Clause.OWN or lexicon.verb_lemma(word) in lexicon.MENTAL_VERBS:
        return True
    if sentence[index - 1] == "but" and {"where", "what", "how"} & set(sentence.words(0, index)):
        return True
    # A jug doesn't fill "it": that pronoun is the jug, so the subject is someone else.
    if sentence[index + 1] in ("it", "them", "him", "her") and (
        role_of(sentence, index + 1) is Role.OBJECT
    ):
        return True
    if word not in lexicon.AUXILIARIES and (
        clause is _Clause.RELATIVE or sentence[index + 1] in lexicon.DETERMINERS
    ):
        doubts.append(sentence.doubt(index, "was left alone, but may be the protagonist's verb"))
    return False


def _contracts_has(sentence: Sentence, index: int) -> bool:
    # A participle with no object is likelier a state ("she's tired") than a perfect.
    verb = sentence.after_adverbs(index + 1)
    if sentence[verb] in ("been", "got", "had"):
        return True
    has_object = sentence[verb + 1] in lexicon.DETERMINERS | lexicon.OBJECTS
    return lexicon.is_past_verb(sentence[verb]) and (
        has_object or not lexicon.can_be_adjective(sentence[verb])
    )
