"""A file of records, whether it is a JSON list, JSON Lines or a table under a header."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from heapq import merge
from itertools import chain, islice, takewhile
from typing import NamedTuple

from tomviz.data.files import parse_json
from tomviz.data.tables import DELIMITERS, Row, in_row, letters_of, tidy, typed_rows, wrong_width
from tomviz.errors import TomvizError

Record = tuple[int, object]
"""Its row's number, and what the row holds."""

IsHeader = Callable[[Sequence[str]], bool]
"""It is asked about those cells of a row that are short enough to be names, and may find fault."""

_ROWS_SEARCHED, _ROWS_SAMPLED = 20_001, 20
_LONGEST_NAME = 60


class Table(NamedTuple):
    titles: list[Row]
    rows: Iterator[Row]


def records_in(
    text: str, is_header: Callable[[Collection[str]], bool], clean: Callable[[str], str] = tidy
) -> list[Record] | None:
    """`is_header` sees a row's names as `letters_of` has them. None means that none passed."""
    opening = text.lstrip()[:1]
    if opening == "[":
        return list(enumerate(parse_json(text), 1))
    if opening == "{":
        lines = enumerate(text.split("\n"), 1)
        return [(number, parse_json(line, number)) for number, line in lines if line.strip()]

    def names_fields(names: Sequence[str]) -> bool:
        if found := is_header(list(map(letters_of, names))):
            check_names(names)
        return found

    table = table_in(text, names_fields, clean)
    return [(row.number, row.fields) for row in table.rows] if table else None


def fields_of(record: object) -> dict[str, object]:
    """By `letters_of` their names."""
    if not isinstance(record, dict):
        raise TomvizError("it isn't an object with named fields.")
    check_names(record)
    return {letters_of(name): value for name, value in record.items()}


def check_names(names: Collection[str]) -> None:
    keys = list(filter(None, map(letters_of, names)))
    if len(set(keys)) < len(keys):
        raise TomvizError(f"two fields are named {max(keys, key=keys.count)}. Remove one.")


def table_in(
    text: str, is_header: IsHeader, clean: Callable[[str], str] = tidy, any_order: bool = False
) -> Table | None:
    """Every row under the header that it belongs to, or None for text that has no header.

    Files that were joined have several headers, and each is obeyed. A sheet that was sorted with
    its header has rows above it, which are read if they may come in `any_order`, or else refused.
    """
    # Prose is full of commas, so the separator is the one that reveals a header, not the commonest.
    searches = merge(*(_search(text, delimiter) for delimiter in DELIMITERS))
    found = next((own for own in searches if _is_header(own[1], own[3], is_header)), None)
    if found is None:
        return None
    line, number, delimiter, _ = found
    *above, rest = text.split("\n", line)
    below = typed_rows(rest, delimiter, number)
    header, *sample = islice(below, _ROWS_SAMPLED)
    filled = min(row.filled for row in (header, *sample))
    early = list(typed_rows("\n".join(above), delimiter, strict=False))
    titles = list(takewhile(lambda row: row.is_title(filled), early))
    if (strays := early[len(titles) :]) and not any_order:
        raise TomvizError(
            f"Row {strays[0].number} is as wide as the table, but the header is below it, in row "
            f"{number}. If the sheet was sorted, undo that. If the row is a title, delete it."
        )
    return Table(titles, _under(chain([header], strays, sample, below), is_header, clean))


def _search(text: str, delimiter: str) -> Iterator[tuple[int, int, str, list[str]]]:
    """Each row's first line, counted from 0, and then its number, separator and cells."""
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter), 0
    with suppress(csv.Error):  # the separator is the wrong one, or else the fault is named later
        for number, cells in enumerate(islice(reader, _ROWS_SEARCHED), 1):
            yield line, number, delimiter, cells
            line = reader.line_num


def _is_header(number: int, cells: Sequence[str], is_header: IsHeader) -> bool:
    names = [tidy(cell) for cell in cells if len(cell.strip()) <= _LONGEST_NAME]
    with in_row(number):
        return len(names) > 1 and is_header(names)


def _under(rows: Iterable[Row], is_header: IsHeader, clean: Callable[[str], str]) -> Iterator[Row]:
    """A last column may be left off every row or none, since a lost cell would look the same."""
    header = Row(0, ())
    shortest = fullest = None
    for row in rows:
        if not header.cells or _is_header(row.number, row.cells, is_header):
            header, shortest, fullest = row.cleaned(tidy), None, None
            continue
        shortest = min(shortest or row, row, key=lambda own: len(own.cells))
        fullest = max(fullest or row, row, key=lambda own: own.width)
        with in_row(row.number):
            if _is_shifted(row, header):
                raise wrong_width(len(row.cells), header.width)
            if len(shortest.cells) < fullest.width:
                other = fullest if row is shortest else shortest
                raise wrong_width(len(row.cells), len(other.cells), f"row {other.number}")
        yield row.cleaned(clean, header.cells)


def _is_shifted(row: Row, header: Row) -> bool:
    """Spare separators at a row's end are harmless, unless one in a sentence pushed them there."""
    is_pushed = len(row.cells) > len(header.cells) and any(
        cell.startswith(" ") and cell.strip() for cell in row.cells[1:]
    )
    return len(row.cells) == 1 or row.width + is_pushed > header.width
