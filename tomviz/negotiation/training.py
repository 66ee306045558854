"""Training any part, as one resumable job."""

from pathlib import Path

from tomviz.data.dialogues import Dialogue, Split
from tomviz.data.hints import load_hints
from tomviz.errors import TomvizError
from tomviz.negotiation import corpus
from tomviz.negotiation.agent_training import train_agent
from tomviz.negotiation.reader_training import train_reader
from tomviz.negotiation.request import Part, TrainRequest
from tomviz.results import bundle
from tomviz.results.parts import PartManifest
from tomviz.results.progress import Meter, Progress, Watch
from tomviz.serving.client import Client
from tomviz.serving.protocol import Priority
from tomviz.serving.supervisor import Worker
from tomviz.storage import digest

FEWEST_DIALOGUES = 20


def dialogues_for(request: TrainRequest) -> list[Dialogue]:
    """Probes validate by folds, so they use the validation split too. The agent leaves it out."""
    limit = request.limit
    if limit is not None and limit < FEWEST_DIALOGUES:
        raise TomvizError(f"Training needs at least {FEWEST_DIALOGUES} dialogues, not {limit}.")
    match request.part:
        case Part.READER:
            talks = corpus.campsite(Split.TRAIN, Split.VALID, limit=limit)
            return talks + load_hints(Split.TRAIN)[:limit]
        case Part.PRICES:
            return corpus.published("craigslist", Split.VALID, limit)
        case Part.AGENT:
            return corpus.campsite(Split.TRAIN, limit=limit)


def train(request: TrainRequest, worker: Worker, watch: Watch | None = None) -> Path:
    """Run the job, resume it, or find it finished. Returns the part's folder."""
    dialogues = dialogues_for(request)
    checksum = digest([dialogue.checksum for dialogue in dialogues])
    with request.job.running(watch) as report:
        model = worker.wait(lambda loading: report(Progress(loading.message))).model
        folder = bundle.folder_for(request.part, "", model, checksum)
        if not bundle.is_bundle(folder):
            record = PartManifest(model, checksum, request.command, tuple(d.id for d in dialogues))
            client = Client(worker, Priority.BACKGROUND)
            trainer = train_agent if request.part is Part.AGENT else train_reader
            trainer(request.job, client, dialogues, folder, record, Meter(report))
    return folder
