"""Laying prompts out so that a prefix which they share appears once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass
class Trie:
    """Rows of (token, position), and for each prompt the rows that spell it.

    `fresh[i]` is the run of rows that prompt i added, which is always the end of its path.
    """

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    fresh: list[slice] = field(default_factory=list)
    _children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, ids: Sequence[int]) -> None:
        first, path, parent = len(self.tokens), [], -1
        for position, token in enumerate(ids):
            if (parent, token) not in self._children:
                self._children[parent, token] = len(self.tokens)
                self.tokens.append(token)
                self.positions.append(position)
            parent = self._children[parent, token]
            path.append(parent)
        self.paths.append(path)
        self.fresh.append(slice(first, len(self.tokens)))


def pack(prompts: Iterable[Sequence[int]], rows: int) -> Trie:
    """A trie of the first prompts, up to the one with which it reaches `rows`."""
    trie = Trie()
    for ids in prompts:
        trie.add(ids)
        if len(trie.tokens) >= rows:
            break
    return trie
