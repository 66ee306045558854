"""The text files in a zip file, as a chat's export or a folder of stories comes."""

import io
import zipfile
import zlib

from tomviz.data.files import MAX_CORPUS_BYTES
from tomviz.errors import TomvizError

_TEXTS = (".txt", ".csv", ".tsv", ".json", ".jsonl")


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
