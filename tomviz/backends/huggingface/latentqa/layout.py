"""One row of tokens that holds a text's placeholders, and many questions after them.

Every question sees the placeholders of its own lines and nothing of the other questions, at the
positions that it would have if it were asked alone. So one pass serves them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import torch
from torch import Tensor


@dataclass
class Layout:
    """Each token's id and position, its query's number or -1, and how many placeholders it sees."""

    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    seen: list[int] = field(default_factory=list)

    @classmethod
    def of_placeholders(cls, ids: Sequence[int]) -> Self:
        count = range(len(ids))
        return cls(list(ids), list(count), [-1] * len(ids), [n + 1 for n in count])

    def append(self, owner: int, seen: int, ids: Sequence[int]) -> int:
        """Add to a query, and return the row of its last token."""
        start = seen + self.owners.count(owner)
        self.ids += ids
        self.positions += range(start, start + len(ids))
        self.owners += [owner] * len(ids)
        self.seen += [seen] * len(ids)
        return len(self.ids) - 1

    def visible(self, first_row: int) -> Tensor:
        """[rows from `first_row` on, all rows]"""
        rows, owners, seen = torch.arange(len(self.ids)), *torch.tensor([self.owners, self.seen])
        own = (owners[first_row:, None] == owners) & (rows[first_row:, None] >= rows)
        return own | (rows < seen[first_row:, None])

    def without_placeholders(self) -> Self:
        """The questions alone, after the first token."""
        rows = [row for row, owner in enumerate(self.owners) if owner >= 0 or not row]
        columns = (self.ids, self.positions, self.owners)
        ids, positions, owners = ([own[row] for row in rows] for own in columns)
        return type(self)(ids, positions, owners, [1] * len(rows))
