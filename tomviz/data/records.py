"""A file of records, whether it is a JSON list, JSON Lines or a table under a header."""

import json
from collections.abc import Callable, Collection, Iterator
from itertools import zip_longest

from tomviz.data.files import parse_json
from tomviz.data.tables import header_splits, in_row, letters_of, split_rows, wrong_width
from tomviz.errors import TomvizError

Record = tuple[int, object]
"""Its row's number, and what the row holds."""


def records_in(text: str, is_header: Callable[[Collection[str]], bool]) -> list[Record] | None:
    """`is_header` sees a line's names as `letters_of` has them. None means that none passed."""
    opening = text.lstrip()[:1]
    if opening == "[":
        return list(enumerate(parse_json(text), 1))
    if opening == "{":
        return list(_json_lines(text))
    for skipped, delimiter, cells in header_splits(text):
        if is_header(list(map(letters_of, cells))):
            return list(_table(text, delimiter, skipped))
    return None


def fields_of(record: object) -> dict[str, object]:
    """By `letters_of` their names."""
    if not isinstance(record, dict):
        raise TomvizError("it isn't an object with named fields.")
    _check_names(record)
    return {letters_of(name): value for name, value in record.items()}


def _json_lines(text: str) -> Iterator[Record]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield from [(number, json.loads(line))] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise TomvizError(
                f"Line {number} isn't one whole JSON object. Give one to a line, or a list of them."
            ) from error


def _table(text: str, delimiter: str, skipped: int) -> Iterator[Record]:
    header, *rows = split_rows(text, delimiter, skipped)
    with in_row(header.number):
        _check_names(header.cells)
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            with in_row(row.number):
                raise wrong_width(len(row.cells), len(header.cells))
        yield row.number, dict(zip_longest(header.cells, row.cells, fillvalue=""))


def _check_names(names: Collection[str]) -> None:
    keys = list(filter(None, map(letters_of, names)))
    if len(set(keys)) < len(keys):
        raise TomvizError(f"two fields are named {max(keys, key=keys.count)}. Remove one.")
