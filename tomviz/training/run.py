"""Training any part, as one resumable job."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tomviz.artifacts import files
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter, Progress, Watch
from tomviz.artifacts.recipes import Schedule
from tomviz.artifacts.trained import TrainedManifest
from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Scene, Split
from tomviz.data.hints import load_hints
from tomviz.data.negotiations import load_dialogues
from tomviz.errors import TomvizError
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.storage import digest
from tomviz.training import adapter
from tomviz.training import decoder as decoder_training
from tomviz.training.agent import train_agent
from tomviz.training.probes import train_probes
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


def train(request: TrainRequest, worker: Worker, watch: Watch | None = None) -> Path:
    """Run the job, resume it, or find it finished. Returns the part's folder."""
    dialogues = dialogues_for(request.part, request.limit)
    checksum = digest([dialogue.checksum for dialogue in dialogues])
    with request.job.running(watch) as report:
        model = worker.wait(lambda loading: report(Progress(loading.message))).model
        trainer, settings = _trainer(request, model)
        label = request.name if request.aim else ""
        folder = files.folder_for(request.part, label, model, checksum, *settings)
        if not files.is_bundle(folder):
            record = TrainedManifest(
                model, checksum, request.command, tuple(d.id for d in dialogues)
            )
            client = Client.for_job(worker, request.job)
            trainer(request.job, client, dialogues, folder, record, Meter(report))
    return folder


def _trainer(request: TrainRequest, model: ModelInfo) -> tuple[partial[None], list[str]]:
    """The function that trains the part, and all but the data that its result depends on."""

    def scheduled(usual: Schedule) -> Schedule:
        return replace(usual, steps=request.steps or usual.steps, rank=request.rank or usual.rank)

    match request.part:
        case Part.READER | Part.PRICES:
            return partial(train_probes), []
        case Part.AGENT:
            return partial(train_agent), []
        case Part.DECODER:
            schedule = scheduled(decoder_training.SCHEDULE)
            layers = decoder_training.layers_for(model, request.layers)
            trainer = partial(decoder_training.train_decoder, schedule=schedule, layers=layers)
            return trainer, [repr(schedule), repr(layers)]
        case Part.ADAPTER:
            schedule, aim = scheduled(adapter.SCHEDULE), request.aim
            assert aim
            decoder = find_trained(Decoder, model, all_artifacts()[0])
            trainer = partial(adapter.train_adapter, schedule=schedule, decoder=decoder, aim=aim)
            return trainer, [repr(schedule), decoder.folder.name, repr(aim)]
