"""Transcripts as a table: a turn to a row, and any number of dialogues."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from tomviz.data.tables import Row, header_splits, in_row, letters_of, split_rows, wrong_width
from tomviz.data.transcript_forms import BACKSTAGE, MAX_NAME_CHARACTERS, Remark
from tomviz.errors import TomvizError

# What each column may be called, the surest name first.
_NAMES = {
    "speaker": ("speaker", "name", "author", "sender", "from", "who", "role"),
    "text": ("text", "utterance", "message", "content"),
    "dialogue": ("dialogueid", "dialogue", "conversationid", "conversation", "chatid", "chat"),
}


def split_table(text: str) -> dict[str, list[Remark]] | None:
    """Each dialogue's remarks, by its id or under "". None for text that has no such header."""
    for index, delimiter, cells in header_splits(text):
        if {"speaker", "text"} <= _columns(cells).keys():
            return _dialogues(*split_rows(text, delimiter, skip_lines=index))
    return None


def _columns(header: Sequence[str]) -> dict[str, int]:
    found = [letters_of(cell) for cell in header]
    present = {
        column: [name for name in names if name in found] for column, names in _NAMES.items()
    }
    return {column: found.index(names[0]) for column, names in present.items() if names}


def _dialogues(header: Row, *rows: Row) -> dict[str, list[Remark]]:
    columns, dialogues, current = _columns(header.cells), defaultdict(list), ""
    spellings: dict[str, str] = {}
    for row in (row for row in rows if row.cells != header.cells):
        with in_row(row.number):
            if any(row.cells[len(header.cells) :]) or len(row.cells) <= max(columns.values()):
                raise wrong_width(len(row.cells), len(header.cells))
            cells = {column: row.cells[at] for column, at in columns.items()}
            name = cells["speaker"].rstrip(": ")
            if cells["text"] and not 0 < len(name) <= MAX_NAME_CHARACTERS:
                raise TomvizError(f"name the speaker, in up to {MAX_NAME_CHARACTERS} characters.")
        if typed := cells.get("dialogue"):  # merged cells name only their first row
            key = unicodedata.normalize("NFKC", typed).casefold().rstrip(".")
            current = spellings.setdefault(key, typed)
        if cells["text"] and name.casefold() not in BACKSTAGE:
            dialogues[current].append(Remark(f"Row {row.number}", name, cells["text"]))
    return dialogues
