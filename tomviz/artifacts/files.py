"""A bundle: a folder with a JSON manifest, and parquet and safetensors files beside it."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import safetensors.numpy
from pandas.api.types import is_bool_dtype, is_float_dtype, is_integer_dtype, is_string_dtype
from pyarrow import ArrowException
from pyarrow.parquet import ParquetFile
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open

from tomviz.artifacts.model import ModelInfo
from tomviz.data.files import parse_json, read_text
from tomviz.errors import TomvizError
from tomviz.storage import SHIPPED, cache_dir, digest, write_atomically

MANIFEST = "manifest.json"
MAX_CELLS = 10**8  # of one table: a study of 2,000 stories on 80 layers has two thirds as many
Columns = Mapping[str, type]
"""What a table must have. An `int` column may have gaps."""

ESTIMATE: Columns = {"value": float, "low": float, "high": float, "n": int}

_IS_OF = {str: is_string_dtype, int: is_integer_dtype, float: is_float_dtype, bool: is_bool_dtype}
_FAULTS = (OSError, ValueError, LookupError, TypeError, ArrowException, SafetensorError)
_form_of: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
T = TypeVar("T")


class DamagedError(TomvizError):
    """A bundle's files aren't what its format says."""


class NewerFormatError(TomvizError):
    """A later tomviz wrote it."""


def folder_for(kind: str, source: str, model: ModelInfo | None, *inputs: object) -> Path:
    """Where a new result goes: a readable name, and a digest of all that the result depends on."""
    words = f"{Path(source).stem} {model.short_name if model else ''}".strip().lower()
    label, content = re.sub(r"[^a-z0-9.]+", "-", words), digest(model and asdict(model), inputs)
    return cache_dir() / "results" / f"{kind}-{label[:60]}-{content[:8]}"


def find_bundles() -> list[Path]:
    """The finished bundles. The user's own replaces a shipped one of the same name."""
    return list((_shipped() | _bundles_in(cache_dir() / "results")).values())


@cache  # a page asks a dozen times on each click
def _shipped() -> dict[str, Path]:
    return _bundles_in(SHIPPED)


def _bundles_in(root: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(root.glob(f"*/{MANIFEST}"))}


def is_bundle(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def stamp(folder: Path) -> object:
    """It changes when a user's bundle is made again or damaged. Shipped ones never change."""
    if folder.parent == SHIPPED:
        return None
    with reading(folder):
        stats = [path.stat() for path in sorted(folder.glob("[!.]*"))]  # not drafts
    return tuple((own.st_size, own.st_mtime_ns) for own in stats)


def write_bundle(folder: Path, version: int, manifest: Any, files: Mapping[str, bytes]) -> None:
    """Write the manifest last: a folder without one is unfinished, and is never listed."""
    for name, content in files.items():
        write_atomically(folder / name, content)
    fields = _form_of(type(manifest)).dump_python(manifest, mode="json")
    text = json.dumps({"format": version, **fields}, indent=2)
    write_atomically(folder / MANIFEST, f"{text}\n".encode())


def copy_bundle(source: Path, folder: Path) -> None:
    for path in sorted(source.iterdir(), key=lambda path: path.name == MANIFEST):
        write_atomically(folder / path.name, path.read_bytes())


def read_manifest(folder: Path, version: int, schema: type[T]) -> T:
    with reading(folder):
        fields = parse_json(read_text(folder / MANIFEST))
        if fields["format"] > version:
            raise NewerFormatError(
                f"The result {folder.name} has format {fields['format']}, and this tomviz reads "
                f"up to {version}. Upgrade tomviz to open it."
            )
        return _form_of(schema).validate_python(fields)


def read_table(folder: Path, name: str, columns: Columns) -> pd.DataFrame:
    with reading(folder), ParquetFile(folder / f"{name}.parquet") as file:
        if not 0 < file.metadata.num_rows * file.metadata.num_columns <= MAX_CELLS:
            raise ValueError(f"{name} is empty or too large")
        table = file.read().to_pandas()
        if not all(_IS_OF[kind](table[column].dtype) for column, kind in columns.items()):
            raise TypeError(f"a column of {name} has the wrong type")
        return table


def read_tables(folder: Path, tables: Mapping[str, Columns]) -> list[pd.DataFrame]:
    return [read_table(folder, name, columns) for name, columns in tables.items()]


def table_bytes(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def read_arrays(folder: Path, name: str) -> dict[str, np.ndarray]:
    with reading(folder):
        return safetensors.numpy.load_file(folder / f"{name}.safetensors")


def check_arrays(path: Path) -> None:
    """Name a damaged file now, and not when the worker comes to need it."""
    with reading(path.parent), safe_open(path, "numpy"):
        pass


def array_bytes(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()})


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Name the bundle when one of its files can't be read."""
    try:
        yield
    except NewerFormatError:
        raise
    except (*_FAULTS, TomvizError) as error:
        raise DamagedError(
            f"The result {folder.name} is damaged. Delete {folder} and run it again."
        ) from error
