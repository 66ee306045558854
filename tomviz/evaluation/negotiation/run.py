"""Scoring a trained part on a task, as one resumable job."""

from tomviz.evaluation.negotiation import decoding, probing, steering
from tomviz.evaluation.negotiation.request import EvalRequest
from tomviz.negotiation import corpus
from tomviz.negotiation.dials import DEFAULT_STRENGTH
from tomviz.negotiation.parts import part_for
from tomviz.results import bundle
from tomviz.results.agent import Agent
from tomviz.results.catalogue import all_results
from tomviz.results.latentqa import Decoder
from tomviz.results.progress import Meter, Progress, Watch
from tomviz.results.scorecard import Scorecard, ScorecardManifest, load_scorecard, save_scorecard
from tomviz.serving.client import Client
from tomviz.serving.supervisor import Worker
from tomviz.storage import digest


def evaluate(request: EvalRequest, worker: Worker, watch: Watch | None = None) -> Scorecard:
    """Run the job, resume it, or return its result if it is already finished."""
    dialogues, job, task = request.dialogues(), request.job, request.task
    checksum = digest([dialogue.checksum for dialogue in dialogues])
    strength = DEFAULT_STRENGTH if request.strength is None else request.strength
    with job.running(watch) as report:
        model = worker.wait(lambda loading: report(Progress(loading.message))).model
        part = part_for(request.part, model, all_results()[0])
        corpus.refuse_overlap(part.manifest.trained_on, dialogues)
        settings = (part.folder.name, request.split, len(dialogues), checksum)
        steered = strength if isinstance(part, Agent) else None
        folder = bundle.folder_for(Scorecard.kind, task, model, settings, steered)
        if not bundle.is_bundle(folder):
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
            save_scorecard(Scorecard(folder, manifest, figures, replies))
    return load_scorecard(folder)
