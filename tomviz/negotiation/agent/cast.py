"""Which model speaks in a game, and which reads the user.

The default model has the probes, the concepts and the LatentQA decoder. A larger one can be
trusted to hear a yes, so by default the two share a game.
"""

from collections.abc import Sequence
from contextlib import suppress

from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, DEFAULT_SPEAKER, Dtype, ModelSpec
from tomviz.errors import MissingError
from tomviz.negotiation.agent.ears import Lend
from tomviz.negotiation.agent.exchanges import Controls
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.reader import probes_for
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import METHODS


def speaker_for(model: ModelSpec, controls: Controls) -> ModelSpec:
    """A model speaks for itself if it was chosen, or if its own concepts or adapters steer it."""
    is_steered = controls.concepts or METHODS[controls.steerer].needs_adapters
    if model.name != DEFAULT_MODEL or is_steered:
        return model
    return ModelSpec(DEFAULT_SPEAKER, model.dtype if model.dtype.bits else Dtype.BFLOAT16)


def probes_of(
    speaker: str | ModelInfo, results: Sequence[object], scenario: Scenario
) -> Probes | PriceProbes | None:
    """The default speaker has the default model's, unless it has been given some of its own."""
    name = speaker if isinstance(speaker, str) else speaker.name
    for model in (speaker, *[DEFAULT_MODEL] * (name == DEFAULT_SPEAKER)):
        with suppress(MissingError):
            return probes_for(Dialogue("chat", (), scenario=scenario), model, results)
    return None


def reader_of(probes: Probes | PriceProbes | None, speaker: Client, lend: Lend) -> Client:
    """The model whose activations those probes read."""
    is_borrowed = probes and probes.manifest.model.name != speaker.ready.model.name
    return lend(ModelSpec()) if is_borrowed else speaker
