"""Scoring a trained part on a task, as one resumable job."""

from tomviz.artifacts import files
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.scorecard import (
    Scorecard,
    ScorecardManifest,
)
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.progress import Meter, Progress, Watch
from tomviz.data import corpus
from tomviz.evaluation.negotiation import decoding, probing, steering
from tomviz.evaluation.negotiation.request import EvalRequest
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.steering.vectors import DEFAULT_STRENGTH
from tomviz.storage import digest


def evaluate(request: EvalRequest, worker: Worker, watch: Watch | None = None) -> Scorecard:
    """Run the job, resume it, or return its result if it is already finished."""
    dialogues, job, task = request.dialogues(), request.job, request.task
    checksum = digest([dialogue.checksum for dialogue in dialogues])
    strength = DEFAULT_STRENGTH if request.strength is None else request.strength
    with job.running(watch) as report:
        model = worker.wait(lambda loading: report(Progress(loading.message))).model
        part = find_trained(request.part, model, all_artifacts()[0])
        corpus.refuse_overlap(part.manifest.trained_on, dialogues)
        settings = (part.id, request.split, len(dialogues), checksum)
        steered = strength if isinstance(part, Agent) else None
        folder = Scorecard.folder_for(task, model, settings, steered)
        if not (folder / files.MANIFEST).exists():
            client, meter = Client.for_job(worker, request.job), Meter(report)
            if isinstance(part, Agent):
                said = steering.collect_replies(job, client, part, dialogues, strength, meter)
                replies = steering.judge_replies(said)
                figures = steering.steering_figures(replies)
            elif isinstance(part, Decoder):
                figures, replies = decoding.score_decoder(job, client, part, task, dialogues, meter)
            else:
                figures, replies = probing.score_reader(job, client, part, task, dialogues, meter)
            manifest = ScorecardManifest(model, task, *settings, request.command, steered)
            Scorecard(folder, manifest, figures, replies).save()
    return Scorecard.load(folder)
