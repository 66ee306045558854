"""What every trained part records, and which model it fits."""

from dataclasses import dataclass
from pathlib import Path

from tomviz.artifacts.model import ModelInfo


@dataclass(frozen=True)
class TrainedManifest:
    """`trained_on` has the id of every dialogue that had any say in the part."""

    model: ModelInfo
    checksum: str
    command: str
    trained_on: tuple[str, ...]

    def fits(self, model: ModelInfo) -> bool:
        """A Hub model keeps its parts across revisions, which mostly mend its card.

        A local folder's revision changes when its files do, and then so may its weights.
        """
        own, local = self.model, Path(model.name).is_absolute()
        alike = (own.name, own.n_layers, own.width) == (model.name, model.n_layers, model.width)
        return alike and (not local or own.revision == model.revision)
