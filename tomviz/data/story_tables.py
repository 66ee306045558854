"""Finding the table in a file of stories, and what its rows are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice

from tomviz.data import passage_records, story_records
from tomviz.data.story_records import Record
from tomviz.data.tables import DELIMITERS, Row, header_splits, in_row, split_rows, wrong_width
from tomviz.errors import TomvizError

_ROWS_SAMPLED, _CHARACTERS_SAMPLED = 20, 200_000
_PER_CONDITION = ("story", "question", "answer", "wrong1", "wrong2", "wrong3")


def bigtom_rows(text: str) -> Iterator[Row] | None:
    """Those of BigToM's whole layout, which is the only one with so many sentences in a row."""
    _, delimiter, cells = max(header_splits(text), key=lambda split: _count_sentences(split[2]))
    is_wide = _count_sentences(cells) > len(story_records.COLUMNS) + 2
    return dropwhile(_is_title, split_rows(text, delimiter)) if is_wide else None


def named_records(text: str) -> Iterator[Record] | None:
    """Those under a header whose names are known."""
    splits = header_splits(text)
    index, delimiter, cells = max(splits, key=lambda split: _count_own_names(split[2]))
    if _count_own_names(cells) >= 3 and story_records.names_endings(cells):
        rows = split_rows(text, delimiter, index)
        header = next(rows)
        if not passage_records.is_complete(header.cells):
            with in_row(header.number):
                story_records.check_header(header.cells)
        return _under(header.cells, rows)
    for index, delimiter, cells in splits:
        if len(cells) < 100 and passage_records.is_complete(cell.strip('" “”') for cell in cells):
            rows = split_rows(text, delimiter, index)
            return _under(next(rows).cells, rows)
    return None


def unnamed_records(text: str, may_guess: bool) -> Iterator[Record] | None:
    """Those of any other table. With no header, its columns are numbered from 1.

    It `may_guess` that a story, a question and answers in that order are as in BigToM's files for
    one condition, where the right answer comes first.
    """
    (_, width), delimiter = max((_regularity(text, own), own) for own in DELIMITERS)
    if width < 3:
        return None
    rows = dropwhile(lambda row: _width(row) < 3, split_rows(text, delimiter))
    first = next(rows)
    if not _count_sentences(first.cells):
        return _under(first.cells, rows)
    names: Sequence[str] = [str(number + 1) for number in range(max(width, _width(first)))]
    if may_guess and _is_per_condition(first):
        names = _PER_CONDITION
    return (_record(names, row, least=3) for some in ([first], rows) for row in some)


def _under(header: Sequence[str], rows: Iterator[Row]) -> Iterator[Record]:
    """Files that were joined end to end repeat their header."""
    names = [name if header.count(name) == 1 else f"{name} {at}" for at, name in enumerate(header)]
    roles = zip(
        story_records.column_names(header), passage_records.roles_of(tuple(names)), strict=True
    )
    least = max((at + 1 for at, own in enumerate(roles) if any(own)), default=len(header))
    return (_record(names, row, least) for row in rows if row.cells != tuple(header))


def _record(names: Sequence[str], row: Row, least: int) -> Record:
    """Tells dropped or surplus trailing separators from a stray one that shifted the cells."""
    record: dict[str, object] = dict(zip(names, row.cells, strict=False))
    roles = zip(passage_records.roles_of(tuple(names)), row.cells, strict=False)
    asks = all(cell.endswith("?") for role, cell in roles if role == "question")
    is_whole = least <= len(row.cells) and _width(row) <= len(names) and asks
    if len(row.cells) != len(names) and not is_whole:
        with in_row(row.number):
            raise wrong_width(len(row.cells), len(names))
    return f"Row {row.number}", record


def _regularity(text: str, delimiter: str) -> tuple[tuple[int, int], int]:
    """How well a separator suits the first rows, and their usual width under it."""
    rows: list[Row] = []
    with suppress(TomvizError):
        rows.extend(islice(split_rows(text[:_CHARACTERS_SAMPLED], delimiter), _ROWS_SAMPLED))
    widths = Counter(_width(row) for row in rows if _width(row) >= 3)
    width, count = max(widths.items(), key=lambda own: own[1], default=(0, 0))
    questions = sum(any(map(_is_question, row.cells)) for row in rows if _width(row) >= 3)
    return (questions, count), width


def _is_per_condition(row: Row) -> bool:
    _, question, *answers = row.cells[: _width(row)]
    is_worded = all(len(answer) > 1 and not answer.isdecimal() for answer in answers)
    return _is_question(question) and len(answers) in (2, 3) and is_worded


def _is_question(cell: str) -> bool:
    return cell.endswith("?")


def _width(row: Row) -> int:
    return max(at + 1 for at, cell in enumerate(row.cells) if cell)


def _is_title(row: Row) -> bool:
    """Judged by its few sentences: a story's row with too few cells is a fault to report."""
    return len(re.findall(r"[.?!](?!\w)", " ".join(row.cells))) < 4


def _count_own_names(cells: Sequence[str]) -> int:
    return len(set(story_records.column_names(cells)) - {None})


def _count_sentences(cells: Sequence[str]) -> int:
    return sum(cell.strip().rstrip('"”').endswith((".", "?", "!")) for cell in cells)
