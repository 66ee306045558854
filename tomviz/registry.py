"""Finding implementations by name: the package's own, and those of the user's plugins."""

import os
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module, util
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from tomviz.errors import TomvizError

T = TypeVar("T")
Added = TypeVar("Added")


class Registry(Mapping[str, T]):
    """The implementations of one interface. The modules in `homes` add theirs with `add`.

    A package there stands for all of its modules. Entries are listed by their `order` attribute,
    where they have one, and then by name.
    """

    def __init__(
        self, noun: str, *homes: str, name_of: Callable[[Any], str] = attrgetter("name")
    ) -> None:
        self._noun, self._homes, self._name_of = noun, homes, name_of
        self._entries: dict[str, Any] = {}
        self._is_filled = False

    def add(self, entry: Added) -> Added:
        """Returns `entry`, so that it also serves as a class decorator."""
        if self._entries.setdefault(name := self._name_of(entry), entry) is not entry:
            raise TomvizError(f"There are two {self._noun}s called {name!r}. Rename one.")
        return entry

    def find(self, name: str) -> T:
        """By a name that a person typed."""
        if found := self.get(name) or self.get(name.lower()):
            return found
        raise TomvizError(f"There is no {self._noun} {name!r}. Choose from {', '.join(self)}.")

    def __getitem__(self, name: str) -> T:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        entries = self._all()
        return iter(sorted(entries, key=lambda name: (getattr(entries[name], "order", 99), name)))

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, T]:
        if not self._is_filled:
            for home in self._homes:
                for module in pkgutil.iter_modules(getattr(import_module(home), "__path__", [])):
                    import_module(f"{home}.{module.name}")
            self._is_filled = True
        return self._entries


def load_plugins() -> None:
    """Run, once each, the Python files that TOMVIZ_PLUGINS lists and those in its folders."""
    for entry in filter(None, os.environ.get("TOMVIZ_PLUGINS", "").split(os.pathsep)):
        path = Path(entry).expanduser().absolute()
        for file in sorted(path.glob("*.py")) if path.is_dir() else [path]:
            _load_plugin(file)


def _load_plugin(file: Path) -> None:
    name = f"tomviz_plugin:{file.with_suffix('')}".replace(".", "_")
    if name in sys.modules:
        return
    if not (file.is_file() and (spec := util.spec_from_file_location(name, file)) and spec.loader):
        raise TomvizError(f"TOMVIZ_PLUGINS lists {file}, which isn't a Python file or a folder.")
    sys.modules[name] = module = util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        raise TomvizError(f"The plugin {file} failed: {type(error).__name__}: {error}") from error
