"""Excel workbooks, read as the tab-separated text that their sheets would be saved as."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from tomviz.data.files import MAX_FILE_BYTES, check_size, decoded
from tomviz.data.tables import NoTableError, Row, is_sentence
from tomviz.errors import TomvizError, prefixed

MAX_UNPACKED_BYTES = 20_000_000
MAX_SHEETS, MAX_ROWS, MAX_COLUMNS = 100, 20_000, 100

_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NAMED_AS_NOTES = re.compile(
    r"note|read.?me|about|info|instruction|how.?to|guide|help|cover|contents|legend|key|summary",
    re.IGNORECASE,
)
_MOST_CELLS_IN_NOTES = 3
T = TypeVar("T")


def parse_sheets(
    content: bytes, parse: Callable[[str], T], limit: int = MAX_FILE_BYTES
) -> dict[str, T]:
    """What `parse` makes of each sheet, by name. A text file or a lone sheet is under "".

    A sheet is passed over as notes only if `parse` finds no table in it, each of its rows would
    be a title on the sheets that were read, and it says little or is named as notes.
    """
    check_size(len(content), limit)
    if content.startswith(_XLS):
        raise TomvizError("This is an old or a locked Office file. Save it as a plain .xlsx.")
    if not content.startswith(_XLSX):
        return {"": parse(decoded(content))}
    if not (sheets := _sheets(content)):
        raise TomvizError("The workbook is empty.")
    if len(sheets) == 1:
        sheets = {"": next(iter(sheets.values()))}
    parsed, unread = {}, {}
    for name, rows in sheets.items():
        try:
            with in_sheet(name):
                parsed[name] = parse(_as_text(rows))
        except NoTableError as error:
            unread[name] = error
    filled = {name: max(row.filled for row in rows) for name, rows in sheets.items()}
    least = min((filled[name] for name in parsed), default=0)
    for name in sorted(unread, key=lambda name: -filled[name]):
        if not (parsed and all(row.is_title(least) for row in sheets[name])):
            raise unread[name]
        if not _NAMED_AS_NOTES.search(name) and _says_much(sheets[name]):
            raise TomvizError(f"{unread[name]} If the sheet holds only notes, call it Notes.")
    return parsed


def _says_much(rows: Iterable[Row]) -> bool:
    """Words and figures alone, as in a tally, count for nothing."""
    wordy = (row for row in rows if any(is_sentence(c) or len(c.split()) > 2 for c in row.cells))
    return sum(row.filled for row in wordy) > _MOST_CELLS_IN_NOTES


def in_sheet(name: str) -> AbstractContextManager[None]:
    return prefixed(f'Sheet "{name}".') if name else nullcontext()


def _sheets(content: bytes) -> dict[str, list[Row]]:
    import openpyxl  # slow to import, and few files need it

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 10**6
                raise TomvizError(f"Unpacked, the workbook passes the limit of {limit} MB.")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            if len(book.worksheets) > MAX_SHEETS:
                raise TomvizError(f"The workbook passes the limit of {MAX_SHEETS} sheets.")
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                with in_sheet(sheet.title):
                    sheets[sheet.title] = _rows(sheet.iter_rows(values_only=True))
    except TomvizError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise TomvizError("The file isn't a whole Excel workbook. Save it as .xlsx.") from error
    return {name: rows for name, rows in sheets.items() if any(row.filled for row in rows)}


def _rows(rows: Iterable[tuple[object, ...]]) -> list[Row]:
    table = []
    for number, row in enumerate(rows, 1):
        if number > MAX_ROWS or len(row) > MAX_COLUMNS:
            raise TomvizError(
                f"Row {number}: a sheet may have {MAX_ROWS:,} rows and {MAX_COLUMNS} columns. "
                "Copy the table alone to a new workbook."
            )
        table.append(Row(number, tuple("" if cell is None else str(cell) for cell in row)))
    return table


def _as_text(rows: Sequence[Row]) -> str:
    """A single column is lines of text that were pasted in, and so needs no quoting."""
    if (width := max(row.width for row in rows)) == 1:
        return "\n".join("".join(row.cells) for row in rows)
    padded = ((*row.cells, *[""] * width)[:width] for row in rows)
    csv.writer(text := io.StringIO(newline=None), delimiter="\t").writerows(padded)
    return text.getvalue()
