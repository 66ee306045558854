"""Users' files as text or JSON, within stated limits."""

import io
import json
import os
from pathlib import Path
from typing import Any

from tomviz.errors import TomvizError

MAX_FILE_BYTES = 5_000_000
MAX_NESTING = 20


def existing_file(path: str | Path, advice: str = "") -> Path:
    # Unlike pathlib's, these never raise on an unknown `~user` or an overlong name.
    path = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        raise TomvizError(f"There is no file at {path}. {advice}".strip())
    return Path(path)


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
    """UTF-8 text, with newlines as `\\n`."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise TomvizError(
            'The file isn\'t UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).'
        ) from error


def parse_json(text: str, **options: Any) -> Any:
    too_deep = TomvizError(f"The JSON is nested too deeply. The limit is {MAX_NESTING} levels.")
    try:
        document = json.loads(text, strict=False, **options)
    except json.JSONDecodeError as error:
        raise TomvizError(
            f"Line {error.lineno}, column {error.colno}: this isn't valid JSON ({error.msg}). "
            "Give one value, with straight double quotes and no comments or spare comma."
        ) from error
    except RecursionError as error:
        raise too_deep from error
    except ValueError as error:
        raise TomvizError("The JSON has a number that is far too long.") from error
    level = [document]
    for _ in range(MAX_NESTING):
        lists = (own.values() if isinstance(own, dict) else own for own in level if _nests(own))
        level = [child for children in lists for child in children]
    if any(map(_nests, level)):
        raise too_deep
    return document


def _nests(value: object) -> bool:
    return isinstance(value, dict | list)
