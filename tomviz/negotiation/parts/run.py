"""Training any of a negotiator's parts, as one resumable job."""

import shlex
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tomviz.core.model import ModelInfo
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import flags, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent import trainer as agent
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.builtin import examples_of, load_hints
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.latentqa import trainer as latentqa
from tomviz.negotiation.latentqa.aims import aims_for, in_words
from tomviz.negotiation.latentqa.result import Aim, AimAdapter, Decoder
from tomviz.negotiation.parts.result import TrainedManifest, find_trained
from tomviz.negotiation.probes import trainer as probes
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO, PUBLISHED
from tomviz.negotiation.scenarios.definitions import StoredScenario, as_argument, scenario_checksum
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.storage import digest
from tomviz.store.catalogue import all_results
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Progress, Watch
from tomviz.store.result import KINDS, Result

FEWEST_DIALOGUES = 20


Settings = TypeVar("Settings", bound=Any)


class Trainable(StrEnum):
    """The kinds of result that can be trained."""

    PROBES = "reader"
    PRICES = "prices"
    AGENT = "agent"
    DECODER = "decoder"
    ADAPTER = "adapter"


@dataclass(frozen=True)
class TrainRequest(Resumable):
    """`limit` is the most dialogues to learn from.

    Any LoRA has a `rank`. A decoder has `steps` and `layers` and may be `light`, and an adapter
    has `steps` and an `aim`.
    """

    kind = "train"

    part: Trainable
    model: ModelSpec = field(default_factory=ModelSpec)
    limit: int | None = None
    steps: int | None = None
    rank: int | None = None
    layers: tuple[int, ...] | None = None
    aim: Aim | None = None
    scenario: StoredScenario = DEFAULT_SCENARIO
    light: bool = False

    def __post_init__(self) -> None:
        if (self.steps or self.rank) and self.part in (Trainable.PROBES, Trainable.PRICES):
            raise TomvizError(f"The {self.part} part has no steps or rank to set.")
        if self.steps and self.part is Trainable.AGENT:
            raise TomvizError("The agent takes one step for each dialogue. Set --limit instead.")
        if self.layers and self.part is not Trainable.DECODER:
            raise TomvizError("Only a decoder has layers to set.")
        if self.light and (self.part is not Trainable.DECODER or self.scenario.is_priced):
            raise TomvizError("Only a decoder of items, and not one of prices, can be light.")
        if self.light and len(set(self.layers or ())) > 1:
            raise TomvizError("A light decoder reads one layer. Give only one.")
        if (self.aim is None) is (self.part is Trainable.ADAPTER):
            raise TomvizError("An adapter, and no other part, needs a label or a question.")
        if self.part not in _trainable_for(self.scenario):
            raise TomvizError(
                f"The {self.scenario} scenario has no {self.part} part to train. "
                f"Choose from {', '.join(_trainable_for(self.scenario))}."
            )

    def applied_to(self, usual: Settings) -> Settings:
        """The usual settings, with the steps and the rank that were asked for."""
        asked = {"steps": self.steps, "rank": self.rank}
        return replace(usual, **{name: value for name, value in asked.items() if value})

    @property
    def name(self) -> str:
        """The kind of result, or for an adapter its label."""
        return (self.aim.label or "own") if self.aim else self.part

    @property
    def command(self) -> str:
        scenario = None if self.scenario in PUBLISHED else as_argument(self.scenario)
        settings = {name: getattr(self, name) for name in ("limit", "steps", "rank")}
        options = flags(self.model, scenario=scenario, **settings, layers=self.layers or None)
        options += ["--light"] * self.light
        if aim := self.aim:
            own = ["--question", in_words(aim.question), "--answer", in_words(aim.answer)]
            options += f"--{aim.label}".split(":") if aim.label else own
        return shlex.join(["tomviz", self.kind, self.part, *options])


def requests_for(
    part: Trainable | None,
    model: ModelSpec,
    limit: int | None,
    steps: int | None,
    rank: int | None,
    layers: tuple[int, ...] | None,
    aims: Sequence[Aim],
    scenario: Scenario = DEFAULT_SCENARIO,
    light: bool = False,
) -> list[TrainRequest]:
    """With no `part`, every kind, and the settings go to the decoder. With no aims, every aim."""
    requests = []
    for kind in [part] if part else _trainable_for(scenario):
        is_set = bool(part) or kind is Trainable.DECODER
        settings = (steps, rank, layers) if is_set else (None, None, None)
        usual = list(aims_for(scenario).values()) if kind is Trainable.ADAPTER else [None]
        own = aims if aims and (part or kind is Trainable.ADAPTER) else usual
        requests += [
            TrainRequest(kind, model, limit, *settings, aim, scenario, light and is_set)
            for aim in own
        ]
    return requests


def _trainable_for(scenario: Scenario) -> list[Trainable]:
    """The default scenario stands for both that have published datasets."""
    if scenario.is_priced:
        return [Trainable.PRICES, Trainable.DECODER]
    return [k for k in Trainable if k is not Trainable.PRICES or scenario == DEFAULT_SCENARIO]


def dialogues_for(
    kind: Trainable, limit: int | None = None, scenario: Scenario = DEFAULT_SCENARIO
) -> list[Dialogue]:
    """Probes validate by folds, so they use the validation split too. The others leave it out."""
    if limit is not None and limit < FEWEST_DIALOGUES:
        raise TomvizError(f"Training needs at least {FEWEST_DIALOGUES} dialogues, not {limit}.")
    if scenario not in PUBLISHED:
        return _labelled_examples(scenario)[:limit]
    match kind:
        case Trainable.PROBES:
            talks = corpus.campsite(Split.TRAIN, Split.VALID, limit=limit)
            return talks + load_hints(Split.TRAIN)[:limit]
        case Trainable.PRICES:
            return corpus.published("craigslist", Split.VALID, limit)
        case Trainable.ADAPTER:  # it needs no labels, so a person can train one with no download
            return list(examples_of(scenario)[:limit])
        case Trainable.AGENT:
            return corpus.campsite(Split.TRAIN, limit=limit)
        case Trainable.DECODER:
            return dialogues_for(Trainable.AGENT, limit) + dialogues_for(Trainable.PRICES, limit)


def _labelled_examples(scenario: Scenario) -> list[Dialogue]:
    named = (dialogue for dialogue in examples_of(scenario) if dialogue.mentions)
    labelled = [d for d in named if d.prices or (d.priorities and d.has_intents)]
    if len(labelled) < FEWEST_DIALOGUES:
        labels = (
            "a price and have prices"
            if scenario.is_priced
            else "an item and have priorities and intents"
        )
        raise TomvizError(
            f"Training needs at least {FEWEST_DIALOGUES} examples that name {labels}. "
            f"The {scenario} scenario has {len(labelled)}."
        )
    return labelled


def learned_from(kind: Trainable, manifest: TrainedManifest) -> list[Dialogue]:
    """A trained part's dialogues, so that baselines can learn from the same."""
    used = set(manifest.trained_on)
    return [d for d in dialogues_for(kind, scenario=manifest.scenario) if d.id in used]


def train(request: TrainRequest, worker: Worker, watch: Watch | None = None) -> Result:
    """Run the job, resume it, or return its result if it is already finished."""
    dialogues = _dialogues(request)
    scenario = dialogues[0].scenario
    with running(request, worker, watch) as run:
        record = TrainedManifest(
            run.model,
            digest([dialogue.checksum for dialogue in dialogues]),
            request.command,
            tuple(dialogue.id for dialogue in dialogues),
            scenario=scenario,
            scenario_checksum=scenario_checksum(scenario),
        )
        trainer = partial(_trainer(request, run.model)[0], run, dialogues, record)
        return run.produce(KINDS[request.part], folder_for(request, run.model), trainer)


def folder_for(request: TrainRequest, model: ModelInfo) -> Path:
    """Where its result is, or will be."""
    checksums = [dialogue.checksum for dialogue in _dialogues(request)]
    words = [] if request.scenario in PUBLISHED else [request.scenario.name]
    label = " ".join(words + [request.name] * bool(request.aim))
    return KINDS[request.part].folder_for(label, model, checksums, *_trainer(request, model)[1])


def _dialogues(request: TrainRequest) -> list[Dialogue]:
    """A light decoder blurs the digits of a price, so it learns from hints and no bargains."""
    dialogues = dialogues_for(request.part, request.limit, request.scenario)
    if not (request.light and request.scenario in PUBLISHED):
        return dialogues
    talks = [one for one in dialogues if not one.scenario.is_priced]
    return talks + load_hints(Split.TRAIN)[: request.limit]


def _trainer(request: TrainRequest, model: ModelInfo) -> tuple[partial[None], list[object]]:
    """The function that trains it, and all but the data that its result depends on."""
    match request.part:
        case Trainable.PROBES | Trainable.PRICES:
            trainer = partial(probes.train_probes, layers=probes.probed_layers(model))
            return trainer, [probes.DEPTHS]
        case Trainable.AGENT:
            recipe = request.applied_to(agent.recipe_for(model))
            trainer = partial(agent.train_agent, recipe=recipe)
            return trainer, [astuple(recipe), astuple(agent.GAINS)]
        case Trainable.DECODER:
            light = request.light
            schedule = request.applied_to(
                latentqa.LIGHT_SCHEDULE if light else latentqa.DECODER_SCHEDULE
            )
            layers = latentqa.layers_for(model, request.layers, light)
            trainer = partial(latentqa.train_decoder, schedule=schedule, layers=layers, light=light)
            second = light and latentqa.second_stage_checksum(schedule)
            return trainer, [astuple(schedule), layers, second]
        case Trainable.ADAPTER:
            schedule, aim = request.applied_to(latentqa.ADAPTER_SCHEDULE), request.aim
            assert aim
            through = find_trained(Decoder, model, all_results(), scenario=request.scenario)
            trainer = partial(latentqa.train_adapter, schedule=schedule, decoder=through, aim=aim)
            return trainer, [astuple(schedule), through.id, astuple(aim), latentqa.RESTRAINT]


def train_adapter(worker: Worker, watch: Watch, scenario: Scenario, label: str) -> AimAdapter:
    """Adapters need no dataset, so none ships, and each is trained when it is first needed."""

    def report(progress: Progress) -> None:
        watch(replace(progress, stage=f"First use of {label} · {progress.stage}"))

    request = TrainRequest(
        Trainable.ADAPTER, worker.spec, aim=aims_for(scenario)[label], scenario=scenario
    )
    adapter = train(request, worker, report)
    assert isinstance(adapter, AimAdapter)
    return adapter
