"""A trained agent: an adapter that makes the model a camper, and a vector for each dial."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from tomviz.artifacts import files as bundle
from tomviz.artifacts.recipes import Recipe
from tomviz.artifacts.trained import TrainedManifest

_FORMAT = 1


@dataclass(frozen=True)
class AgentManifest(TrainedManifest):
    """`losses` is the mean training loss of each stretch between checkpoints."""

    recipe: Recipe
    losses: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Agent:
    """Each dial is [the recipe's layers, width]."""

    kind: ClassVar[str] = "agent"

    folder: Path
    manifest: AgentManifest
    dials: Mapping[str, np.ndarray]

    @property
    def adapter(self) -> Path:
        return self.folder / "adapter.safetensors"


def save_agent(agent: Agent, adapter: Mapping[str, np.ndarray]) -> None:
    halved = {name: weight.astype(np.float16) for name, weight in adapter.items()}
    files = {
        agent.adapter.name: bundle.array_bytes(halved),
        "dials.safetensors": bundle.array_bytes(agent.dials),
    }
    bundle.write_bundle(agent.folder, _FORMAT, agent.manifest, files)


def load_agent(folder: Path) -> Agent:
    manifest = bundle.read_manifest(folder, _FORMAT, AgentManifest)
    agent = Agent(folder, manifest, bundle.read_arrays(folder, "dials"))
    bundle.check_arrays(agent.adapter)
    shapes = {dial.shape for dial in agent.dials.values()}
    with bundle.reading(folder):
        if shapes != {(len(manifest.recipe.dial_layers), manifest.model.width)}:
            raise ValueError("the dials don't fit the recipe")
    return agent
