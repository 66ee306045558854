"""Columns that aren't named for a story's parts: the user's own, or ones that they explain."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import shorten

from tomviz.belief.stories import passage_records, records
from tomviz.data.tables import NoTableError, letters_of, tidy
from tomviz.errors import TomvizError

ROLES = tuple(dict.fromkeys([*passage_records.ROLES, *records.COLUMNS]))
PREVIEW_ROWS = 3

_OWN = "own "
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
            f"{', '.join(records.COLUMNS)}. Or say which is which, by name or number, as in "
            "`--columns story=1,question=2,answer=3,wrong=4`."
        )


def renamed(record: Mapping[str, object], columns: str) -> dict[str, object]:
    """`columns` is such as "story=Text,question=2", or a role or "-" for each column in turn.

    Any other column is kept, and becomes the user's own if its name claims a role that it lacks.
    """
    names, values, found = list(record), list(record.values()), dict[str, object]()
    roles, taken, passed = set(), set(), set()
    for turn, entry in enumerate(columns.split(","), 1):
        typed, _, column = entry.partition("=")
        at = _position(column.strip() or str(turn), names)
        if not letters_of(typed):
            passed.add(at)
            continue
        if not (role := _ROLE_BY_LETTERS.get(letters_of(typed))):
            raise TomvizError(f"{typed.strip()!r} is no role of a column. Use {', '.join(ROLES)}.")
        if role in found:
            raise TomvizError(f"Two columns are given as {role}. Choose one.")
        found[f"{_REPEATED[role]}{turn:02}" if role in _REPEATED else role] = values[at]
        roles.add(role)
        taken.add(at)
    claims = zip(passage_records.roles_of(tuple(names)), names, values, strict=True)
    kept = {
        _OWN + name if (at in passed and _is_known(name)) or role in roles else name: value
        for at, (role, name, value) in enumerate(claims)
        if at not in taken
    }
    return kept | found


def own_columns(record: Mapping[str, object], is_passage: bool) -> dict[str, str]:
    """What a record holds beside its story, under names that read back as the user's own."""
    if not is_passage:
        parts = zip(record.items(), records.column_names(list(record)), strict=True)
        return dict(_as_texts({name: value for (name, value), part in parts if not part}))
    is_split = any(passage_records.fields_of(record).get("setup", ()))
    unused = (None, "place", "story") if is_split else (None, "place", "setup", "event", "percept")
    named = zip(record.items(), passage_records.roles_of(tuple(record)), strict=True)
    own = _as_texts({name: value for (name, value), role in named if role in unused})
    return {_OWN + name if _outranks_parts(name) else name: text for name, text in own}


def _outranks_parts(name: str) -> bool:
    """Whether a column so named would be taken for a part, in a table of split passages."""
    return passage_records.roles_of(("question", "answer", name))[-1] not in (
        None,
        "place",
        "story",
    )


def _as_texts(values: Mapping[str, object], within: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _as_texts(value, "" if name == "own_columns" else f"{within}{name}.")
            continue
        items = value if isinstance(value, list) else [value]
        if text := tidy(", ".join(str(one) for one in items if isinstance(one, str | bool))):
            yield tidy(within + name), text


def _is_known(name: str) -> bool:
    return any((*passage_records.roles_of((name,)), *records.column_names([name])))


def _position(column: str, names: Sequence[str]) -> int:
    keys = [letters_of(name) for name in names]
    if letters_of(column) in keys:
        return keys.index(letters_of(column))
    if column.isdecimal() and len(column) < 5 and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise TomvizError(f"There is no column {column!r}. Give its name, or 1 to {len(names)}.")
