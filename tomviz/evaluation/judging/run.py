"""Holding the contest, and having a panel judge its replies again, each as a resumable job."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from tomviz.artifacts import files
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.comparison import (
    Comparison,
    ComparisonManifest,
)
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter, Progress, Watch
from tomviz.data import corpus
from tomviz.data.dialogues import Split
from tomviz.errors import TomvizError
from tomviz.evaluation.judging import panel, proxy, turns
from tomviz.evaluation.judging.entrants import Entrant, Speakers
from tomviz.evaluation.judging.request import JudgeRequest
from tomviz.evaluation.judging.turns import LABELS, Moment
from tomviz.evaluation.judging.verdicts import pairs_of, verdict_table, win_rates
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.steering.lora import AdapterSet

STRENGTHS = (0.5, 1.0, 1.5)
_METHODS = (Entrant.LATENTQA, Entrant.DIALS)
_VALIDATION_SHARE = 6  # test turns for each validation turn


def parts_for(model: str | ModelInfo, results: Sequence[object]) -> tuple[Agent, AdapterSet]:
    rack, agent = AdapterSet.of(model, results), find_trained(Agent, model, results)
    rack.require(LABELS, agent.manifest.model.name)
    return agent, AdapterSet({label: rack.labelled[label] for label in LABELS})


def held(request: JudgeRequest, results: Sequence[object]) -> Comparison | None:
    """The proxy's contest for this request, if the parts in use have had one."""
    agent, rack = parts_for(request.model.name, results)
    asked = (rack.names(agent), request.per_label, ())
    for contest in (result for result in results if isinstance(result, Comparison)):
        if (contest.manifest.parts, contest.manifest.per_label, contest.manifest.judges) == asked:
            return contest
    return None


def require_held(request: JudgeRequest, results: Sequence[object]) -> Comparison:
    if contest := held(request, results):
        return contest
    command = replace(request, judges=()).command
    raise TomvizError(f"The parts in use have no replies to judge yet. Run `{command}`.")


def hold(request: JudgeRequest, worker: Worker, watch: Watch | None = None) -> Comparison:
    """Choose the strengths on validation turns, answer the test turns, and judge by the proxy."""
    request = replace(request, judges=())
    test = turns.moments(Split.TEST, request.per_label)
    valid = turns.moments(Split.VALID, -(-request.per_label // _VALIDATION_SHARE))
    with request.job.running(watch) as report:
        model = worker.wait(lambda loading: report(Progress(loading.message))).model
        agent, rack = parts_for(model, all_artifacts()[0])
        for learned in (agent.manifest, *(one.manifest for one in rack.labelled.values())):
            corpus.refuse_overlap(learned.trained_on, [m.dialogue for m in test + valid])
        client, meter = Client.for_job(worker, request.job), Meter(report)
        speakers = Speakers(request.job, client, agent, rack, meter)
        settings = (rack.names(agent), request.per_label, turns.checksum(test))
        folder = Comparison.folder_for("proxy", model, settings)
        if not (folder / files.MANIFEST).exists():
            meter.expect(len(valid) * len(_METHODS) * len(STRENGTHS) + len(test) * len(Entrant))
            validation = _try_strengths(speakers, valid)
            best = validation.loc[validation.groupby("entrant")["similarity"].idxmax()]
            strengths = dict(zip(best["entrant"], best["strength"], strict=True))
            entries = [(entrant, strengths[entrant.method]) for entrant in Entrant]
            replies = speakers.replies(test, entries, "Answering the test turns")
            pairs = pairs_of(replies, test)
            verdicts = verdict_table(pairs, proxy.judge_by_proxy(client, pairs))
            manifest = ComparisonManifest(
                model, *settings, request.command, strengths, proxy.EMBEDDER
            )
            figures = win_rates(verdicts, test)
            Comparison(folder, manifest, replies, verdicts, figures, validation).save()
    return Comparison.load(folder)


def moments_of(contest: Comparison) -> list[Moment]:
    """Its turns with their labels, which only the dataset holds."""
    chosen = turns.moments(Split.TEST, contest.manifest.per_label)
    if turns.checksum(chosen) != contest.manifest.checksum:
        raise TomvizError(f"{contest.id} was made from another version of NegotiationToM.")
    return chosen


def calls_needed(contest: Comparison, judges: Sequence[str]) -> int:
    return panel.calls_needed(judges, pairs_of(contest.replies, moments_of(contest)))


def rejudge(request: JudgeRequest, contest: Comparison, watch: Watch | None = None) -> Comparison:
    """The same replies under the request's judges. Running it again asks only what failed."""
    chosen = moments_of(contest)
    pairs = pairs_of(contest.replies, chosen)
    with request.job.running(watch) as report:
        outcomes = panel.judge_by_panel(request.judges, pairs, Meter(report))
        manifest = replace(contest.manifest, command=request.command, judges=request.judges)
        settings = (contest.id, request.judges, outcomes)
        folder = Comparison.folder_for("panel", manifest.model, settings)
        verdicts = verdict_table(pairs, outcomes)
        figures = win_rates(verdicts, chosen)
        judged = Comparison(
            folder, manifest, contest.replies, verdicts, figures, contest.validation
        )
        judged.save()
    return judged


def _try_strengths(speakers: Speakers, valid: Sequence[Moment]) -> pd.DataFrame:
    """Each method's mean similarity to the human turns, at each strength."""
    entries = [(method, strength) for method in _METHODS for strength in STRENGTHS]
    replies = speakers.replies(valid, entries, "Choosing strengths on validation turns")
    humans = {moment.key: moment.human for moment in valid}
    answered = [humans[key] for key in zip(replies["dialogue"], replies["turn"], strict=True)]
    near = proxy.similarities(speakers.client, replies["text"].tolist(), answered)
    tried = replies.assign(similarity=near).groupby(["entrant", "strength"], as_index=False)
    return tried.agg(similarity=("similarity", "mean"), n=("similarity", "size"))
