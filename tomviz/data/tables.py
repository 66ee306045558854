"""Delimited text as people save or type it, read into rows of tidy cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tomviz.errors import TomvizError

DELIMITERS = ",;\t|"
MAX_FILE_BYTES = 5_000_000

# Word processors and terminals leave these behind, and a model would read them as other tokens.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff]")


@dataclass(frozen=True)
class Row:
    """A row's cells, and its number as a spreadsheet shows it."""

    number: int
    cells: tuple[str, ...]


@contextmanager
def in_row(number: int) -> Iterator[None]:
    """Add the row's number to a fault found inside the block."""
    try:
        yield
    except TomvizError as error:
        raise TomvizError(f"Row {number}: {error}") from error


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a UTF-8 file of at most `limit` bytes, with newlines as `\\n`."""
    try:
        if path.stat().st_size > limit:
            raise TomvizError(
                f"The file is larger than the limit of {limit // 10**6} MB. Split it."
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TomvizError(
            'The file isn\'t UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).'
        ) from error
    except OSError as error:
        raise TomvizError(f"The file can't be read: {error.strerror or error}.") from error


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
    visible = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(visible.translate(_STRAIGHT_QUOTES).split())


def _standardise_quoting(text: str, delimiter: str) -> str:
    """Rewrite cells that are wrapped in curly or space-padded quotes as `csv` expects them."""
    inside_cell = f"[^{re.escape(delimiter)}\\n]"
    padding = f"[^\\S{re.escape(delimiter)}\\n]*+"
    quoted = r'(?:"((?:[^"]++|"")*+)"|“([^“”"]*+)”)'
    cell = f"(?<!{inside_cell}){padding}{quoted}{padding}(?!{inside_cell})"
    return re.sub(cell, r'"\1\2"', text)
