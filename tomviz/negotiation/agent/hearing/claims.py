"""Who gets how many of which item.

A sentence is cut into the few kinds of word that say so, and read once from left to right.
"""

import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import Enum
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from tomviz.negotiation.scenarios.scenario import Scenario, item_pattern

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


_PERSONS = {Word.ME: True, Word.YOU: False}
_QUANTITY = {Word.COUNT, Word.THE, Word.A, Word.NO, Word.MORE, Word.LESS, Word.MY, Word.YOUR}
_QUANTITY |= {Word.REST}
_ENDS_A_BARE_COUNT = {None, Word.AND, Word.BUT, Word.FOR, Word.TO, Word.OR, Word.ME, Word.YOU}
_HANDING = {Word.TAKE, Word.GIVE, Word.SWAP}


@dataclass(frozen=True)
class Claim:
    """The speaker, if it is `mine`, or else the listener gets `count` of the item with that index.

    With no item, it is about every item that the turn leaves out. A `relative` count is added to
    what is on the table. One that is `guessed` names nobody to get it.
    """

    mine: bool
    item: int | None
    count: int
    sentence: int
    relative: bool = False
    guessed: bool = False


def claims_in(text: str, scenario: Scenario, topic: int | None = None) -> list[Claim]:
    """`topic` is the item last named, which a number that stands alone is about."""
    reader = _Reader(scenario, topic)
    for number, sentence in enumerate(sentences_of(text)):
        reader.read(tokens_of(sentence, scenario), number)
    return reader.claims


@dataclass
class _Clause:
    """`subject` and `owner` are true for the speaker. Claims from `start` on share that owner."""

    start: int
    subject: bool | None = None
    owner: bool | None = None
    verb: Word | None = None
    negated: bool = False


@dataclass
class _Reader:
    scenario: Scenario
    topic: int | None
    claims: list[Claim] = field(default_factory=list)

    def read(self, tokens: list[Token], sentence: int) -> None:
        clause, at, claimed_to = _Clause(len(self.claims)), 0, -2
        while at < len(tokens):
            word, ahead = tokens[at].word, [token.word for token in tokens[at + 1 : at + 3]]
            if found := self._quantity(tokens, at, clause, sentence, claimed_to):
                claim, at = found
                if not clause.negated:
                    self.claims.append(claim)
                    claimed_to = at
                continue
            if word in (Word.FOR, Word.TO) and at == claimed_to and ahead and ahead[0] in _PERSONS:
                self._give_the_last_to(_PERSONS[ahead[0]], clause)
                at += 1
            elif word is Word.FOR and at == claimed_to and ahead and ahead[0] in _QUANTITY:
                self._trade(clause)
            else:
                self._follow(word, clause, at)
            if word is Word.ITEM:
                self.topic = tokens[at].value
            at += 1

    def _follow(self, word: Word, clause: _Clause, at: int) -> None:
        """Work out who will own the next quantity."""
        if word in _PERSONS:
            is_object = clause.verb in (Word.GIVE, Word.SWAP) and clause.start == len(self.claims)
            if not is_object:
                clause.negated &= clause.subject is None or clause.verb is None
                clause.verb = None
            clause.subject = clause.owner = _PERSONS[word]
        elif word in (Word.TAKE, Word.WANT):
            is_an_order = word is Word.TAKE and at == 0
            clause.subject = not is_an_order if clause.subject is None else clause.subject
            clause.owner, clause.verb = clause.subject, word
        elif word in (Word.GIVE, Word.SWAP):
            clause.owner, clause.verb = clause.subject is False, word
        else:
            clause.negated = word is Word.NOT or (
                clause.negated and word not in (Word.BUT, Word.AND)
            )
            return
        clause.start = len(self.claims)

    def _trade(self, clause: _Clause) -> None:
        """As in "2 chairs for a lamp". With nobody named, the first is what the speaker gives."""
        if clause.owner is None and clause.verb is None and self.claims[-1].guessed:
            self.claims[clause.start :] = [
                replace(one, mine=False) for one in self.claims[clause.start :]
            ]
        clause.owner, clause.start = not self.claims[-1].mine, len(self.claims)

    def _give_the_last_to(self, mine: bool, clause: _Clause) -> None:
        """As in "2 chairs and a lamp for me"."""
        run = self.claims[clause.start :]
        # A second count of one item, or "the rest", is the other side's.
        repeats = [at for at, one in enumerate(run[:-1]) if run[-1].item in (one.item, None)]
        start = clause.start + (repeats[-1] + 1 if repeats else 0)
        self.claims[start:] = [
            replace(one, mine=mine, guessed=False) for one in self.claims[start:]
        ]
        clause.owner, clause.start = not mine, len(self.claims)

    def _quantity(
        self, tokens: list[Token], at: int, clause: _Clause, sentence: int, claimed_to: int
    ) -> tuple[Claim, int] | None:
        """The claim that starts at that token, if one does, and the token after it."""
        lead = list(takewhile(lambda token: token.word in _QUANTITY, tokens[at:]))
        words, end = [token.word for token in lead], at + len(lead)
        counts = [token.value for token in lead if token.word is Word.COUNT]
        head, after = ([token.word for token in tokens[end : end + 2]] + [None, None])[:2]
        mine, is_guess = clause.owner is not False, clause.owner is None
        if clause.verb in (None, Word.SWAP) and {Word.MY, Word.YOUR} & {*words[:1]}:
            mine, is_guess = Word.YOUR in words, False
        claim = Claim(mine, None, ALL, sentence, guessed=is_guess)
        if head in (Word.EACH, Word.EVERYTHING) and counts and after is not Word.ITEM:
            return replace(claim, count=counts[-1]), end + 1
        if head in (Word.EVERYTHING, Word.NOTHING) and _is_handed_over(tokens[end + 1 :], clause):
            return replace(claim, count=ALL if head is Word.EVERYTHING else 0), end + 1
        if head is not Word.ITEM:
            if words == [Word.THE, Word.REST] and (self.claims or clause.verb in _HANDING):
                return claim, end
            is_owned = clause.owner is not None or after in _PERSONS
            if self.topic is None or not (counts and is_owned and head in _ENDS_A_BARE_COUNT):
                return None
            if counts[-1] > self.scenario.issues[self.topic].units:
                return None
        else:
            self.topic, end = tokens[end].value, end + 1
        claim = replace(claim, item=self.topic)
        goes_on = claimed_to == at - 1 and tokens[at - 1].word in (Word.AND, Word.FOR)
        is_given = head is Word.ITEM and (clause.verb in _HANDING or after is Word.FOR)
        if {Word.MORE, Word.LESS} & {*words} and (counts or (is_given and Word.A in words)):
            step = (counts or [1])[-1]
            return replace(claim, count=-step if Word.LESS in words else step, relative=True), end
        if counts or Word.NO in words:
            return replace(claim, count=counts[-1] if counts else 0), end
        if words == [Word.A] and (is_given or goes_on) and after is not Word.OTHER:
            return replace(claim, count=1, relative=clause.verb is Word.SWAP), end
        if Word.REST in words:
            return None
        if goes_on and self.claims[-1].count == ALL and words in ([], [Word.THE]):
            return claim, end
        if is_given and words == [Word.THE] and after is not Word.OTHER:
            return claim, end
        if clause.verb is Word.SWAP and words in ([Word.MY], [Word.YOUR]):
            return claim, end
        return None


def _is_handed_over(rest: list[Token], clause: _Clause) -> bool:
    """Whether "everything" or "nothing" is a share, as it isn't in "we have nothing to do"."""
    after, then = ([token.word for token in rest[:2]] + [None, None])[:2]
    if after in (Word.FOR, Word.TO):
        return then in _PERSONS
    return clause.verb is not None and after is not Word.OTHER
