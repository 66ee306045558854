"""Laying texts out so that a prefix which they share appears once."""

from collections.abc import Hashable, Iterable, Sequence


class Trie:
    """Rows of (token, position), and for each text the path of rows that spells it.

    `fresh[i]` is the run of rows that text i added, which is always the end of its path.
    """

    def __init__(self, texts: Iterable[Sequence[int]] = ()) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.paths: list[list[int]] = []
        self.fresh: list[slice] = []
        self._children: dict[tuple[int, int, Hashable], int] = {}
        for ids in texts:
            self.add(ids)

    def add(self, ids: Sequence[int], edits: Sequence[Hashable] = ()) -> list[int]:
        """Returns the text's path. Tokens whose `edits` differ share no row."""
        first, path, parent = len(self.tokens), [], -1
        for position, token in enumerate(ids):
            if (key := (parent, token, edits and edits[position])) not in self._children:
                self._children[key] = len(self.tokens)
                self.tokens.append(token)
                self.positions.append(position)
            parent = self._children[key]
            path.append(parent)
        self.paths.append(path)
        self.fresh.append(slice(first, len(self.tokens)))
        return path
