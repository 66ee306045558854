"""A sentence as the few kinds of word that say who gets how many of what."""

import re
from difflib import get_close_matches
from enum import Enum
from functools import partial
from typing import NamedTuple

from tomviz.negotiation.scenarios.mentions import item_pattern
from tomviz.negotiation.scenarios.scenario import Scenario

ALL = -1

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: n for n, word in enumerate(_UNITS.split())}
_NUMBERS |= {"none": 0, "single": 1, "couple": 2, "all": ALL, "whole": ALL, "entire": ALL}
_NUMBERS |= dict.fromkeys(("dozen", "twenty", "fifty", "hundred", "thousand", "million"), 99)
_LIKENESS = 0.75  # of a misspelt item to its name
_PHRASES = {
    r"\b(can|won|don|doesn|didn|wouldn|couldn|isn)'?t\b|\bcannot\b": "not",
    r"('ll|'d|\bwill|\bwould) have\b(?! to)": " take",
    r"\b(is|means?|like|cook|eat|carry|pack|to do) (everything|nothing)\b": "so",
    r"\b(i|we|you)'(ll|d|m|re|ve)\b": r"\1",
    r"\b(thank you|you know|(how|why) not|why (do )?not|if you (do )?not mind|no problem)\b": ",",
    r"\bi (think|guess|suppose|believe|feel|mean)\b": ",",
    r"\b(not|no) \w* ?(with )?(less|fewer|more) than\b": "",
    r"\b(in )?(exchange|return|trade) (for|of)\b": "for",
    r"\b(i|we) (would )?rather (have|take|get|stick with|go with)\b": "i take",
    r"\b(everything|anything|all) (else|left)\b": "the rest",
    r"\bwhat(ever)?( else)?( is|'s)? (left( over)?|remains|remaining)\b": "the rest",
    r"\b(it all|all of it|the lot|all (the )?(supplies|items))\b": "everything",
    r"\ball (of )?(the )?(rest|others?|remaining)\b": "the rest",
    # What somebody has already is no part of an offer.
    r"(^|\b(but|as|since|because) )(i|we) (only |already )?(have|got)\b(?! to)": ", i not",
    r"\b(i|we) (have )?(brought|packed)\b|\bthanks for\b": ", i not",
    r"\bwelcome to\b": "take",
    r"\b(you )?(throw|toss|chuck) in\b": "you give",
    r"\bany chance of\b": "i take",
    r"\bfrom (me|us)\b": "for you",
    r"\bfrom you\b": "for me",
    r"\b(is|are|be) (all )?(mine|ours)\b": "for me",
    r"\b(is|are|be) (all )?yours\b": "for you",
    r"\b(?:(?:is|are|be|go|goes|going|come|comes|coming|left) )(for|to) (me|us|you)\b": r"for \2",
    r"\b(for|to) (my|our) (family|group|side)\b": "for me",
    r"\b(for|to) your (family|group|side)\b": "for you",
    r"\b(each|every) one\b": "each",
    r"\b(this|that|no|which|any|big|main|top|important|the only) one\b|\bone thing\b": "it",
    r"(\d)\s*(x\b|/\s*3\b)": r"\1 ",
}


class Word(Enum):
    ME = "i me we us myself ourselves mine im ill id"
    YOU = "you u yourself yours youll"
    MY = "my our"
    YOUR = "your ur"
    TAKE = "take takes taking took taken get gets getting got keep keeping receive grab have having"
    WANT = "need needs want wants like use love prefer request ask asking accept settle do"
    GIVE = (
        "give gives giving gave offer offering spare part share provide leave leaves leaving "
        "sacrifice forgo forego lose concede send hand relinquish"
    )
    SWAP = "swap trade trading exchange switch"
    NOT = "not never unable without instead than rather"
    NO = "no"
    FOR = "for"
    TO = "to"
    AND = "and plus & + , /"
    BUT = "but if so then because since however though while ;"
    OR = "or either"
    THE = "the"
    A = "a an"
    MORE = "more another"
    LESS = "less fewer"
    REST = "rest remainder remaining other others last leftover leftovers"
    EACH = "each apiece"
    EVERYTHING = "everything"
    NOTHING = "nothing"
    FILLER = "of extra additional just only full them those these at least also box boxes units : -"
    COUNT = "<count>"
    ITEM = "<item>"
    OTHER = "<other>"


class Token(NamedTuple):
    """`value` is a count, or an item's index."""

    word: Word
    value: int = 0


_WORDS = {own: word for word in Word for own in word.value.split()}


def sentences_of(text: str) -> list[str]:
    """In lower case, each with its closing mark."""
    plain = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return [own.strip() for own in re.findall(r"(?:[^.!?]|\.(?=\d))+[.!?]*", plain) if own.strip()]


def tokens_of(sentence: str, scenario: Scenario) -> list[Token]:
    """Fillers are left out."""
    mark = partial(item_pattern(scenario).sub, lambda found: f" @{str(found.lastgroup)[4:]}@ ")
    # An item's name may have digits of its own, so it is marked before a count is split off.
    marked = mark(re.sub(r"(\d)([a-z]{3})", r"\1 \2", mark(sentence)))
    for pattern, plainer in _PHRASES.items():
        marked = re.sub(pattern, plainer, marked)
    tokens: list[Token] = []
    for text in re.findall(r"@\d@|\d+(?:\.\d+)?|[a-z']+|[&+,/;:]", marked):
        follows_count = bool(tokens) and tokens[-1].word is Word.COUNT
        if (token := _token(text, scenario, follows_count)).word is not Word.FILLER:
            tokens.append(token)
    return _counts_first(tokens)


def _token(text: str, scenario: Scenario, follows_count: bool) -> Token:
    if text.startswith("@"):
        return Token(Word.ITEM, int(text[1]))
    if text.isdecimal() or text in _NUMBERS:
        return Token(Word.COUNT, int(text) if text.isdecimal() else _NUMBERS[text])
    if text in _WORDS:
        return Token(_WORDS[text])
    ended = [item for item in scenario.items if item.endswith((f" {text}", f" {text}s"))]
    if follows_count and len(ended) == 1:
        return Token(Word.ITEM, scenario.items.index(ended[0]))
    if follows_count and len(text) > 3:
        begun = [item for item in scenario.items if item.startswith(text.removesuffix("s"))]
        if meant := begun or get_close_matches(text, scenario.items, 1, _LIKENESS):
            return Token(Word.ITEM, scenario.items.index(meant[0]))
    units = "|".join(filter(None, [f"{re.escape(scenario.unit)}s?", scenario.unit_aliases]))
    return Token(Word.FILLER if re.fullmatch(units, text) else Word.OTHER)


def _counts_first(tokens: list[Token]) -> list[Token]:
    """A list in the form "chairs 2, lamps 1" is turned round."""
    named = [at for at, token in enumerate(tokens) if token.word is Word.ITEM]
    counted = {at for at, token in enumerate(tokens) if token.word is Word.COUNT}
    if named and named[0] - 1 not in counted and all(at + 1 in counted for at in named):
        for at in named:
            tokens[at], tokens[at + 1] = tokens[at + 1], tokens[at]
    return tokens
