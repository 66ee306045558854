"""Stories with named fields: a table's rows, JSON objects, or blocks of `Field: text` lines."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from tomviz.data.files import parse_json
from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.tables import letters_of, tidy, wrong_width
from tomviz.errors import TomvizError

Record = tuple[str, Mapping[str, str]]
"""Where a story stands in its file, and its fields' texts."""

_FORMAT = 1
_JSON_START = re.compile(r"""\s*(?:\{|\[\s*[\[\]{"])""")
_LABELLED = re.compile(r"([^:]{1,30}):(?:[*_]+(?= |$))?(.*)")
_DIVIDER = re.compile(r"\W*(?:story\W*\d+\W*)?", re.IGNORECASE)

_OTHER_ANSWER = re.compile(
    r"(?:other|third|fourth|wrong|extra)answers?\d*|answer(?:other|[3-9c-h])|distractors?\d*"
)
COLUMNS = tuple(field.name for field in fields(Story) if field.name not in ("id", "other_answers"))

_COLUMN_BY_LETTERS = {name.replace("_", ""): name for name in ("id", *COLUMNS)}


def column_names(cells: Sequence[str]) -> list[str | None]:
    """The column that each header cell names, whatever its case, spacing and punctuation.

    Each further answer has a name of its own, which is none of the story's fields.
    """
    return [
        f"{name}/{at}" if _OTHER_ANSWER.fullmatch(name) else _COLUMN_BY_LETTERS.get(name)
        for at, name in enumerate(map(letters_of, cells))
    ]


def check_header(header: Sequence[str]) -> None:
    names = column_names(header)
    if missing := [name for name in COLUMNS if name not in names]:
        raise TomvizError(f"the header lacks {', '.join(missing)}. It needs {', '.join(COLUMNS)}.")
    if repeated := [name for name in ("id", *COLUMNS) if names.count(name) > 1]:
        raise TomvizError(f"two columns are named {repeated[0]}. Remove one.")


def story_from_row(default_id: str, row: Sequence[str], header: Sequence[str]) -> Story:
    names = column_names(header)
    texts = {name: cell for name, cell in zip(names, row, strict=False) if name}
    if len(row) != len(names) and not _only_unused_cells_differ(row, names, texts):
        raise wrong_width(len(row), len(names))
    return story_from(default_id, texts)


def _only_unused_cells_differ(
    row: Sequence[str], names: list[str | None], texts: dict[str, str]
) -> bool:
    """Tell dropped or surplus trailing separators from a stray one that shifted the cells."""
    nothing_lost = not any(row[len(names) :]) and not any(names[len(row) :])
    return nothing_lost and texts["question"].endswith("?")


def story_from(default_id: str, texts: Mapping[str, str]) -> Story:
    others = (text for name, text in texts.items() if text and name not in ("id", *COLUMNS))
    own = (texts.get(name, "") for name in COLUMNS)
    return Story(texts.get("id", default_id), *own, other_answers=tuple(others))


def records_in(text: str) -> tuple[Iterator[Record], str] | None:
    """The records and their condition, or None for text in neither form."""
    if _JSON_START.match(text):
        return _from_json(parse_json(text, parse_int=str, parse_float=str))
    labels = {_labelled(line)[0] for line in text.split("\n", 200)[:200]}
    return (_from_lines(text), Condition.FORWARD_BELIEF) if len(labels - {None}) >= 3 else None


def as_json(stories: StorySet) -> bytes:
    records = [story.record for story in stories.stories]
    document = {"format": _FORMAT, "condition": stories.condition, "stories": records}
    return json.dumps(document, indent=2, ensure_ascii=False).encode()


def _from_json(document: object) -> tuple[Iterator[Record], str]:
    fields = document if isinstance(document, dict) else {"stories": document}
    fields = {letters_of(name): value for name, value in fields.items()}
    if fields.get("format", str(_FORMAT)) != str(_FORMAT):
        raise TomvizError("These stories were saved by a newer tomviz. Upgrade it to open them.")
    records = fields.get("stories", [document])
    if not isinstance(records, list):
        raise TomvizError('The JSON must be a list of stories, or have one under "stories".')
    found = (_of_object(f"Story {number}", record) for number, record in enumerate(records, 1))
    return found, str(fields.get("condition", Condition.FORWARD_BELIEF))


def _of_object(place: str, record: object) -> Record:
    if not isinstance(record, dict):
        raise TomvizError(f"{place}: it must be an object with {', '.join(COLUMNS)}.")
    named = zip(column_names(list(record)), record.values(), strict=True)
    texts: dict[str, Any] = {}
    for name, value in named:
        if name and name not in ("id", *COLUMNS) and isinstance(value, list):
            texts |= {f"{name}/{number}": one for number, one in enumerate(value)}
        elif name and value is not None:
            texts[name] = value
    if wrong := [name for name, value in texts.items() if not isinstance(value, str)]:
        raise TomvizError(f"{place}: {wrong[0].partition('/')[0]} must be text.")
    return place, {name: tidy(value) for name, value in texts.items()}


def _from_lines(text: str) -> Iterator[Record]:
    """A story ends at a gap once it is whole, or where a field comes again."""
    place, last, texts = "", "", dict[str, list[str]]()
    for number, line in enumerate(text.split("\n"), 1):
        name, rest = _labelled(line)
        is_gap = _DIVIDER.fullmatch(rest) and not name
        if name in texts or (is_gap and all(any(texts.get(own, ())) for own in COLUMNS)):
            yield place, _joined(texts)
            texts = {}
        if name:
            place, last = place if texts else f"Line {number}", name
            texts[name] = [rest]
        elif texts and not is_gap:
            texts[last].append(rest)
    if texts:
        yield place, _joined(texts)


def _joined(texts: Mapping[str, list[str]]) -> dict[str, str]:
    return {name: " ".join(filter(None, lines)) for name, lines in texts.items()}


def _labelled(line: str) -> tuple[str | None, str]:
    """The field that the line opens, if any, and its text."""
    match = _LABELLED.fullmatch(line := tidy(line))
    name = match and column_names([match[1]])[0]
    return (name, match[2].strip()) if match and name else (None, line)
