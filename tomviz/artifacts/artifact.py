"""What every stored result has in common. A kind of artifact is one subclass in `kinds`."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar, Self, get_type_hints

import pandas as pd
from pydantic import TypeAdapter
from safetensors import safe_open

from tomviz.artifacts import files
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.upgrades import upgraded_tables
from tomviz.registry import Registry
from tomviz.storage import SHIPPED, cache_dir, digest

KINDS: Registry[type["Artifact"]] = Registry(
    "kind of result", "tomviz.artifacts.kinds", attrgetter("kind")
)


@dataclass(frozen=True, eq=False)
class Artifact:
    """A folder named for its `kind` (one lower-case word) and for all that it was computed from.

    A subclass annotates `manifest` with a dataclass that has a `model` and a `command`, and has a
    field for each of its `tables`. One that defaults to None may be absent. Its `arrays` are
    safetensors files, which stay on disk until they are needed.
    """

    kind: ClassVar[str]
    format: ClassVar[int] = 1
    tables: ClassVar[Mapping[str, files.Columns]] = {}
    arrays: ClassVar[tuple[str, ...]] = ()

    folder: Path
    manifest: Any

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """The tables that it has, by name."""
        return {name: own for name in self.tables if (own := getattr(self, name)) is not None}

    @cached_property
    def saved_at(self) -> float:
        """In seconds since the epoch. What ships counts as older than anything of the user's."""
        with suppress(OSError):
            return 0 if self.folder.parent == SHIPPED else self.folder.stat().st_mtime
        return 0

    def array_file(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"

    def check(self) -> None:
        """Raise a ValueError if the contents aren't what the manifest declares."""

    @classmethod
    def folder_for(cls, label: str, model: ModelInfo | None, *inputs: object) -> Path:
        """Where a new one goes. `inputs` is all else that it depends on, as JSON values."""
        words = f"{Path(label).stem} {model.short_name if model else ''}".strip().lower()
        name = re.sub(r"[^a-z0-9.]+", "-", words)
        content = digest(cls.format, model and asdict(model), inputs)
        return cache_dir() / "results" / f"{cls.kind}-{name[:60]}-{content[:8]}"

    def save(self, **arrays: files.Arrays) -> Self:
        """Write it, with the contents of each of its `arrays`, and of any optional ones."""
        contents = {f"{name}.parquet": files.table_bytes(own) for name, own in self.frames.items()}
        names = dict.fromkeys([*self.arrays, *arrays])
        contents |= {self.array_file(n).name: files.array_bytes(arrays[n]) for n in names}
        fields = _manifest_form(type(self)).dump_python(self.manifest, mode="json")
        fields = {"format": self.format, **fields}
        files.write_folder(self.folder, files.with_manifest(contents, fields))
        return self

    @classmethod
    def load(cls, folder: Path) -> Self:
        with files.reading(folder):
            fields = files.read_manifest(folder, cls.format)
            manifest = _manifest_form(cls).validate_python(fields)
            tables = upgraded_tables(cls.kind, fields["format"], folder) | {
                name: files.read_table(path, columns)
                for name, columns in cls.tables.items()
                if (path := folder / f"{name}.parquet").exists()
            }
            artifact = cls(folder, manifest, **tables)
            for name in cls.arrays:  # a cut file is named now, and not when a worker needs it
                with safe_open(artifact.array_file(name), "numpy"):
                    pass
            artifact.check()
        return artifact


_manifest_form: Callable[[type], TypeAdapter[Any]] = cache(
    lambda kind: TypeAdapter(get_type_hints(kind)["manifest"])
)
