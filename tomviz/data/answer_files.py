"""Anyone's answers to a benchmark, as a JSON list, JSON Lines or a table."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from tomviz.data.files import read_text
from tomviz.data.tables import DELIMITERS, in_row, letters_of, split_rows, tidy
from tomviz.errors import TomvizError

MAX_BYTES = 100_000_000
MAX_RESPONSE_CHARACTERS = 20_000
_TITLE_LINES = 20  # at most, above a table's header
_FIELDS = ("id", "response", "groundtruth")

_Record = tuple[int, object]


@dataclass(frozen=True)
class Answer:
    """It names its question by `id`, or brings its own `truth`, or both."""

    row: int
    id: str
    response: str
    truth: str


def read_answers(path: Path) -> list[Answer]:
    answers = []
    for row, record in _records(read_text(path, MAX_BYTES)):
        with in_row(row):
            answers.append(_answer(row, record))
    if not answers:
        raise TomvizError("It holds no answers.")
    return answers


def _records(text: str) -> list[_Record]:
    opening = text.lstrip()[:1]
    try:
        if opening == "[":
            return list(enumerate(json.loads(text), 1))
        return list(_json_lines(text) if opening == "{" else _table(text))
    except json.JSONDecodeError as error:
        raise TomvizError(f"Line {error.lineno} isn't valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise TomvizError("Its JSON is nested too deeply, or has too long a number.") from error


def _json_lines(text: str) -> Iterator[_Record]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield from [(number, json.loads(line))] if line.strip() else []
        except json.JSONDecodeError as error:
            raise TomvizError(
                f"Line {number} isn't one whole JSON object. Give one to a line, or a list of them."
            ) from error


def _table(text: str) -> Iterator[_Record]:
    for skipped, line in enumerate(text.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        for delimiter in DELIMITERS:
            if delimiter in line and "response" in map(letters_of, line.split(delimiter)):
                header, *rows = split_rows(text, delimiter, skipped)
                with in_row(header.number):
                    _check_names(header.cells)
                for row in rows:
                    if any(row.cells[len(header.cells) :]):
                        raise TomvizError(
                            f"Row {row.number} has more cells than the header. Put quotation "
                            "marks around a cell that contains the separator."
                        )
                    yield row.number, dict(zip_longest(header.cells, row.cells, fillvalue=""))
                return
    raise TomvizError(
        "It neither starts with JSON's [ or {, nor has a header with a `response` column beside "
        "`id` or `ground_truth`."
    )


def _answer(row: int, record: object) -> Answer:
    if not isinstance(record, Mapping):
        raise TomvizError("it isn't an object with a `response`.")
    _check_names(record)
    fields = {letters_of(name): value for name, value in record.items()}
    if "response" not in fields:
        raise TomvizError("it has no `response`.")
    name, response, truth = (_text(fields.get(field)) for field in _FIELDS)
    if not (name or truth):
        raise TomvizError("it needs the question's `id`, or a `ground_truth`.")
    return Answer(row, name.lower(), response, truth)


def _check_names(names: Iterable[str]) -> None:
    keys = list(map(letters_of, names))
    if repeated := [field for field in _FIELDS if keys.count(field) > 1]:
        raise TomvizError(f"two fields are named {repeated[0]}. Remove one.")


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        raise TomvizError("`id`, `response` and `ground_truth` must each be one piece of text.")
    if len(text := "" if value is None else str(value)) > MAX_RESPONSE_CHARACTERS:
        raise TomvizError(f"a field is over the limit of {MAX_RESPONSE_CHARACTERS:,} characters.")
    return tidy(text)
