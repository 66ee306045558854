"""A turn as a file has it, before its speaker and scenario are known."""

from dataclasses import dataclass

BACKSTAGE = {"system", "developer", "tool", "function"}
MAX_NAME_CHARACTERS = 40


@dataclass(frozen=True)
class Remark:
    """`place` is where a message should point: "Line 3" or "Message 3"."""

    place: str
    name: str
    text: str
