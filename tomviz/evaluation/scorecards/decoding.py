"""Scoring a decoder at each of its layers, beside two controls and the baselines."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial

import pandas as pd

from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.backends.latentqa_protocol import DecoderExample
from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.method import Scored
from tomviz.evaluation.metrics import Tallies, share
from tomviz.evaluation.scorecards import baselines
from tomviz.evaluation.scorecards.figures import scored
from tomviz.evaluation.scorecards.wordings import wording_figures
from tomviz.evaluation.task import ReadingTask
from tomviz.latentqa import asking
from tomviz.latentqa.asking import Point, Stated
from tomviz.latentqa.questions import Topic
from tomviz.runtime.jobs import Run
from tomviz.training.request import Trainable
from tomviz.training.run import learned_from

_QUESTIONS: dict[str, Callable[[Dialogue], list[Point]]] = {
    "casino": lambda dialogue: asking.at_the_end(dialogue, Topic.ORDER),
    "craigslist": lambda dialogue: asking.at_the_end(dialogue, Topic.PRICE),
    "negotiationtom": asking.of_rounds,
}


def score_decoder(
    run: Run, decoder: Decoder, task: ReadingTask, test: Sequence[Dialogue]
) -> Scored:
    """The controls ask the same questions of the next dialogue's activations, and of none."""
    points, manifest, meter = _QUESTIONS[task.name], decoder.manifest, run.meter
    answer = asking.answering(run.client, decoder)

    def kept(example: DecoderExample) -> list[str]:
        key = (decoder.id, astuple(example))
        return list(run.job.piece(key, lambda: pd.DataFrame({"answer": answer(example)}))["answer"])

    def read(sources: Sequence[Dialogue], layer: int = manifest.layer) -> list[Stated]:
        def state(i: int) -> Stated:
            return Stated(test[i], asking.ask_points(kept, sources[i], layer, points(test[i])))

        found = []
        for stated in run.client.map(state, range(len(test))):
            found.append(stated)
            meter.advance("Asking the decoder", 1)
        return found

    rewords = task.name == "casino"
    meter.expect((len(manifest.layers) + 2 + 2 * rewords) * len(test))
    by_layer = {layer: {"latentqa": read(test, layer)} for layer in manifest.layers}
    readings = {
        **by_layer[manifest.layer],
        "latentqa-other": read([*test[1:], test[0]]),
        "latentqa-none": read([asking.silent(dialogue) for dialogue in test]),
    }
    meter.advance("Fitting the baselines")
    train = [d for d in learned_from(Trainable.DECODER, manifest) if d.scenario == test[0].scenario]
    plain = baselines.readings(train, test)
    figures, replies = scored(task, test, readings, plain, by_layer, _unparsed)
    if rewords:
        done = partial(meter.advance, "Asking in other words", 1)
        more = pd.DataFrame(wording_figures(kept, manifest.layer, test, done))
        figures = pd.concat([figures, more.astype({"layer": "Int64"})], ignore_index=True)
    return figures, replies


def _unparsed(_: Dialogue, stated: Stated) -> Tallies:
    return {"unparsed": share(*stated.unparsed)}
