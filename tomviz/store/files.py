"""A result's files: a JSON manifest with checksums, and parquet and safetensors beside it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from pandas.api.types import is_bool_dtype, is_float_dtype, is_integer_dtype, is_string_dtype
from pyarrow import ArrowException
from pyarrow.parquet import ParquetFile
from safetensors import SafetensorError

from tomviz.data.files import parse_json, read_bytes
from tomviz.errors import TomvizError, UnsupportedError
from tomviz.storage import checksum_of, digest, write_atomically

MANIFEST = "manifest.json"
MAX_CELLS = 10**8  # of one table: a study of 2,000 stories on 80 layers has two thirds as many

Arrays = Mapping[str, np.ndarray]
Columns = Mapping[str, type]
"""What a table must have. An `int` column may have gaps."""

ESTIMATE: Columns = {"value": float, "low": float, "high": float, "n": int}

_CHECKSUMS = "sha256"
_IS_OF = {str: is_string_dtype, int: is_integer_dtype, float: is_float_dtype, bool: is_bool_dtype}
_FAULTS = (OSError, ValueError, LookupError, TypeError, ArrowException, SafetensorError)


class DamagedError(TomvizError):
    """A result's files aren't what its manifest declares."""


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Name the result when one of its files can't be read."""
    try:
        yield
    except UnsupportedError:
        raise
    except (*_FAULTS, TomvizError) as error:
        raise DamagedError(
            f"The result {folder.name} is damaged. Import its zip file, or delete {folder} and "
            "run it again."
        ) from error


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the manifest last: a folder without one is unfinished, and is never listed."""
    for name in sorted(files, key=lambda name: name == MANIFEST):
        write_atomically(folder / name, files[name])


def read_folder(folder: Path) -> dict[str, bytes]:
    with reading(folder):
        return {path.name: path.read_bytes() for path in sorted(folder.glob("[!.]*"))}  # no drafts


def with_manifest(files: Mapping[str, bytes], fields: Mapping[str, Any]) -> dict[str, bytes]:
    """The files under a new manifest, which has the checksum of each and of its own fields."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return {**files, MANIFEST: _manifest(fields, checksums)}


def read_manifest(folder: Path, newest_format: int) -> dict[str, Any]:
    """Its fields, once every checksum holds. The first release wrote none, and is trusted."""
    # A manifest is always UTF-8, and `read_text` would import a detector before the first page.
    fields: Any = parse_json(read_bytes(folder / MANIFEST).decode("utf-8-sig"))
    if fields["format"] > newest_format:
        raise UnsupportedError(
            f"The result {folder.name} has format {fields['format']}, and this tomviz reads up to "
            f"{newest_format}. Upgrade tomviz to open it."
        )
    checksums = dict(fields.pop(_CHECKSUMS, {}))
    if any(isinstance(value, dict) and MANIFEST in value for value in fields.values()):
        raise ValueError("the checksums are under another key")
    present = {path.name: path for path in folder.iterdir()}  # a stranger's names are no paths
    for name, declared in checksums.items():
        if declared != (digest(fields) if name == MANIFEST else checksum_of(present[name])):
            raise ValueError(f"{name} has changed")
    return fields


def read_table(path: Path, columns: Columns) -> pd.DataFrame:
    with ParquetFile(path) as file:
        if not 0 < file.metadata.num_rows * file.metadata.num_columns <= MAX_CELLS:
            raise ValueError(f"{path.name} is empty or too large")
        table = file.read(use_threads=False).to_pandas(use_threads=False)
    if not all(_IS_OF[kind](table[column].dtype) for column, kind in columns.items()):
        raise TypeError(f"a column of {path.name} has the wrong type")
    return table


def table_bytes(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def array_bytes(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()})


def halved(arrays: Arrays) -> Arrays:
    return {name: array.astype(np.float16) for name, array in arrays.items()}


def amend_manifest(folder: Path, **fields: object) -> None:
    """Set some of a finished result's fields. Its other files and their checksums stay."""
    own = json.loads((folder / MANIFEST).read_bytes()) | fields
    write_atomically(folder / MANIFEST, _manifest(own, own[_CHECKSUMS]))


def _manifest(fields: Mapping[str, Any], checksums: Mapping[str, str]) -> bytes:
    own = {name: value for name, value in fields.items() if name != _CHECKSUMS}
    text = json.dumps({**own, _CHECKSUMS: {**checksums, MANIFEST: digest(own)}}, indent=2)
    return f"{text}\n".encode()
