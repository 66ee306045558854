"""Which model a result came from."""

import re
from dataclasses import dataclass
from pathlib import Path

PEFT = "peft:"
"""In a model's name, it comes before the folder of someone else's adapter."""


@dataclass(frozen=True)
class ModelInfo:
    """A loaded model. `revision` is a Hub commit, or a fingerprint of a local folder's files."""

    name: str
    revision: str
    dtype: str
    n_layers: int
    width: int

    @property
    def short_name(self) -> str:
        return short_name(self.name)

    def fits(self, other: "ModelInfo") -> bool:
        """Whether what was learned on this one suits the other, in whatever precision.

        A Hub model's revisions mostly mend its card. A local folder's revision changes when its
        files do, and a taught model's with its adapter, and then so may their weights.
        """
        alike = (self.name, self.n_layers, self.width) == (other.name, other.n_layers, other.width)
        may_change = Path(self.name).is_absolute() or split_name(self.name)[1]
        return alike and (not may_change or self.revision == other.revision)


def split_name(name: str) -> tuple[str, str | None]:
    """The stock model's name, and the adapter that the name adds to it."""
    found = re.fullmatch(rf"(.+)\+(belief(?:-[a-z0-9.-]+)?|{PEFT}.+)", name)
    return (found[1], found[2]) if found else (name, None)


def short_name(name: str) -> str:
    stock, adapter = split_name(name)
    if adapter and adapter.startswith(PEFT):
        return f"{_last_part(stock)} with {_last_part(adapter)}"
    return "taught " * bool(adapter) + _last_part(stock)


def _last_part(path: str) -> str:
    return path.replace("\\", "/").rsplit("/", 1)[-1]
