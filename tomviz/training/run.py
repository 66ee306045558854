"""Training any part, as one resumable job."""

from dataclasses import astuple
from functools import partial
from pathlib import Path

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.migrations import spelled, unless_format_1
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Watch
from tomviz.artifacts.trained import TrainedManifest
from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Scene, Split
from tomviz.data.hints import load_hints
from tomviz.data.negotiations import load_dialogues
from tomviz.errors import TomvizError
from tomviz.runtime.jobs import running
from tomviz.runtime.supervisor import Worker
from tomviz.storage import digest
from tomviz.training import adapter, agent, decoder, probes
from tomviz.training.request import Part, TrainRequest

FEWEST_DIALOGUES = 20


def dialogues_for(part: Part, limit: int | None = None) -> list[Dialogue]:
    """Probes validate by folds, so they use the validation split too. The others leave it out."""
    if limit is not None and limit < FEWEST_DIALOGUES:
        raise TomvizError(f"Training needs at least {FEWEST_DIALOGUES} dialogues, not {limit}.")
    match part:
        case Part.READER:
            talks = corpus.campsite(Split.TRAIN, Split.VALID, limit=limit)
            return talks + load_hints(Split.TRAIN)[:limit]
        case Part.PRICES:
            return corpus.published("craigslist", Split.VALID, limit)
        case Part.ADAPTER:  # it needs no labels, so a person can train one with no download
            return [d for d in load_dialogues("builtin") if d.scene is Scene.CAMPSITE][:limit]
        case Part.AGENT:
            return corpus.campsite(Split.TRAIN, limit=limit)
        case Part.DECODER:
            return dialogues_for(Part.AGENT, limit) + dialogues_for(Part.PRICES, limit)


def learned_from(part: Part, manifest: TrainedManifest) -> list[Dialogue]:
    """A trained part's dialogues, so that baselines can learn from the same."""
    used = set(manifest.trained_on)
    return [dialogue for dialogue in dialogues_for(part) if dialogue.id in used]


def train(request: TrainRequest, worker: Worker, watch: Watch | None = None) -> Artifact:
    """Run the job, resume it, or return its artifact if it is already finished."""
    dialogues = dialogues_for(request.part, request.limit)
    with running(request, worker, watch) as run:
        ids = tuple(dialogue.id for dialogue in dialogues)
        record = TrainedManifest(run.model, _checksum(dialogues), request.command, ids)
        compute = partial(_trainer(request, run.model)[0], run, dialogues, record)
        return run.produce(KINDS[request.part], folder_for(request, run.model), compute)


def folder_for(request: TrainRequest, model: ModelInfo) -> Path:
    """Where its artifact goes, which is known before it is trained."""
    checksum = _checksum(dialogues_for(request.part, request.limit))
    label, (_, settings) = request.name if request.aim else "", _trainer(request, model)
    return KINDS[request.part].folder_for(label, model, checksum, *settings)


def _checksum(dialogues: list[Dialogue]) -> str:
    return digest([dialogue.checksum for dialogue in dialogues])


def _trainer(request: TrainRequest, model: ModelInfo) -> tuple[partial[None], list[object]]:
    """The function that trains it, and all but the data that its result depends on."""
    match request.part:
        case Part.READER | Part.PRICES:
            trainer = partial(probes.train_probes, layers=probes.probed_layers(model))
            return trainer, unless_format_1(probes.DEPTHS, (8, 9, 10))
        case Part.AGENT:
            recipe = request.applied_to(agent.recipe_for(model))
            settings = (agent.DEPTHS, *astuple(recipe)[1:])
            trainer = partial(agent.train_agent, recipe=recipe)
            return trainer, unless_format_1(settings, ((9, 14, 4), 8, 1e-3, 0.015, 0))
        case Part.DECODER:
            schedule = request.applied_to(decoder.SCHEDULE)
            layers = decoder.layers_for(model, request.layers)
            trainer = partial(decoder.train_decoder, schedule=schedule, layers=layers)
            return trainer, [spelled(schedule), str(layers)]
        case Part.ADAPTER:
            schedule, aim = request.applied_to(adapter.SCHEDULE), request.aim
            assert aim
            through = find_trained(Decoder, model, all_artifacts()[0])
            trainer = partial(adapter.train_adapter, schedule=schedule, decoder=through, aim=aim)
            restraint = unless_format_1(adapter.RESTRAINT, 0.4)
            return trainer, [spelled(schedule), through.id, spelled(aim), *restraint]
