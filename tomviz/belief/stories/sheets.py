"""Finding the table in a file of stories, and what its rows are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, dropwhile, islice

from tomviz.belief.stories import passage_records, records
from tomviz.belief.stories.records import Record
from tomviz.data.headers import rows_under_header
from tomviz.data.tables import (
    DELIMITERS,
    Row,
    in_row,
    letters_of,
    split_rows,
    tidy_lines,
    wrong_width,
)
from tomviz.errors import TomvizError

_ROWS_SAMPLED, _CHARACTERS_SAMPLED = 50, 200_000
_NAME = re.compile(r"[^\s。？]{0,30}(?:\s[^\s。？]{1,30}){0,4}")
_PER_CONDITION = ("story", "question", "answer", "wrong")


def bigtom_rows(text: str) -> Iterator[Row] | None:
    """Those of BigToM's whole layout, which is the only one with so many sentences in a row."""
    counts = ((row.sentences, own) for own in DELIMITERS for row in _sample(text, own))
    sentences, delimiter = max(counts, default=(0, ""))
    is_wide = sentences > len(records.COLUMNS) + 2
    return dropwhile(_is_title, split_rows(text, delimiter)) if is_wide else None


def named_records(text: str) -> Iterator[Record] | None:
    """Those under a header whose names are known."""
    rows = rows_under_header(text, _is_header, tidy_lines, any_order=True)
    return None if rows is None else map(_record, rows)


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
        named = rows_under_header(text, lambda own: set(map(letters_of, own)) == names, tidy_lines)
        return None if named is None else map(_record, named)
    header = tuple(str(number + 1) for number in range(max(width, first.width)))
    if may_guess and len(header) == len(_PER_CONDITION) and _is_per_condition(first):
        header = _PER_CONDITION
    return (_unnamed_record(row, header) for row in chain([first], rows))


def _is_header(names: Sequence[str]) -> bool:
    if any("que" in name.lower() for name in names) and passage_records.is_complete(names):
        return True
    known = set(records.column_names(names)) - {None}
    if is_header := len(known) >= 3 and records.names_endings(names):
        records.check_header(names)
    return is_header


def _record(row: Row) -> Record:
    """Tells separators that were left off a row's end from a missing one that shifted its cells."""
    with in_row(row.number):
        names, least = _layout(row.header)
        roles = zip(passage_records.roles_of(names), row.cells, strict=False)
        asks = all(_is_question(cell) for role, cell in roles if role == "question")
        if len(row.cells) != len(names) and not (least <= len(row.cells) and asks):
            raise wrong_width(len(row.cells), len(names))
        if _could_name(row, len(names)) and passage_records.is_complete(names):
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
    roles = zip(records.column_names(header), passage_records.roles_of(names), strict=True)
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
