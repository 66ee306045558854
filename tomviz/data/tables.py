"""Delimited text as people save or type it, split into rows of tidy cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from tomviz.errors import TomvizError, prefixed

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 50

# Word processors and terminals leave these behind, and a model would read them as other tokens.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff"
    r"\u200e\u200f\u202a-\u202e\u2066-\u2069]"  # marks of direction
)
_END_OF_TOLD_CELL = re.compile(rf'[.?!]["” ]*+(?:[{DELIMITERS}]|$)')
_RULED = re.compile(r"|:?-+:?|[-=_+*~#`: ]{3,}")
# A spreadsheet may split a cell at any separator, and each piece could then start a formula.
_FORMULA = r"""(?:^|(?<=[;\t\r\n])){0}(?='*+[ "]*+[=+\-@])|^{0}(?='*+[\t\r])"""
_NEEDS_GUARD, _GUARD = re.compile(_FORMULA.format("")), re.compile(_FORMULA.format("'"))


class NoTableError(TomvizError):
    """The text holds nothing of the kind that was wanted, as against something with a fault."""


@dataclass(frozen=True)
class Row:
    """A row's cells, its number as a spreadsheet shows it, and any header that it is under."""

    number: int
    cells: tuple[str, ...]
    header: tuple[str, ...] = ()

    @property
    def fields(self) -> dict[str, str]:
        return dict(zip_longest(self.header, self.cells[: len(self.header)], fillvalue=""))

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @cached_property
    def width(self) -> int:
        """Up to its last cell that isn't empty."""
        return max((at + 1 for at, cell in enumerate(self.cells) if tidy(cell)), default=0)

    @property
    def sentences(self) -> int:
        """How many of its cells end as a sentence does."""
        return sum(map(is_sentence, self.cells))

    def is_title(self, filled: int) -> bool:
        """Whether it is too slight for a table whose rows have so many cells `filled`."""
        ends = _END_OF_TOLD_CELL.findall("\t".join(self.cells))  # under any separator
        return self.filled < max(2, 0.75 * filled) and len(ends) < 2

    def cleaned(self, clean: Callable[[str], str], header: tuple[str, ...] = ()) -> "Row":
        return Row(self.number, tuple(clean(_unguarded(cell)) for cell in self.cells), header)


def in_row(number: int) -> AbstractContextManager[None]:
    return prefixed(f"Row {number}:")


def wrong_width(cells: int, expected: int, layout: str = "the header") -> TomvizError:
    return TomvizError(
        f"the row has {cells} cell(s) but {layout} has {expected}. Add any cell or column's name "
        "that is missing, and put quotation marks around a cell that contains the separator."
    )


def is_sentence(text: str) -> bool:
    return text.strip().rstrip('"”').endswith((".", "?", "!"))


def letters_of(name: str) -> str:
    """A column's name, whatever its case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def tidy(text: str) -> str:
    """`text` with single spaces, straight quotes, composed accents and nothing invisible."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    # JSON can escape half an emoji, which no tokenizer or page could encode.
    whole = text.encode(errors="replace").decode()
    visible = unicodedata.normalize("NFC", _INVISIBLE.sub("", whole))
    return " ".join(visible.translate(_STRAIGHT_QUOTES).split())


def split_rows(text: str, delimiter: str, clean: Callable[[str], str] = tidy) -> Iterator[Row]:
    """Every row that isn't blank or a ruled line."""
    return (row.cleaned(clean) for row in typed_rows(text, delimiter))


def tidy_lines(text: str) -> str:
    """As `tidy`, but with its line breaks kept."""
    return "\n".join(map(tidy, text.splitlines())).strip()


def guarded(text: str) -> str:
    """`text` with an apostrophe wherever a spreadsheet could see the start of a formula.

    Apostrophes that already stand there get one more, so that reading takes off only this one.
    """
    return _NEEDS_GUARD.sub("'", text)


def _unguarded(cell: str) -> str:
    return _GUARD.sub("", cell) if "'" in cell else cell


def _is_ruled(cells: Sequence[str]) -> bool:
    return all(_RULED.fullmatch(tidy(cell)) for cell in cells)


def typed_rows(text: str, delimiter: str, first: int = 1, strict: bool = True) -> Iterator[Row]:
    """Cells as typed. Unless `strict`, an unclosed quotation mark swallows the rows below it."""
    body = _standardise_quoting(text.replace("\ufeff", ""), delimiter)
    number = first
    try:
        for cells in csv.reader(io.StringIO(body), delimiter=delimiter, strict=strict):
            if not _is_ruled(cells):
                yield Row(number, tuple(cells))
            number += 1
    except csv.Error as error:
        raise TomvizError(
            f"Row {number}: a cell is far too long, or opens with a quotation mark and doesn't "
            'end with one. Put quotation marks around the whole cell and double those inside ("").'
        ) from error


def _standardise_quoting(text: str, delimiter: str) -> str:
    """Rewrite cells that are wrapped in curly or space-padded quotes as `csv` expects them."""
    inside_cell = f"[^{re.escape(delimiter)}\\n]"
    padding = f"[^\\S{re.escape(delimiter)}\\n]*+"
    quoted = r'(?:"((?>(?:[^"]++|"")*))"|“([^“”"]*+)”)'
    cell = f"(?<!{inside_cell}){padding}{quoted}{padding}(?!{inside_cell})"
    return re.sub(cell, r'"\1\2"', text)
