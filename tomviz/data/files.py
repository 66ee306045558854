"""Users' files as text or JSON, zipped or not, within stated limits."""

import io
import json
import os
import re
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

from tomviz.errors import TomvizError

MAX_FILE_BYTES = 5_000_000
MAX_CORPUS_BYTES = 50_000_000  # of a file of stories or dialogues
MAX_NESTING = 20

_ENCODINGS = ["utf-8", "windows-1252"]

_TEXTS = (".txt", ".csv", ".tsv", ".json", ".jsonl")


def existing_file(path: str | Path, advice: str = "") -> Path:
    # Unlike pathlib's, these never raise on an unknown `~user` or an overlong name.
    path = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        raise TomvizError(f"There is no file at {path}. {advice}".strip())
    return Path(path)


def existing_folder(path: str) -> Path | None:
    whole = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111
    return Path(whole) if path and os.path.isdir(whole) else None  # noqa: PTH112


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise TomvizError(f"The file is larger than the limit of {limit // 10**6} MB.")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        check_size(path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise TomvizError(f"The file can't be read: {error.strerror or error}.") from error


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decoded(read_bytes(path, limit))


def decoded(content: bytes) -> str:
    """Text in UTF-8, or in either other encoding that Excel saves, with newlines as `\\n`."""
    from bs4 import UnicodeDammit  # slow to import, and a page may read no file

    text = content and UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup
    return io.StringIO(text or "", newline=None).read()


def parse_json_or_lines(text: str, **options: Any) -> Any:
    """One value, or a list of the objects of JSON Lines."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) < 2 or not re.fullmatch(r"\s*\{.*\}\s*", lines[0][1]):
        return parse_json(text, **options)
    return [parse_json(line, first_line=number, **options) for number, line in lines]


def parse_json(text: str, first_line: int = 1, **options: Any) -> Any:
    too_deep = TomvizError(f"The JSON is nested too deeply. The limit is {MAX_NESTING} levels.")
    try:
        document = json.loads(text, strict=False, object_pairs_hook=_whole_object, **options)
    except json.JSONDecodeError as error:
        raise TomvizError(
            f"Line {first_line + error.lineno - 1}, column {error.colno}: this isn't valid JSON "
            f"({error.msg}). Give one value, or one object to a line, with straight double "
            "quotes and no comments or spare comma."
        ) from error
    except RecursionError as error:
        raise too_deep from error
    except ValueError as error:
        raise TomvizError("The JSON has a number that is far too long.") from error
    level = [document]
    for _ in range(MAX_NESTING):
        lists = (own.values() if isinstance(own, dict) else own for own in level if _nests(own))
        if not (level := [child for children in lists for child in children]):
            break
    if any(map(_nests, level)):
        raise too_deep
    return document


def _whole_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two fields with one name, `json` would drop the first."""
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise TomvizError(
            f"A JSON object has two fields named {name[:40]!r}. Remove one, or give each record "
            "braces of its own."
        )
    return fields


def _nests(value: object) -> bool:
    return isinstance(value, dict | list)


def texts_in(content: bytes) -> dict[str, bytes] | None:
    """By path, without pictures and the like. None for a workbook, or what is no zip file."""
    if not (content.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(content))):
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [
                one
                for one in archive.infolist()
                if one.filename.lower().endswith(_TEXTS) and not one.filename.startswith("__MACOSX")
            ]
            if sum(one.file_size for one in members) > MAX_CORPUS_BYTES:
                limit = MAX_CORPUS_BYTES // 10**6
                raise TomvizError(f"Unpacked, its text passes the limit of {limit} MB.")
            return {one.filename: archive.read(one) for one in members} or None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise TomvizError(
            "The zip file is damaged or locked. Unpack it, or make it again."
        ) from error


def the_only(texts: dict[str, bytes]) -> bytes:
    if len(texts) > 1:
        first, second, *_ = texts
        raise TomvizError(
            f"It holds several files, such as {first} and {second}. Give one of them."
        )
    return next(iter(texts.values()))
