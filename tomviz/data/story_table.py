"""The plain layout: a header that names a story's fields, then one story to a row."""

from collections.abc import Sequence
from dataclasses import fields

from tomviz.data.stories import Story
from tomviz.data.tables import letters_of, wrong_width
from tomviz.errors import TomvizError

COLUMNS = tuple(field.name for field in fields(Story) if field.name != "id")

_COLUMN_BY_LETTERS = {name.replace("_", ""): name for name in ("id", *COLUMNS)}


def column_names(cells: Sequence[str]) -> list[str | None]:
    """The column that each header cell names, whatever its case, spacing and punctuation."""
    return [_COLUMN_BY_LETTERS.get(letters_of(cell)) for cell in cells]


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
    return Story(**{"id": default_id, **texts})


def _only_unused_cells_differ(
    row: Sequence[str], names: list[str | None], texts: dict[str, str]
) -> bool:
    """Tell dropped or surplus trailing separators from a stray one that shifted the cells."""
    nothing_lost = not any(row[len(names) :]) and not any(names[len(row) :])
    return nothing_lost and texts["question"].endswith("?")
