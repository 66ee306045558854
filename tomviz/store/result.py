"""What every stored result has in common. Each kind is a subclass, in its feature's folder."""

import pkgutil
import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, asdict, dataclass
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_type_hints

import pandas as pd
from pydantic import TypeAdapter
from safetensors import safe_open

from tomviz.core.model import ModelInfo
from tomviz.registry import Registry
from tomviz.storage import SHIPPED, cache_dir, digest
from tomviz.store import files, migrations

if TYPE_CHECKING:
    from tomviz.store.report import Report

KINDS: Registry[type["Result"]] = Registry(
    "kind of result",
    *(
        f"tomviz.belief.{own}.result"
        for own in ("accuracy", "rewrite", "study", "switch", "teaching", "trace")
    ),
    *(
        f"tomviz.negotiation.{own}.result"
        for own in ("agent", "latentqa", "probes", "teaching", "tournament", "ultimatum")
    ),
    *(f"tomviz.{own}.result" for own in ("concepts", "evaluation", "evaluation.judge", "tour")),
    name_of=attrgetter("kind"),
)


@dataclass(frozen=True, eq=False)
class Result:
    """A folder named for its `kind` (one lower-case word) and for all that it was computed from.

    A subclass annotates `manifest` with a dataclass that has a `model` and a `command`, and has a
    field for each of its `tables`. One that defaults to None may be absent. Its `arrays` are
    safetensors files, which stay on disk until they are needed. `reporter` names its Report class,
    which is imported only when it is needed. `request` is what the job that made it was asked.
    """

    kind: ClassVar[str] = ""
    format: ClassVar[int] = 1
    tables: ClassVar[Mapping[str, files.Columns]] = {}
    arrays: ClassVar[tuple[str, ...]] = ()
    reporter: ClassVar[str] = "tomviz.store.report:Report"

    folder: Path
    manifest: Any
    _: KW_ONLY
    request: Mapping[str, Any] | None = None
    stored_format: int = 0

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

    @property
    def report(self) -> "Report[Any]":
        return pkgutil.resolve_name(self.reporter)(self)

    @property
    def extent(self) -> tuple[float, ...]:
        """How much it covers. Of two results that would both do, the fuller is used."""
        return ()

    @property
    def subject(self) -> Hashable:
        """Results with the same one are runs of the same thing, so one name may fit them all."""
        return self.id

    @property
    def is_private(self) -> bool:
        """Whether it came from the host's own stories, pairs, scenario, question or plugin."""
        return not type(self).__module__.startswith("tomviz.")

    @property
    def peft_weights(self) -> Path | None:
        """The file of any LoRA in it that PEFT could use."""
        return None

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
        fields = {"format": self.format, **fields, "request": self.request}
        files.write_folder(self.folder, files.with_manifest(contents, fields))
        return self

    @classmethod
    def load(cls, folder: Path) -> Self:
        with files.reading(folder):
            fields = migrations.manifest(cls.kind, files.read_manifest(folder, cls.format))
            manifest = _manifest_form(cls).validate_python(fields)
            tables = migrations.tables(cls.kind, fields["format"], folder) | {
                name: files.read_table(path, columns)
                for name, columns in cls.tables.items()
                if (path := folder / f"{name}.parquet").exists()
            }
            request = fields["request"] and dict(fields["request"])
            result = cls(
                folder, manifest, **tables, request=request, stored_format=fields["format"]
            )
            for name in cls.arrays:  # a cut file is named now, and not when a worker needs it
                with safe_open(result.array_file(name), "numpy"):
                    pass
            result.check()
        return result


_manifest_form: Callable[[type], TypeAdapter[Any]] = cache(
    lambda kind: TypeAdapter(get_type_hints(kind)["manifest"])
)
