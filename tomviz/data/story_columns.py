"""Columns that can't be told from their names, and the user's word on what each one holds."""

from collections.abc import Mapping, Sequence
from textwrap import shorten

from tomviz.data import passage_records, story_records
from tomviz.data.tables import NoTableError, letters_of
from tomviz.errors import TomvizError

ROLES = tuple(dict.fromkeys([*passage_records.ROLES, *story_records.COLUMNS]))
PREVIEW_ROWS = 3

_REPEATED = {"option": "option", "wrong": "wrong_answer"}
_ROLE_BY_LETTERS = {letters_of(role): role for role in ROLES} | {
    "passage": "story",
    "right": "answer",
    "options": "option",
}


class UnknownColumnsError(NoTableError):
    """`preview` has the first few records."""

    def __init__(self, preview: Sequence[Mapping[str, object]]) -> None:
        self.preview = preview
        names = shorten(", ".join(name[:30] for name in preview[0]), 200, placeholder=" …")
        super().__init__(
            f"What its columns hold can't be told from their names: {names}. It needs a header row "
            "with story, question, answer and either options or wrong, or else with "
            f"{', '.join(story_records.COLUMNS)}. Or say which is which, by name or number, as in "
            "`--columns story=1,question=2,answer=3,wrong=4`."
        )


def renamed(record: Mapping[str, object], columns: str) -> dict[str, object]:
    """`columns` is such as "story=Text,question=2", or a role or "-" for each column in turn.

    A column that it leaves out is kept, unless its name claims a role that was given to another.
    """
    names, values, found = list(record), list(record.values()), dict[str, object]()
    roles, taken = set(), set()
    for turn, entry in enumerate(columns.split(","), 1):
        typed, _, column = entry.partition("=")
        taken.add(at := _position(column.strip() or str(turn), names))
        if not letters_of(typed):
            continue
        if not (role := _ROLE_BY_LETTERS.get(letters_of(typed))):
            raise TomvizError(f"{typed.strip()!r} is no role of a column. Use {', '.join(ROLES)}.")
        if role in found:
            raise TomvizError(f"Two columns are given as {role}. Choose one.")
        found[f"{_REPEATED[role]}{turn:02}" if role in _REPEATED else role] = values[at]
        roles.add(role)
    claims = zip(passage_records.roles_of(tuple(names)), record.items(), strict=True)
    kept = (own for at, (role, own) in enumerate(claims) if at not in taken and role not in roles)
    return dict(kept) | found


def _position(column: str, names: Sequence[str]) -> int:
    keys = [letters_of(name) for name in names]
    if letters_of(column) in keys:
        return keys.index(letters_of(column))
    if column.isdecimal() and len(column) < 5 and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise TomvizError(f"There is no column {column!r}. Give its name, or 1 to {len(names)}.")
