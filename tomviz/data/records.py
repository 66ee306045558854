"""A file of records, whether it is a JSON list, JSON Lines or a table under a header."""

from collections.abc import Callable, Collection, Sequence

from tomviz.data.files import parse_json
from tomviz.data.headers import rows_under_header
from tomviz.data.tables import letters_of, tidy
from tomviz.errors import TomvizError

Record = tuple[int, object]
"""Its row's number, and what the row holds."""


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

    rows = rows_under_header(text, names_fields, clean)
    return None if rows is None else [(row.number, row.fields) for row in rows]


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
