"""A story as the words that a tagger reads, and how a tag on each turns it into the rewrite.

A word is kept, dropped, replaced by a pronoun, or made to agree as a verb. So a rewrite can't
add, lose or move anything else.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tomviz.belief.stories.story import Story
from tomviz.engine.protocol import Tag

KEEP, DROP, AGREE = "(keep)", "(drop)", "(agree)"
SECOND = ("you", "your", "yours", "yourself", "yourselves")
FIRST = ("I", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves")
TAGS = (KEEP, DROP, AGREE, "'ve", *SECOND, *FIRST)
OPTIONS = (len(TAGS), 2, 2)
"""For each word: its tag, whether that takes a capital, and whether the protagonist missed it."""
TOLD = ("setup", "event", "missed", "noticed", "question", "answer_if_noticed", "answer_if_missed")
MISSING_IT = TOLD[:3]
"""The parts of the telling in which the protagonist misses the event."""

_CLITIC = r"['’](?:s|d|ll|re|ve|m)\b"
_LETTERS = r"[\w\u0300-\u036f]+"
WORD = re.compile(rf"{_CLITIC}|{_LETTERS}(?:(?:-|(?!{_CLITIC})['’]){_LETTERS})*|\S")

_SHARED = {"has": "have", "hasn't": "haven't", "does": "do", "doesn't": "don't"}
_AFTER_YOU = {"is": "are", "isn't": "aren't", "'s": "'re", "was": "were", "wasn't": "weren't"}
_AFTER_I = {"is": "am", "isn't": "am not", "'s": "'m", "are": "am", "aren't": "am not"}
_AFTER_I |= {"'re": "'m", "was": "was", "were": "was", "weren't": "wasn't"}
_OPENING_A_CLAUSE = ("", ".", "while", "when", "because", "although", "if", "so")


class Word(NamedTuple):
    """`start` is its place in its `part`, and `space` is what comes before it."""

    part: str
    start: int
    space: str
    text: str

    @property
    def is_answer(self) -> bool:
        return self.part.startswith("answer")

    def retold(self, tag: str, is_capital: bool = False) -> str:
        """With its space."""
        if tag in (KEEP, DROP):
            return (self.space + self.text) * (tag == KEEP)
        word = (
            _agreeing(self.text.lower().replace("’", "'"), self.is_answer) if tag == AGREE else tag
        )
        word = word.replace("'", "’") if "’" in self.text else word
        return self.space + (word.capitalize() if is_capital else word)


@dataclass(frozen=True)
class Reading:
    request: Tag
    words: Sequence[Word]

    @classmethod
    def of(cls, story: Story) -> "Reading":
        text, words, starts = "", list[Word](), list[int]()
        for part in (part for part in TOLD if getattr(story, part)):
            text, told, end = f"{text}\n{part.partition('_')[0]}: ", getattr(story, part), 0
            for found in WORD.finditer(told):
                words.append(Word(part, found.start(), told[end : found.start()], found[0]))
                starts.append(len(text) + found.start())
                end = found.end()
            text += told
        return cls(Tag(story.protagonist, text, tuple(starts)), words)


def verbs_of_subjects(words: Sequence[Word], tags: Sequence[str]) -> list[int]:
    """The places of verbs that directly follow a subject which has become “you”, and so agree."""
    from lemminflect import getAllLemmas

    texts = ["", *(word.text.lower().replace("’", "'") for word in words)]
    return [
        at + 1
        for at, (before, subject, verb) in enumerate(zip(texts, texts[1:], texts[2:], strict=False))
        if (tags[at], tags[at + 1]) == ("you", KEEP)
        and (subject in ("he", "she") or before in _OPENING_A_CLAUSE)
        and verb != "'s"  # which may be “is”, “has” or a possessive
        and (verb in _SHARED | _AFTER_YOU or (verb.endswith("s") and "VERB" in getAllLemmas(verb)))
    ]


def _agreeing(verb: str, in_first_person: bool) -> str:
    from lemminflect import getLemma  # which imports spaCy wherever that happens to be installed

    irregular = _SHARED | (_AFTER_I if in_first_person else _AFTER_YOU)
    if verb in irregular or not verb.endswith("s"):
        return irregular.get(verb, verb)
    prefix, hyphen, last = verb.rpartition("-")
    return prefix + hyphen + next(iter(getLemma(last, "VERB")), last[:-1])
