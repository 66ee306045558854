"""Comparing the steering methods, and having a panel judge again, each as a resumable job."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import pandas as pd

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import Run, flags, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.evaluation.judge import turns
from tomviz.evaluation.judge.result import Comparison, ComparisonManifest
from tomviz.evaluation.judge.turns import LABELS, LabelledTurn
from tomviz.evaluation.judge.verdicts import (
    EMBEDDER,
    Pair,
    every_match,
    judge_by_panel,
    judge_by_proxy,
    matches_in,
    pairs_of,
    similarities,
    uncached_calls,
    verdict_table,
    win_rates,
)
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.sequels import ReplyRequest, speak
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.latentqa import trainer
from tomviz.negotiation.latentqa.result import AimAdapter, Decoder
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import train_adapter
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.steering import (
    DEFAULT_METHOD,
    METHODS,
    Speaker,
    SteeringSettings,
    find_adapters,
    treatments,
)
from tomviz.store.catalogue import all_results, is_shipped, on_damage, ranked
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Watch

PER_LABEL = 36
STRENGTHS = (0.5, 1.0, 1.5)

_VALIDATION_SHARE = 6  # test turns for each validation turn
_TURNS_A_BATCH = 6

Entry = tuple[str, float]
"""A treatment's name, and its strength."""


@dataclass(frozen=True)
class JudgeRequest(Resumable):
    """`judges` are a service's models. With none, the proxy judges."""

    kind = "judge"

    model: ModelSpec = field(default_factory=ModelSpec)
    per_label: int = PER_LABEL
    judges: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        panel = [word for judge in self.judges for word in ("--judge", judge)]
        options = flags(self.model, per_label=self.per_label)
        return shlex.join(["tomviz", self.kind, *options, *panel])


def compare(request: JudgeRequest, worker: Worker, watch: Watch | None = None) -> Comparison:
    """Choose the strengths on validation turns, answer the test turns, and judge by the proxy."""
    request = replace(request, judges=())
    test = turns.choose(Split.TEST, request.per_label)
    valid = turns.choose(Split.VALID, -(-request.per_label // _VALIDATION_SHARE))

    def compute(run: Run, speaker: Speaker, inputs: tuple[tuple[str, ...], int, str]) -> None:
        tried = [(m.name, s) for m in METHODS.values() if m.has_strength for s in STRENGTHS]
        run.meter.expect(len(valid) * len(tried) + len(test) * len(treatments()))
        validation = _try_strengths(run, speaker, valid, tried)
        best = validation.loc[validation.groupby("entrant")["similarity"].idxmax()]
        strengths = dict(zip(best["entrant"], best["strength"], strict=True))
        replies = _collect_replies(run, speaker, test, _at(strengths), "Answering the test turns")
        pairs = pairs_of(replies, test, every_match())
        verdicts = verdict_table(pairs, judge_by_proxy(run.client, pairs))
        manifest = ComparisonManifest(run.model, *inputs, request.command, strengths, EMBEDDER)
        figures = win_rates(verdicts, test)
        Comparison(run.folder, manifest, replies, verdicts, figures, validation).save()

    with running(request, worker, watch) as run:
        speaker = _speaker(run, worker, test + valid)
        ids = (speaker.agent.id, *(adapter.id for adapter in speaker.adapters.values()))
        inputs = (ids, request.per_label, turns.checksum(test))
        folder = Comparison.folder_for("proxy", run.model, inputs, list(treatments()), STRENGTHS)
        return run.produce(Comparison, folder, partial(compute, run, speaker, inputs))


def rejudge(request: JudgeRequest, first: Comparison, watch: Watch | None = None) -> Comparison:
    """The same replies under the request's judges. Running it again asks only what failed."""
    chosen = turns_of(first)
    pairs = pairs_in(first, chosen)
    with running(request, None, watch) as run:
        outcomes = judge_by_panel(request.judges, pairs, run.meter)
        manifest = replace(first.manifest, command=request.command, judges=request.judges)
        inputs = (first.id, request.judges, outcomes)
        folder = Comparison.folder_for("panel", manifest.model, inputs)
        verdicts = verdict_table(pairs, outcomes)
        tables = (first.replies, verdicts, win_rates(verdicts, chosen), first.validation)
        return run.produce(Comparison, folder, Comparison(folder, manifest, *tables).save)


def calls_needed(comparison: Comparison, judges: Sequence[str]) -> int:
    return uncached_calls(judges, pairs_in(comparison, turns_of(comparison)))


def find_comparison(request: JudgeRequest, results: Sequence[object]) -> Comparison | None:
    """The proxy's comparison for this request, of the methods and the trained parts in use.

    A decoder's usual adapters come out the same wherever they are trained, so none ship. A
    comparison whose adapters are all absent is therefore taken to be of the shipped decoder.
    """
    model = request.model.name
    decoder, agent = (find_trained(kind, model, results) for kind in (Decoder, Agent))
    adapters = [
        a for label, a in find_adapters(model, results, CAMPSITE).items() if label in LABELS
    ]
    in_use = {own.id for own in adapters}
    unusual = {own.id for own in adapters if own.manifest.schedule != trainer.ADAPTER_SCHEDULE}
    present = {own.id for own in results if isinstance(own, AimAdapter)}

    def is_current(found: Comparison) -> bool:
        manifest, used = found.manifest, present.intersection(found.manifest.parts)
        return (
            (manifest.parts[:1], manifest.per_label) == ((agent.id,), request.per_label)
            and not manifest.judges
            and matches_in(found.figures) == every_match()
            and unusual <= used <= in_use
            and (bool(used) or is_shipped(decoder))
        )

    return next(iter(ranked(Comparison, model, among=results, where=is_current)), None)


def require_comparison(request: JudgeRequest, results: Sequence[object]) -> Comparison:
    if comparison := find_comparison(request, results):
        return comparison
    command = replace(request, judges=()).command
    absent = f"The methods in use have no replies to judge yet. Run `{command}`."
    raise TomvizError(on_damage(Comparison.kind) + absent)


def turns_of(comparison: Comparison) -> list[LabelledTurn]:
    """Its turns with their labels, which only the dataset holds."""
    chosen = turns.choose(Split.TEST, comparison.manifest.per_label)
    if turns.checksum(chosen) != comparison.manifest.checksum:
        raise TomvizError(f"{comparison.id} was made from another version of NegotiationToM.")
    return chosen


def pairs_in(comparison: Comparison, chosen: Sequence[LabelledTurn]) -> list[Pair]:
    return pairs_of(comparison.replies, chosen, matches_in(comparison.figures))


def _speaker(run: Run, worker: Worker, held_out: Sequence[LabelledTurn]) -> Speaker:
    """The agent with each label's adapter, none of which may have learned from `held_out`."""
    train, results = partial(train_adapter, worker, run.report, CAMPSITE), all_results()
    found = Speaker.of(find_trained(Agent, run.model, results), results, CAMPSITE, train)
    agent, adapters = found.agent, {label: found.adapter(label) for label in LABELS}
    for manifest in (agent.manifest, *(adapter.manifest for adapter in adapters.values())):
        corpus.refuse_overlap(manifest.trained_on, [turn.dialogue for turn in held_out])
    return Speaker(agent, adapters)


def _try_strengths(
    run: Run, speaker: Speaker, valid: Sequence[LabelledTurn], entries: Sequence[Entry]
) -> pd.DataFrame:
    """Each entry's mean similarity to the human turns."""
    replies = _collect_replies(run, speaker, valid, entries, "Trying strengths on validation turns")
    humans = {turn.key: turn.human for turn in valid}
    answered = [humans[key] for key in zip(replies["dialogue"], replies["turn"], strict=True)]
    near = similarities(run.client, replies["text"].tolist(), answered)
    tried = replies.assign(similarity=near).groupby(["entrant", "strength"], as_index=False)
    return tried.agg(similarity=("similarity", "mean"), n=("similarity", "size"))


def _at(strengths: dict[str, float]) -> list[Entry]:
    """Every treatment. A control takes its method's strength, and the rest the default method's."""
    tuned = reversed([method for method in METHODS.values() if method.has_strength])
    known = strengths | {method.control.name: strengths[method.name] for method in tuned}
    return [(name, known.get(name, known[DEFAULT_METHOD])) for name in treatments()]


def _collect_replies(
    run: Run, speaker: Speaker, chosen: Sequence[LabelledTurn], entries: Sequence[Entry], stage: str
) -> pd.DataFrame:
    """A row for each turn and each entry. A turn's replies share one seed."""
    by_length = sorted(chosen, key=lambda turn: sum(len(said.text) for said in turn.history))
    ids = [speaker.agent.id, *(adapter.id for adapter in speaker.adapters.values())]

    def kept(start: int) -> pd.DataFrame:
        batch = by_length[start : start + _TURNS_A_BATCH]
        key = (ids, [turn.key for turn in batch], entries)
        return run.job.piece(key, partial(_speak, run, speaker, batch, entries))

    tables = []
    for table in run.client.map(kept, range(0, len(by_length), _TURNS_A_BATCH)):
        tables.append(table)
        run.meter.advance(stage, len(table))
    # In the turns' own order, which says nothing of their labels.
    return pd.concat(tables).sort_values(["dialogue", "turn"], kind="stable", ignore_index=True)


def _speak(
    run: Run, speaker: Speaker, batch: Sequence[LabelledTurn], entries: Sequence[Entry]
) -> pd.DataFrame:
    named = treatments()
    requests = [
        ReplyRequest(
            turn.history, named[name], SteeringSettings.of(turn.label, s), turn.seed, False
        )
        for turn in batch
        for name, s in entries
    ]
    rows = [(*turn.key, *entry) for turn in batch for entry in entries]
    table = pd.DataFrame(rows, columns=["dialogue", "turn", "entrant", "strength"])
    return table.assign(text=[speech.text for speech in speak(run.client, speaker, requests)])
