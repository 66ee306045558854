"""Text as sentences of tokens."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tomviz.belief.lines import lexicon

_LETTER = r"[\w\u0300-\u036f]"
_CLITIC = r"['’](?:s|d|ll|re|ve|m)\b"
_WORD = rf"(?:Mr|Mrs|Ms|Mx|Dr|Prof)\.|{_LETTER}+(?:(?:-|(?!{_CLITIC})['’]|\.(?=\d)){_LETTER}+)*"


@dataclass(frozen=True)
class Token:
    text: str
    space_before: str = ""
    is_quoted: bool = False

    @property
    def is_capitalised(self) -> bool:
        return self.text[0].isupper() and not self.text.isupper()


@dataclass(frozen=True, eq=False)
class Sentence:
    """A whole sentence is searched for each word, so a very long one is cut into pieces."""

    tokens: tuple[Token, ...]
    is_cut_from_last: bool = False

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, index: int) -> str:
        """The word in lower case, or "" off either end."""
        return self._words[index] if 0 <= index < len(self.tokens) else ""

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def words(self, start: int, stop: int) -> list[str]:
        return self._words[max(start, 0) : max(stop, 0)]

    @cached_property
    def _words(self) -> list[str]:
        return [one.text.lower().replace("’", "'") for one in self.tokens]

    def starts_at(self, index: int) -> bool:
        return not (
            self.is_cut_from_last or any(one.text[0].isalnum() for one in self.tokens[:index])
        )

    def after_adverbs(self, index: int) -> int:
        """The first position from `index` on that isn't an adverb."""
        while lexicon.is_adverb(self[index]) or (self[index], self[index + 1]) in _ADVERB_PAIRS:
            index += 2 if (self[index], self[index + 1]) in _ADVERB_PAIRS else 1
        return index


LONGEST_SENTENCE = 100  # tokens
_ADVERB_PAIRS = {("no", "longer"), ("at", "once"), ("at", "last"), ("very", "much")}


def split(text: str) -> list[Sentence]:
    pattern = rf"(\s*)({_CLITIC}|{_WORD}|\S)"
    sentences: list[list[Token]] = []
    quoted = ended = False
    for space, word in re.findall(pattern, text):
        if not sentences or (ended and space and not word[0].islower()):
            sentences.append([])
        sentences[-1].append(Token(word, space, quoted))
        if word in '"“”':
            quoted = not quoted
        else:
            ended = word in ".!?"
    return [
        Sentence(tuple(tokens[start : start + LONGEST_SENTENCE]), is_cut_from_last=start > 0)
        for tokens in sentences
        for start in range(0, len(tokens), LONGEST_SENTENCE)
    ]
