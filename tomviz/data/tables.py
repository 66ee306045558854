"""Delimited text as people save or type it, read into rows of tidy cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from tomviz.errors import TomvizError, prefixed

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 50
_MAX_LINE_SEARCHED = 20_000

# Word processors and terminals leave these behind, and a model would read them as other tokens.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff"
    r"\u200e\u200f\u202a-\u202e\u2066-\u2069]"  # marks of direction
)


@dataclass(frozen=True)
class Row:
    """A row's cells, and its number as a spreadsheet shows it."""

    number: int
    cells: tuple[str, ...]


def in_row(number: int) -> AbstractContextManager[None]:
    return prefixed(f"Row {number}:")


def wrong_width(cells: int, expected: int, layout: str = "the header") -> TomvizError:
    return TomvizError(
        f"the row has {cells} cell(s) but {layout} has {expected}. Add any that is missing, and "
        "put quotation marks around a cell that contains the separator."
    )


def header_splits(text: str) -> list[tuple[int, str, list[str]]]:
    """Each line that could be a header: its index, and its cells under each separator.

    Prose is full of commas, so a file's separator is the one that reveals a known layout, and not
    the commonest one.
    """
    lines = text.split("\n", MAX_TITLE_LINES + 1)[: MAX_TITLE_LINES + 1]
    return [
        (index, delimiter, line[:_MAX_LINE_SEARCHED].split(delimiter))
        for index, line in enumerate(lines)
        for delimiter in DELIMITERS
    ]


def letters_of(name: str) -> str:
    """A column's name, whatever its case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def split_rows(text: str, delimiter: str, skip_lines: int = 0) -> Iterator[Row]:
    """The rows after the first `skip_lines` lines, without blank rows and ruled lines."""
    body = _standardise_quoting(text.split("\n", skip_lines)[-1], delimiter)
    number = skip_lines
    try:
        # Without `strict`, an unclosed quotation mark silently swallows the rows below it.
        for cells in csv.reader(io.StringIO(body), delimiter=delimiter, strict=True):
            number += 1
            if any(character.isalnum() for cell in cells for character in cell):
                yield Row(number, tuple(map(tidy, cells)))
    except csv.Error as error:
        raise TomvizError(
            f"Row {number + 1}: a cell is far too long, or opens with a quotation mark and doesn't "
            'end with one. Put quotation marks around the whole cell and double those inside ("").'
        ) from error


def tidy(text: str) -> str:
    """`text` with single spaces, straight quotes, composed accents and nothing invisible."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    # JSON can escape half an emoji, which no tokenizer or page could encode.
    whole = text.encode(errors="replace").decode()
    visible = unicodedata.normalize("NFC", _INVISIBLE.sub("", whole))
    return " ".join(visible.translate(_STRAIGHT_QUOTES).split())


def _standardise_quoting(text: str, delimiter: str) -> str:
    """Rewrite cells that are wrapped in curly or space-padded quotes as `csv` expects them."""
    inside_cell = f"[^{re.escape(delimiter)}\\n]"
    padding = f"[^\\S{re.escape(delimiter)}\\n]*+"
    quoted = r'(?:"((?>(?:[^"]++|"")*))"|“([^“”"]*+)”)'
    cell = f"(?<!{inside_cell}){padding}{quoted}{padding}(?!{inside_cell})"
    return re.sub(cell, r'"\1\2"', text)
