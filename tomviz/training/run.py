"""Training any artifact, as one resumable job."""

from dataclasses import astuple
from functools import partial
from pathlib import Path

from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.agent import Gains
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.migrations import spelled, unless_format_1
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Watch
from tomviz.artifacts.trained import TrainedManifest
from tomviz.data import corpus
from tomviz.data.builtin_negotiations import examples_of
from tomviz.data.dialogues import Dialogue, Split
from tomviz.data.hints import load_hints
from tomviz.errors import TomvizError
from tomviz.runtime.jobs import running
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.migrations import DEFAULT_SCENARIO, FORMAT_1_SCENARIOS, scenario_checksum
from tomviz.scenarios.scenario import Scenario
from tomviz.storage import digest
from tomviz.training import adapter, agent, decoder, probes
from tomviz.training.request import Trainable, TrainRequest

FEWEST_DIALOGUES = 20


def dialogues_for(
    kind: Trainable, limit: int | None = None, scenario: Scenario = DEFAULT_SCENARIO
) -> list[Dialogue]:
    """Probes validate by folds, so they use the validation split too. The others leave it out."""
    if limit is not None and limit < FEWEST_DIALOGUES:
        raise TomvizError(f"Training needs at least {FEWEST_DIALOGUES} dialogues, not {limit}.")
    if scenario not in FORMAT_1_SCENARIOS:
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
    """A trained artifact's dialogues, so that baselines can learn from the same."""
    used = set(manifest.trained_on)
    return [d for d in dialogues_for(kind, scenario=manifest.scenario) if d.id in used]


def train(request: TrainRequest, worker: Worker, watch: Watch | None = None) -> Artifact:
    """Run the job, resume it, or return its artifact if it is already finished."""
    dialogues = _dialogues(request)
    scenario = dialogues[0].scenario
    with running(request, worker, watch) as run:
        record = TrainedManifest(
            run.model,
            _checksum(dialogues),
            request.command,
            tuple(dialogue.id for dialogue in dialogues),
            scenario=scenario,
            scenario_checksum=scenario_checksum(scenario),
        )
        trainer = partial(_trainer(request, run.model)[0], run, dialogues, record)
        return run.produce(KINDS[request.part], folder_for(request, run.model), trainer)


def folder_for(request: TrainRequest, model: ModelInfo) -> Path:
    """Where its artifact is, or will be."""
    checksum = _checksum(_dialogues(request))
    words = [] if request.scenario in FORMAT_1_SCENARIOS else [request.scenario.name]
    label = " ".join(words + [request.name] * bool(request.aim))
    return KINDS[request.part].folder_for(label, model, checksum, *_trainer(request, model)[1])


def _dialogues(request: TrainRequest) -> list[Dialogue]:
    """A light decoder blurs the digits of a price, so it learns from no bargains."""
    dialogues = dialogues_for(request.part, request.limit, request.scenario)
    return [one for one in dialogues if not (request.light and one.scenario.is_priced)]


def _checksum(dialogues: list[Dialogue]) -> str:
    return digest([dialogue.checksum for dialogue in dialogues])


def _trainer(request: TrainRequest, model: ModelInfo) -> tuple[partial[None], list[object]]:
    """The function that trains it, and all but the data that its result depends on."""
    match request.part:
        case Trainable.PROBES | Trainable.PRICES:
            trainer = partial(probes.train_probes, layers=probes.probed_layers(model))
            return trainer, unless_format_1(probes.DEPTHS, (8, 9, 10))
        case Trainable.AGENT:
            recipe = request.applied_to(agent.recipe_for(model))
            settings = (agent.DEPTHS, *astuple(recipe)[1:])
            trainer = partial(agent.train_agent, recipe=recipe)
            gains = unless_format_1(astuple(agent.GAINS), astuple(Gains()))
            return trainer, unless_format_1(settings, ((9, 14, 4), 8, 1e-3, 0.015, 0)) + gains
        case Trainable.DECODER:
            light = request.light
            schedule = request.applied_to(decoder.LIGHT_SCHEDULE if light else decoder.SCHEDULE)
            layers = decoder.layers_for(model, request.layers, light)
            trainer = partial(decoder.train_decoder, schedule=schedule, layers=layers, light=light)
            return trainer, [spelled(schedule), str(layers), *unless_format_1(light, False)]
        case Trainable.ADAPTER:
            schedule, aim = request.applied_to(adapter.SCHEDULE), request.aim
            assert aim
            through = find_trained(Decoder, model, all_artifacts()[0], scenario=request.scenario)
            trainer = partial(adapter.train_adapter, schedule=schedule, decoder=through, aim=aim)
            restraint = unless_format_1(adapter.RESTRAINT, 0.4)
            return trainer, [spelled(schedule), through.id, spelled(aim), *restraint]
