"""LatentQA: a decoder answers from the model's activations, and never sees the words."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple
from itertools import product

import pandas as pd

from tomviz.engine.latentqa import DecoderExample
from tomviz.evaluation.method import METHODS, Answerer, Evaluation, Scored
from tomviz.evaluation.methods import baselines, common, finetune
from tomviz.evaluation.metrics import Tallies, by_metric, share
from tomviz.evaluation.scorecard import rows_of, scored
from tomviz.evaluation.task import Benchmark, Task
from tomviz.evaluation.tasks.casino import CASINO
from tomviz.evaluation.tasks.fantom import FANTOM
from tomviz.evaluation.tasks.forms import FormTask
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.latentqa import answers as asking
from tomviz.negotiation.latentqa.answers import Answering, Point, Stated, answering
from tomviz.negotiation.latentqa.questions import Topic, example_of, query
from tomviz.negotiation.latentqa.result import Decoder, DecoderManifest
from tomviz.negotiation.parts.run import Trainable, learned_from
from tomviz.negotiation.scenarios.scenario import items_in
from tomviz.store.progress import Progress

_POINTS: dict[str, Callable[[Dialogue], list[Point]]] = {
    "casino": lambda dialogue: asking.at_the_end(dialogue, Topic.ORDER),
    "craigslist": lambda dialogue: asking.at_the_end(dialogue, Topic.PRICE),
    "negotiationtom": asking.of_rounds,
}
# More questions, each with its metric and the place of the item that answers it. No decoder learns
# the first two wordings.
_REWORDED = {
    "What is {agent}'s top priority?": ("top_item_reworded", 0),
    "Which supply is {agent} keenest to get?": ("top_item_reworded", 0),
    "What does {agent} want least?": ("last_item", -1),
}


class LatentQA(common.TailoredMethod):
    name, title, order = "latentqa", "LatentQA", 2
    learns, options = True, ("steps",)

    def needs(self, task: Task) -> type[Decoder] | None:
        return Decoder if isinstance(task, FormTask) else None

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        if task is FANTOM:
            return finetune.on_fantom(evaluation, common.middle_layer(evaluation))
        answer = answering(evaluation.run.client, evaluation.trained)
        manifest = evaluation.trained.manifest
        return finetune.on_rounds(answer, manifest.layer, common.MORE_DATA, on_budget(manifest))

    def scorecard(self, task: FormTask, evaluation: Evaluation, test: Sequence[Dialogue]) -> Scored:
        """The controls ask the same questions of the next dialogue's activations, and of none."""
        decoder, run, points = evaluation.trained, evaluation.run, _POINTS[task.name]
        manifest, answer = decoder.manifest, answering(run.client, decoder)
        others = {dialogue.id: test[(at + 1) % len(test)] for at, dialogue in enumerate(test)}

        def kept(example: DecoderExample) -> list[str]:
            key = (decoder.id, astuple(example))
            table = run.job.piece(key, lambda: pd.DataFrame({"answer": answer(example)}))
            return list(table["answer"])

        def read(dialogue: Dialogue) -> tuple[list[Stated], dict[str, Tallies]]:
            other, at, asked = others[dialogue.id], manifest.layer, points(dialogue)
            sources = [(other, at), (asking.silent(dialogue), at)]
            sources += [(dialogue, layer) for layer in manifest.layers]
            stated = [Stated(dialogue, asking.ask_points(kept, *own, asked)) for own in sources]
            again = {"latentqa": dialogue, "latentqa-other": other} if task is CASINO else {}
            return stated, {m: _reworded(kept, at, dialogue, own) for m, own in again.items()}

        stated, reworded = zip(*evaluation.each("Asking the decoder", read, test), strict=True)
        other, none, *own = zip(*stated, strict=True)
        by_layer = {at: {"latentqa": said} for at, said in zip(manifest.layers, own, strict=True)}
        readings = {**by_layer[manifest.layer], "latentqa-other": other, "latentqa-none": none}
        tallies = {method: by_metric([one[method] for one in reworded]) for method in reworded[0]}
        more = [row for method in tallies for row in rows_of({method: tallies[method]})]
        run.report(Progress("Fitting the baselines", 1))
        learned = learned_from(Trainable.DECODER, manifest)
        plain = baselines.readings([d for d in learned if d.scenario == test[0].scenario], test)
        return scored(task, test, readings, plain, by_layer, _unparsed, more)


def on_budget(decoder: DecoderManifest) -> str:
    schedule = decoder.schedule
    steps = schedule.steps + (decoder.second_stage.steps if decoder.second_stage else 0)
    reads = "is a light one" if decoder.light else "reads every layer shown"
    return (
        f"One decoder of rank {schedule.rank} {reads}. It trained for "
        f"{steps:,} steps of one dialogue each."
    )


def _unparsed(_: Dialogue, stated: Stated) -> Tallies:
    return {"unparsed": share(*stated.unparsed)}


def _reworded(answer: Answering, layer: int, dialogue: Dialogue, source: Dialogue) -> Tallies:
    """It reads `source`. An answer is right if the first item that it names is `dialogue`'s."""
    scenario = source.scenario
    asked = list(product(_REWORDED, enumerate(dialogue.priorities or ())))
    queries = (query(scenario, len(source.turns), side, text) for text, (side, _) in asked)
    answers, rights = answer(example_of(source, layer, queries)), defaultdict(list)
    for (text, (_, order)), said in zip(asked, answers, strict=True):
        metric, place = _REWORDED[text]
        named = [mention.what for mention in items_in(said, scenario)]
        rights[metric].append(named[:1] == [order[place]])
    return {metric: share(*own) for metric, own in rights.items()}


METHODS.add(LatentQA())
