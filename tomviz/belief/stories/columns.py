"""The table in a file of stories, and what each of its columns holds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, dropwhile, islice
from textwrap import shorten

from tomviz.belief.stories import passages, records
from tomviz.belief.stories.records import Record
from tomviz.data.records import table_in
from tomviz.data.tables import (
    DELIMITERS,
    NoTableError,
    Row,
    in_row,
    letters_of,
    split_rows,
    tidy,
    tidy_lines,
    wrong_width,
)
from tomviz.errors import TomvizError

ROLES = tuple(dict.fromkeys([*passages.ROLES, *records.COLUMNS]))
PREVIEW_ROWS = 3

_OWN = "own "
_REPEATED = {"option": "option", "wrong": "wrong_answer"}
_ROLE_BY_LETTERS = {letters_of(role): role for role in ROLES} | {
    "passage": "story",
    "right": "answer",
    "options": "option",
}

_ROWS_SAMPLED, _CHARACTERS_SAMPLED = 50, 200_000
_NAME = re.compile(r"[^\s。？]{0,30}(?:\s[^\s。？]{1,30}){0,4}")
_PER_CONDITION = ("story", "question", "answer", "wrong")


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
    claims = zip(passages.roles_of(tuple(names)), names, values, strict=True)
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
    is_split = any(passages.fields_of(record).get("setup", ()))
    unused = (None, "place", "story") if is_split else (None, "place", "setup", "event", "percept")
    named = zip(record.items(), passages.roles_of(tuple(record)), strict=True)
    own = _as_texts({name: value for (name, value), role in named if role in unused})
    return {_OWN + name if _outranks_parts(name) else name: text for name, text in own}


def _outranks_parts(name: str) -> bool:
    """Whether a column so named would be taken for a part, in a table of split passages."""
    return passages.roles_of(("question", "answer", name))[-1] not in (None, "place", "story")


def _as_texts(values: Mapping[str, object], within: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _as_texts(value, "" if name == "own_columns" else f"{within}{name}.")
            continue
        items = value if isinstance(value, list) else [value]
        if text := tidy(", ".join(str(one) for one in items if isinstance(one, str | bool))):
            yield tidy(within + name), text


def _is_known(name: str) -> bool:
    return any((*passages.roles_of((name,)), *records.column_names([name])))


def _position(column: str, names: Sequence[str]) -> int:
    keys = [letters_of(name) for name in names]
    if letters_of(column) in keys:
        return keys.index(letters_of(column))
    if column.isdecimal() and len(column) < 5 and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise TomvizError(f"There is no column {column!r}. Give its name, or 1 to {len(names)}.")


def bigtom_rows(text: str) -> Iterator[Row] | None:
    """Those of BigToM's whole layout, which is the only one with so many sentences in a row."""
    counts = ((row.sentences, own) for own in DELIMITERS for row in _sample(text, own))
    sentences, delimiter = max(counts, default=(0, ""))
    is_wide = sentences > len(records.COLUMNS) + 2
    return dropwhile(_is_title, split_rows(text, delimiter)) if is_wide else None


def named_records(text: str) -> Iterator[Record] | None:
    """Those under a header whose names are known."""
    table = table_in(text, _is_header, tidy_lines, any_order=True)
    return map(_record, table.rows) if table else None


def unnamed_records(text: str, may_guess: bool) -> Iterator[Record] | None:
    """Those of any other table. With no header, its columns are numbered from 1.

    It `may_guess` that a story, a question and two answers in that order are as in BigToM's files
    for one condition, where the right answer comes first. A further column could be anything.
    """
    (_, width), delimiter = max((_regularity(text, own), own) for own in DELIMITERS)
    if width < 3:
        return None
    rows = dropwhile(lambda row: row.is_title(width), split_rows(text, delimiter, tidy_lines))
    if not (first := next(rows, None)):
        return None
    # A header that was sorted in among the rows is the one that holds no sentence.
    top = next((row for row in _sample(text, delimiter) if _could_name(row, width)), None)
    if top and (names := set(map(letters_of, top.cells))):
        table = table_in(text, lambda own: set(map(letters_of, own)) == names, tidy_lines)
        return map(_record, table.rows) if table else None
    header = tuple(str(number + 1) for number in range(max(width, first.width)))
    if may_guess and len(header) == len(_PER_CONDITION) and _is_per_condition(first):
        header = _PER_CONDITION
    return (_unnamed_record(row, header) for row in chain([first], rows))


def _is_header(names: Sequence[str]) -> bool:
    if any("que" in name.lower() for name in names) and passages.is_complete(names):
        return True
    known = set(records.column_names(names)) - {None}
    if is_header := len(known) >= 3 and records.names_endings(names):
        records.check_header(names)
    return is_header


def _record(row: Row) -> Record:
    """Tells separators that were left off a row's end from a missing one that shifted its cells."""
    with in_row(row.number):
        names, least = _layout(row.header)
        roles = zip(passages.roles_of(names), row.cells, strict=False)
        asks = all(_is_question(cell) for role, cell in roles if role == "question")
        if len(row.cells) != len(names) and not (least <= len(row.cells) and asks):
            raise wrong_width(len(row.cells), len(names))
        if _could_name(row, len(names)) and passages.is_complete(names):
            raise TomvizError(
                "it looks like a header, but not all of its names are known. Spell it as the first "
                "one is spelled or, if it is a story, end its question with a question mark."
            )
    return f"Row {row.number}", Row(row.number, row.cells, names).fields


@lru_cache(maxsize=16)
def _layout(header: tuple[str, ...]) -> tuple[tuple[str, ...], int]:
    """A different name for each column, and how many cells it takes to reach the last known one."""
    names = tuple(
        own if own and header.count(own) == 1 else f"{own} {number}".strip()
        for number, own in enumerate(header, 1)
    )
    roles = zip(records.column_names(header), passages.roles_of(names), strict=True)
    return names, max((at + 1 for at, own in enumerate(roles) if any(own)), default=len(header))


def _unnamed_record(row: Row, header: tuple[str, ...]) -> Record:
    if row.width > len(header):
        with in_row(row.number):
            raise wrong_width(row.width, len(header), "the rest of the table")
    return _record(Row(row.number, (*row.cells, *[""] * len(header))[: len(header)], header))


def _could_name(row: Row, width: int) -> bool:
    is_terse = all(map(_NAME.fullmatch, row.cells))
    return is_terse and not (row.sentences or row.is_title(width))


def _sample(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(TomvizError):
        rows.extend(islice(split_rows(text[:_CHARACTERS_SAMPLED], delimiter), _ROWS_SAMPLED))
    return rows


def _regularity(text: str, delimiter: str) -> tuple[tuple[int, int], int]:
    """How well a separator suits the first rows, and their usual width under it."""
    rows = [row for row in _sample(text, delimiter) if row.width >= 3]
    widths = Counter(row.width for row in rows)
    width, count = max(widths.items(), key=lambda own: own[1], default=(0, 0))
    return (sum(any(map(_is_question, row.cells)) for row in rows), count), width


def _is_per_condition(row: Row) -> bool:
    """The wrong answer must echo the rest of the row, as a category or a note seldom does."""
    story, question, right, wrong = row.cells[: len(_PER_CONDITION)]
    is_worded = all(len(own) > 1 and not own.isdecimal() for own in (right, wrong))
    told, offered = (
        set(re.findall(r"\w+", own.casefold()))
        for own in (f"{story} {question} {right} yes no true false", wrong)
    )
    return _is_question(question) and is_worded and bool(told & offered)


def _is_question(cell: str) -> bool:
    return cell.endswith("?")


def _is_title(row: Row) -> bool:
    """Judged by its few sentences: a story's row with too few cells is a fault to report."""
    return len(re.findall(r"[.?!](?!\w)", " ".join(row.cells))) < 4
