"""Scoring a decoder at each of its layers, beside two controls and the baselines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple

import pandas as pd

from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.artifacts.progress import Meter
from tomviz.backends.latentqa_protocol import DecoderExample
from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.negotiation import baselines, metrics
from tomviz.evaluation.negotiation.figures import compare, figure, score
from tomviz.evaluation.negotiation.responses import Scored, scored
from tomviz.intervals import estimate
from tomviz.latentqa import asking
from tomviz.latentqa.asking import Point, Stated
from tomviz.latentqa.questions import Topic
from tomviz.runtime.client import Client
from tomviz.training.request import Part
from tomviz.training.run import learned_from

_PROTOCOLS: dict[Task, tuple[Mapping[str, metrics.Metric], Callable[[Dialogue], list[Point]]]] = {
    Task.CASINO: (metrics.CASINO, lambda dialogue: asking.at_the_end(dialogue, Topic.ORDER)),
    Task.CRAIGSLIST: (metrics.CRAIGSLIST, lambda d: asking.at_the_end(d, Topic.PRICE)),
    Task.NEGOTIATIONTOM: (metrics.NEGOTIATIONTOM, asking.of_rounds),
}


def score_decoder(
    job: Job, client: Client, decoder: Decoder, task: Task, test: Sequence[Dialogue], meter: Meter
) -> Scored:
    """The controls ask the same questions of the next dialogue's activations, and of none."""
    (every_metric, points), manifest = _PROTOCOLS[task], decoder.manifest
    compared = {name: metric for name, metric in every_metric.items() if metric.compared}
    answer = asking.answering(client, decoder)

    def kept(quiz: DecoderExample) -> list[str]:
        key = (decoder.id, astuple(quiz))
        return job.piece(key, lambda: pd.DataFrame({"answer": answer(quiz)}))["answer"].tolist()

    def read(sources: Sequence[Dialogue], layer: int = manifest.layer) -> list[Stated]:
        def state(i: int) -> Stated:
            return Stated(test[i], asking.ask_points(kept, sources[i], layer, points(test[i])))

        found = []
        for stated in client.map(state, range(len(test))):
            found.append(stated)
            meter.advance("Asking the decoder", 1)
        return found

    meter.expect((len(manifest.layers) + 2) * len(test))
    by_layer = {layer: read(test, layer) for layer in manifest.layers}
    readings = {
        "latentqa": by_layer[manifest.layer],
        "latentqa-other": read([*test[1:], test[0]]),
        "latentqa-none": read([asking.silent(dialogue) for dialogue in test]),
    }
    meter.advance("Fitting the baselines")
    train = [d for d in learned_from(Part.DECODER, manifest) if d.scene is test[0].scene]
    plain = baselines.readings(train, test)
    rows = compare(compared | metrics.ANSWERS, test, readings, plain)
    rows += [
        figure(name, "latentqa", estimate(score(metric, test, stated), len(test)), layer=layer)
        for layer, stated in by_layer.items()
        for name, metric in compared.items()
    ]
    layered = {layer: {"latentqa": stated} for layer, stated in by_layer.items()}
    return scored(rows, task, test, {None: {**readings, **plain}, **layered})
