"""What the host chose with `tomviz serve`, which reaches the pages through the environment."""

import os
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from tomviz.serving.protocol import ModelSpec

_VARIABLE = "TOMVIZ_HOSTING"


@dataclass(frozen=True)
class Hosting:
    model: ModelSpec = field(default_factory=ModelSpec)
    ray: str | None = None

    @property
    def environment(self) -> dict[str, str]:
        return {_VARIABLE: _FORM.dump_json(self).decode()}


_FORM = TypeAdapter(Hosting)


def hosting() -> Hosting:
    return _FORM.validate_json(os.environ.get(_VARIABLE, "{}"))
