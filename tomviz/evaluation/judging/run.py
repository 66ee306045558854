"""Comparing the steering methods, and having a panel judge again, each as a resumable job."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from tomviz.artifacts.catalogue import all_artifacts, on_damage
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.comparison import Comparison, ComparisonManifest
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.migrations import unless_format_1
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter, Watch
from tomviz.data import corpus
from tomviz.data.dialogues import Split
from tomviz.errors import TomvizError
from tomviz.evaluation.judging import panel, proxy, turns
from tomviz.evaluation.judging.replies import Entry, collect_replies
from tomviz.evaluation.judging.request import JudgeRequest
from tomviz.evaluation.judging.turns import LABELS, LabelledTurn
from tomviz.evaluation.judging.verdicts import (
    Pair,
    every_match,
    matches_in,
    pairs_of,
    verdict_table,
    win_rates,
)
from tomviz.runtime.jobs import Run, running
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.campsite import CAMPSITE
from tomviz.steering.method import DEFAULT_METHOD, METHODS, treatments
from tomviz.steering.speaker import Speaker
from tomviz.training.on_demand import adapter_ids, train_adapter

STRENGTHS = (0.5, 1.0, 1.5)
_VALIDATION_SHARE = 6  # test turns for each validation turn
_FORMAT_1 = (["latentqa", "dials", "prompted", "random", "scrambled", "plain"], (0.5, 1.0, 1.5))


def find_comparison(request: JudgeRequest, artifacts: Sequence[object]) -> Comparison | None:
    """The proxy's comparison for this request, of the methods and the artifacts in use."""
    find_trained(Decoder, request.model.name, artifacts)
    agent = find_trained(Agent, request.model.name, artifacts)
    for found in (one for one in artifacts if isinstance(one, Comparison)):
        manifest = found.manifest
        if (
            (manifest.parts[:1], manifest.per_label) == ((agent.id,), request.per_label)
            and not manifest.judges
            and matches_in(found.figures) == every_match()
            and manifest.parts == _ids_in_use(manifest.model, artifacts)
        ):
            return found
    return None


def require_comparison(request: JudgeRequest, artifacts: Sequence[object]) -> Comparison:
    if comparison := find_comparison(request, artifacts):
        return comparison
    command = replace(request, judges=()).command
    absent = f"The methods in use have no replies to judge yet. Run `{command}`."
    raise TomvizError(on_damage(Comparison.kind) + absent)


def compare(request: JudgeRequest, worker: Worker, watch: Watch | None = None) -> Comparison:
    """Choose the strengths on validation turns, answer the test turns, and judge by the proxy."""
    request = replace(request, judges=())
    test = turns.choose(Split.TEST, request.per_label)
    valid = turns.choose(Split.VALID, -(-request.per_label // _VALIDATION_SHARE))

    def compute(run: Run, inputs: tuple[tuple[str, ...], int, str]) -> None:
        speaker = _speaker(run, worker, test + valid)
        tried = [(m.name, s) for m in METHODS.values() if m.has_strength for s in STRENGTHS]
        run.meter.expect(len(valid) * len(tried) + len(test) * len(treatments()))
        validation = _try_strengths(run, speaker, valid, tried)
        best = validation.loc[validation.groupby("entrant")["similarity"].idxmax()]
        strengths = dict(zip(best["entrant"], best["strength"], strict=True))
        replies = collect_replies(run, speaker, test, _at(strengths), "Answering the test turns")
        pairs = pairs_of(replies, test, every_match())
        verdicts = verdict_table(pairs, proxy.judge_by_proxy(run.client, pairs))
        manifest = ComparisonManifest(
            run.model, *inputs, request.command, strengths, proxy.EMBEDDER
        )
        figures = win_rates(verdicts, test)
        Comparison(run.folder, manifest, replies, verdicts, figures, validation).save()

    with running(request, worker, watch) as run:
        ids = _ids_in_use(run.model, all_artifacts()[0])
        inputs = (ids, request.per_label, turns.checksum(test))
        compared = unless_format_1((list(treatments()), STRENGTHS), _FORMAT_1)
        folder = Comparison.folder_for("proxy", run.model, inputs, *compared)
        return run.produce(Comparison, folder, partial(compute, run, inputs))


def turns_of(comparison: Comparison) -> list[LabelledTurn]:
    """Its turns with their labels, which only the dataset holds."""
    chosen = turns.choose(Split.TEST, comparison.manifest.per_label)
    if turns.checksum(chosen) != comparison.manifest.checksum:
        raise TomvizError(f"{comparison.id} was made from another version of NegotiationToM.")
    return chosen


def pairs_in(comparison: Comparison, chosen: Sequence[LabelledTurn]) -> list[Pair]:
    return pairs_of(comparison.replies, chosen, matches_in(comparison.figures))


def calls_needed(comparison: Comparison, judges: Sequence[str]) -> int:
    return panel.calls_needed(judges, pairs_in(comparison, turns_of(comparison)))


def rejudge(request: JudgeRequest, first: Comparison, watch: Watch | None = None) -> Comparison:
    """The same replies under the request's judges. Running it again asks only what failed."""
    chosen = turns_of(first)
    pairs = pairs_in(first, chosen)
    with running(request, None, watch) as run:
        outcomes = panel.judge_by_panel(request.judges, pairs, run.meter)
        manifest = replace(first.manifest, command=request.command, judges=request.judges)
        inputs = (first.id, request.judges, outcomes)
        folder = Comparison.folder_for("panel", manifest.model, inputs)
        verdicts = verdict_table(pairs, outcomes)
        figures = win_rates(verdicts, chosen)
        return Comparison(
            folder, manifest, first.replies, verdicts, figures, first.validation
        ).save()


def _ids_in_use(model: ModelInfo, artifacts: Sequence[object]) -> tuple[str, ...]:
    adapters = adapter_ids(model, artifacts)
    return (find_trained(Agent, model, artifacts).id, *(adapters[label] for label in LABELS))


def _speaker(run: Run, worker: Worker, held_out: Sequence[LabelledTurn]) -> Speaker:
    """The agent with each label's adapter, none of which may have learned from `held_out`."""
    train = partial(train_adapter, worker, run.report, CAMPSITE)
    found = Speaker.of(run.model, all_artifacts()[0], CAMPSITE, train=train)
    agent, adapters = found.agent, {label: found.adapter(label) for label in LABELS}
    for manifest in (agent.manifest, *(adapter.manifest for adapter in adapters.values())):
        corpus.refuse_overlap(manifest.trained_on, [turn.dialogue for turn in held_out])
    run.meter = Meter(run.report)  # so that its pace leaves out any training
    return Speaker(agent, adapters)


def _try_strengths(
    run: Run, speaker: Speaker, valid: Sequence[LabelledTurn], entries: Sequence[Entry]
) -> pd.DataFrame:
    """Each entry's mean similarity to the human turns."""
    replies = collect_replies(run, speaker, valid, entries, "Trying strengths on validation turns")
    humans = {turn.key: turn.human for turn in valid}
    answered = [humans[key] for key in zip(replies["dialogue"], replies["turn"], strict=True)]
    near = proxy.similarities(run.client, replies["text"].tolist(), answered)
    tried = replies.assign(similarity=near).groupby(["entrant", "strength"], as_index=False)
    return tried.agg(similarity=("similarity", "mean"), n=("similarity", "size"))


def _at(strengths: dict[str, float]) -> list[Entry]:
    """Every treatment. A control takes its method's strength, and the rest the default method's."""
    tuned = reversed([method for method in METHODS.values() if method.has_strength])
    known = strengths | {method.control.name: strengths[method.name] for method in tuned}
    return [(name, known.get(name, known[DEFAULT_METHOD])) for name in treatments()]
