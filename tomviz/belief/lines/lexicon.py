"""What a word can be: closed classes are listed here, and open ones come from lemminflect."""

from collections.abc import Mapping
from functools import lru_cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = words("a an the")
POSSESSIVES = words("my your his her its our their")
DETERMINERS = (
    ARTICLES
    | POSSESSIVES
    | words("this these those some any no each every another both all several one two three")
)
SUBJECTS = words("i he she we they")
OBJECTS = words(
    """me you him her it us them himself herself itself themselves themself
    something anything everything nothing someone anyone everyone"""
)
COORDINATORS = words("and or but yet so then nor")
SUBORDINATORS = words(
    """while when whenever as because since although though if unless until before after once
    whether where how why what"""
)
RELATIVES = words("that which who whom whose")
PARTICLES = words("up down out off away back over around aside inside outside")
PREPOSITIONS = words(
    """about above across against along alongside among around at behind below beneath beside
    between beyond by despite during for from in inside into like near of off on onto outside over
    past through throughout to toward towards under underneath unlike upon with within without"""
)
MODALS = words(
    """will would can could may might must shall should won't wouldn't can't cannot couldn't
    shouldn't mustn't 'll 'd"""
)
SINGULAR_AUXILIARIES = words("is was has does isn't wasn't hasn't doesn't")
AUXILIARIES = (
    MODALS
    | SINGULAR_AUXILIARIES
    | words("are were have had do did aren't weren't haven't hadn't don't didn't 're 've")
)
FUNCTION_WORDS = (
    DETERMINERS
    | SUBJECTS
    | OBJECTS
    | COORDINATORS
    | SUBORDINATORS
    | RELATIVES
    | PREPOSITIONS
    | AUXILIARIES
    | words("than there")
)
_ADVERBS = words(
    """also just still then now never always often already soon later first even only again not
    once almost instead sometimes too therefore however finally next either neither thus long
    today tonight yesterday tomorrow earlier himself herself"""
)


@lru_cache(maxsize=1 << 14)
def _lemmas(word: str) -> Mapping[str, tuple[str, ...]]:
    # Deferred because lemminflect imports spaCy wherever that happens to be installed.
    from lemminflect import getAllLemmas

    return getAllLemmas(word.rpartition("-")[2]) if word[:1].isalpha() else {}


def is_content(word: str) -> bool:
    return word[:1].isalnum() and word not in FUNCTION_WORDS


def is_known(word: str) -> bool:
    return word in FUNCTION_WORDS or bool(_lemmas(word))


def can_be_noun(word: str) -> bool:
    return is_content(word) and ("NOUN" in _lemmas(word) or not _lemmas(word))


def can_be_adjective(word: str) -> bool:
    return is_content(word) and "ADJ" in _lemmas(word)


def is_adverb(word: str) -> bool:
    classes = _lemmas(word)
    if word.endswith("ly") and not classes:
        return True
    return word in _ADVERBS or ("ADV" in classes and (len(classes) == 1 or word.endswith("ly")))


def is_plural(word: str) -> bool:
    if word in ("people", "children", "men", "women", "mice", "geese"):
        return True
    return can_be_noun(word) and _ends_in_s(word) and _lemmas(word).get("NOUN") != (word,)


def verb_lemma(word: str) -> str:
    """The dictionary form of a verb, or "" if the word isn't known as one."""
    return _lemmas(word).get("VERB", ("",))[0]


def is_base_verb(word: str) -> bool:
    return is_content(word) and word in _lemmas(word).get("VERB", ())


def is_singular_verb(word: str) -> bool:
    """Whether the word can be a verb that agrees with "she"."""
    if word in SINGULAR_AUXILIARIES:
        return True
    return (
        is_content(word)
        and word.endswith("s")
        and bool(verb_lemma(word))
        and (not is_base_verb(word))
    )


def is_past_verb(word: str) -> bool:
    """Whether the word can be a past tense or a past participle."""
    if not is_content(word) or word.endswith(("s", "ing")):
        return False
    return word.endswith("ed") or verb_lemma(word) not in ("", word.rpartition("-")[2])


def is_finite_verb(word: str) -> bool:
    unchanging = word in ("put", "set", "cut", "let", "read", "shut", "hit", "left", "spread")
    return word in AUXILIARIES or unchanging or is_singular_verb(word) or is_past_verb(word)


def _ends_in_s(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))
