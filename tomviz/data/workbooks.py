"""Excel workbooks, read as the tab-separated text that their sheets would be saved as."""

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterable
from typing import TypeVar

from tomviz.data.files import MAX_FILE_BYTES, check_size, decoded
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError

MAX_UNPACKED_BYTES = 20_000_000
MAX_SHEETS, MAX_ROWS, MAX_COLUMNS = 10, 20_000, 100

_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
T = TypeVar("T")


def parse_file(content: bytes, parse: Callable[[str], T], limit: int = MAX_FILE_BYTES) -> T:
    """What `parse` makes of a text file, or of the one sheet of a workbook that it accepts."""
    check_size(len(content), limit)
    if content.startswith(_XLS):
        raise TomvizError("This is an old or a locked Office file. Save it as a plain .xlsx.")
    if not content.startswith(_XLSX):
        return parse(decoded(content))
    sheets, parsed, faults = _sheets(content), {}, []
    for name in sorted(sheets, key=lambda name: -len(sheets[name])):
        try:
            parsed[name] = parse(sheets[name])
        except TomvizError as error:
            faults.append(TomvizError(f'Sheet "{name}". {error}') if len(sheets) > 1 else error)
    if len(parsed) > 1:
        raise TomvizError(f"Several sheets could be meant: {', '.join(parsed)}. Keep one.")
    # A sheet of notes may be passed over, but not a larger sheet with a bad row.
    if not parsed or next(iter(parsed)) != max(sheets, key=lambda name: len(sheets[name])):
        raise faults[0] if faults else TomvizError("The workbook is empty.")
    return next(iter(parsed.values()))


def _sheets(content: bytes) -> dict[str, str]:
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
            texts = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                texts[sheet.title] = _as_text(sheet.iter_rows(values_only=True))
    except TomvizError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise TomvizError("The file isn't a whole Excel workbook. Save it as .xlsx.") from error
    return {name: text for name, text in texts.items() if text.strip()}


def _as_text(rows: Iterable[tuple[object, ...]]) -> str:
    table = []
    for number, row in enumerate(rows, 1):
        if number > MAX_ROWS or len(row) > MAX_COLUMNS:
            raise TomvizError(
                f"Row {number}: a sheet may have {MAX_ROWS:,} rows and {MAX_COLUMNS} columns. "
                "Copy the table alone to a new workbook."
            )
        table.append(["" if cell is None else tidy(str(cell)) for cell in row])
    width, text = max(map(len, table), default=0), io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        row and row + [""] * (width - len(row)) for row in table
    )
    return text.getvalue()
