"""Training any of a negotiator's parts, as one resumable job."""

from dataclasses import astuple, replace
from functools import partial

from tomviz.core.model import ModelInfo
from tomviz.engine.run import running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent import trainer as agent
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.builtin import examples_of, load_hints
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.latentqa import adapter_trainer, decoder_trainer
from tomviz.negotiation.latentqa.aims import aims_for
from tomviz.negotiation.latentqa.result import AimAdapter, Decoder
from tomviz.negotiation.parts.lookup import find_trained
from tomviz.negotiation.parts.manifest import TrainedManifest
from tomviz.negotiation.parts.request import Trainable, TrainRequest
from tomviz.negotiation.probes import trainer as probes
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO, PUBLISHED
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.scenarios.stored import scenario_checksum
from tomviz.storage import digest
from tomviz.store.catalogue import all_results
from tomviz.store.progress import Progress, Watch
from tomviz.store.result import KINDS, Result

FEWEST_DIALOGUES = 20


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
    """A trained artifact's dialogues, so that baselines can learn from the same."""
    used = set(manifest.trained_on)
    return [d for d in dialogues_for(kind, scenario=manifest.scenario) if d.id in used]


def train(request: TrainRequest, worker: Worker, watch: Watch | None = None) -> Result:
    """Run the job, resume it, or return its artifact if it is already finished."""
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
        kind, (trainer, settings) = KINDS[request.part], _trainer(request, run.model)
        words = [] if request.scenario in PUBLISHED else [request.scenario.name]
        label = " ".join(words + [request.name] * bool(request.aim))
        folder = kind.folder_for(label, run.model, record.checksum, *settings)
        return run.produce(kind, folder, partial(trainer, run, dialogues, record))


def _dialogues(request: TrainRequest) -> list[Dialogue]:
    """A light decoder blurs the digits of a price, so it learns from no bargains."""
    dialogues = dialogues_for(request.part, request.limit, request.scenario)
    return [one for one in dialogues if not (request.light and one.scenario.is_priced)]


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
                decoder_trainer.LIGHT_SCHEDULE if light else decoder_trainer.SCHEDULE
            )
            layers = decoder_trainer.layers_for(model, request.layers, light)
            trainer = partial(
                decoder_trainer.train_decoder, schedule=schedule, layers=layers, light=light
            )
            return trainer, [astuple(schedule), layers, light]
        case Trainable.ADAPTER:
            schedule, aim = request.applied_to(adapter_trainer.SCHEDULE), request.aim
            assert aim
            through = find_trained(Decoder, model, all_results(), scenario=request.scenario)
            trainer = partial(
                adapter_trainer.train_adapter, schedule=schedule, decoder=through, aim=aim
            )
            return trainer, [astuple(schedule), through.id, astuple(aim), adapter_trainer.RESTRAINT]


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
