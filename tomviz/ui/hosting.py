"""What the host chose with `tomviz serve`, which reaches the pages through the environment."""

import os
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError

_VARIABLE = "TOMVIZ_HOSTING"


@dataclass(frozen=True)
class Hosting:
    """A `public` dashboard's visitors share one model, and change nothing on the host."""

    model: ModelSpec = field(default_factory=ModelSpec)
    ray: str | None = None
    public: bool = False

    @property
    def environment(self) -> dict[str, str]:
        return {_VARIABLE: _FORM.dump_json(self).decode()}


_FORM = TypeAdapter(Hosting)


def hosting() -> Hosting:
    return _FORM.validate_json(os.environ.get(_VARIABLE, "{}"))


def is_public() -> bool:
    return hosting().public


def require_host(action: str) -> None:
    """Pages hide what visitors can't do. This stands behind them."""
    if is_public():
        raise TomvizError(f"Only the host can {action}.")
