"""Which model a result came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelInfo:
    """A loaded model. `revision` is a Hub commit, or a fingerprint of a local folder's files."""

    name: str
    revision: str
    dtype: str
    n_layers: int
    width: int

    @property
    def short_name(self) -> str:
        return self.name.replace("\\", "/").rsplit("/", 1)[-1]
