"""A prompt as the model reads it, and the tokens that spell any of its words."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tomviz.core.sites import Index, Site, numbered
from tomviz.errors import TomvizError

Messages = Sequence[Mapping[str, str]]
"""A conversation, in which each message has a "role" and its "content"."""


@dataclass(frozen=True)
class Text:
    """Each of `ids` spells `text` up to its offset in `ends`. `answers` are their own tokens."""

    text: str
    ids: tuple[int, ...]
    ends: tuple[int, ...]
    answers: tuple[tuple[int, ...], ...] = ()

    @property
    def tokens(self) -> list[str]:
        return [self.text[start:end] for start, end in pairwise((0, *self.ends))]

    def positions(self, tokens: Index | str) -> list[int]:
        """Words must occur just once, and stand for every token that spells some of them."""
        if not isinstance(tokens, str):
            return numbered(tokens, len(self.ids), "The prompt has tokens").tolist()
        if not tokens or tokens not in self.text:
            raise TomvizError(f"The prompt doesn't have the words {tokens!r}.")
        if (start := self.text.index(tokens)) != self.text.rindex(tokens):
            raise TomvizError(
                f"The prompt has {tokens!r} more than once. Give more of the words around it, or "
                "the tokens' positions."
            )
        final = min(bisect_left(self.ends, start + len(tokens)), len(self.ends) - 1)
        return list(
            range(bisect_right(self.ends, start), bisect_right(self.ends, self.ends[final]))
        )

    def locate(self, site: Site) -> Site:
        """The same site, with positions in place of words."""
        keys = None if site.keys is None else self.positions(site.keys)
        return replace(site, tokens=self.positions(site.tokens), keys=keys)


def shared_length(*sequences: Sequence[object]) -> int:
    parted = (i for i, own in enumerate(zip(*sequences, strict=False)) if len(set(own)) > 1)
    return next(parted, min(map(len, sequences)))


def listed(words: Sequence[str], joint: str = "and") -> str:
    """As in "tea, milk and sugar"."""
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
