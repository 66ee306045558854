"""The tables of the results pages in docs/, from the shipped results alone."""

from collections.abc import Iterable, Iterator, Mapping
from types import UnionType
from typing import Any

import pandas as pd

from tomviz.artifacts.catalogue import load_artifact
from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun
from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.kinds.scorecard import Scorecard
from tomviz.artifacts.kinds.study import BASELINES, Study
from tomviz.artifacts.lookup import TrainedArtifact
from tomviz.backends.protocol import DEFAULT_MODEL
from tomviz.data.stories import Condition
from tomviz.evaluation.judging import findings as wins
from tomviz.evaluation.judging.verdicts import ALL
from tomviz.evaluation.scorecards import findings as scores
from tomviz.evaluation.tables import layout
from tomviz.evaluation.tables.entries import OURS
from tomviz.evaluation.tables.findings import best_of_ours, by_round
from tomviz.evaluation.task import TASKS
from tomviz.intervals import Estimate, percent
from tomviz.perspective.analysis.answers import accuracies, by_condition, moves_with_percept
from tomviz.perspective.analysis.findings import source_name
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.analysis.tables import (
    errors,
    layers_beating_mean_shift,
    layers_spelling_answer,
)
from tomviz.perspective.projection import ALPHAS
from tomviz.steering.method import title_of
from tomviz.storage import SHIPPED

Column = dict[str, object]


def brief(estimate: Estimate) -> str:
    value, low, high = (percent(x)[:-1] for x in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"


def answers(study: Study) -> Column:
    right, bias = accuracies(study.stories, Condition.FORWARD_BELIEF), study.manifest.letter_bias
    return {
        "Same letter in both orders": f"{bias.same_letter} of {bias.n}",
        "Readout": study.manifest.readout,
        "Readable stories (n)": f"{right['both'].n} of {len(study.stories)}",
        **{f"Right: {name.replace('_', ' ')}": brief(rate) for name, rate in right.items()},
        "Moves with the percept": brief(moves_with_percept(study.stories)),
    }


def flips(study: Study, kind: str) -> Column:
    head = headline(study, kind)
    n_layers = len(study.manifest.layers)
    return {
        "Kept stories (n)": head.net_flip.n,
        "Layer, α": f"{head.layer}, {head.alpha:g}",
        **{head.labels[effect]: brief(rate) for effect, rate in head.flips.items()},
        **{f"Lead over {head.labels[e].lower()}": brief(d) for e, d in head.advantages.items()},
        "Off-choice after the edit": brief(head.off_choice),
        "ỹ spells an answer from layer": min(layers_spelling_answer(study), default="none"),
        "Layers with error below mean shift": (
            f"{len(layers_beating_mean_shift(study, kind))} of {n_layers}"
        ),
    }


def markdown(columns: Mapping[str, Column]) -> str:
    rows = [["", *columns], ["---"] * (len(columns) + 1)]
    rows += [
        [row, *(str(c[row]) for c in columns.values())] for row in next(iter(columns.values()))
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def upright(table: pd.DataFrame) -> str:
    return markdown(table.to_dict())


def shipped(kind: type | UnionType) -> list[Any]:
    results = (load_artifact(folder) for folder in sorted(SHIPPED.iterdir()))
    return [result for result in results if isinstance(result, kind)]


def scorecards(trained: Iterable[TrainedArtifact], model: str) -> dict[str, Scorecard]:
    names = {one.id for one in trained if one.manifest.model.name == model}
    return {card.manifest.task: card for card in shipped(Scorecard) if card.manifest.part in names}


def tables() -> Iterator[str]:
    studies = {
        f"{source_name(s.manifest.data.source)}, {s.manifest.model.short_name.split('-')[1]}": s
        for s in sorted(
            shipped(Study),
            key=lambda study: (study.manifest.data.source, study.manifest.model.width),
        )
    }
    for kind in ALPHAS:
        yield markdown({name: flips(study, kind) for name, study in studies.items()})

    error = errors(studies["BigToM, 360M"]).set_index(["layer", "predictor"])["value"]
    yield markdown(
        {
            f"Layer {layer}": {
                p.replace("_", " ").capitalize(): f"{error[layer, p]:.3f}"
                for p in (*BASELINES, *ALPHAS)
            }
            for layer in (3, 15, 23, 31)
        }
    )
    yield markdown({name: answers(study) for name, study in studies.items()})

    stories = studies["Built-in stories, 360M"].stories
    halves = {"Missed with a negation": stories[::2], "Missed without one": stories[1::2]}
    yield markdown(
        {
            name: {
                "n": len(half),
                "Right: false belief": brief(
                    accuracies(half, Condition.FORWARD_BELIEF)["false_belief"]
                ),
                "Moves with the percept": brief(moves_with_percept(half)),
            }
            for name, half in halves.items()
        }
    )
    for result in shipped(Accuracy):
        yield markdown(
            {
                condition: {
                    "n": rates["both"].n,
                    "Missed the event": brief(rates["false_belief"]),
                    "Noticed it": brief(rates["true_belief"]),
                    "Both": brief(rates["both"]),
                }
                for condition, rates in by_condition(result).items()
            }
        )


def negotiation_tables() -> Iterator[str]:
    """One for each task. The probes' are turned, since they have more methods than metrics."""
    cards = scorecards(shipped(Probes | PriceProbes | Agent), DEFAULT_MODEL)
    for task in (task for task in TASKS if task in cards):
        table = scores.table(cards[task])
        yield upright(table if task == "steering" else table.T)


def latentqa_tables() -> Iterator[str]:
    (decoder,), (comparison,) = shipped(Decoder), shipped(Comparison)
    model = decoder.manifest.model.name
    decoded, probed = scorecards([decoder], model), scorecards(shipped(Probes | PriceProbes), model)
    for task, card in decoded.items():
        if task in probed:
            yield upright(scores.by_depth(card, probed[task]))
        yield upright(scores.table(card).T)

    judge = wins.judge_name(comparison)
    yield upright(wins.overview(comparison.figures, judge))
    columns = {}
    for name in ("latentqa", "dials", "prompted", "random"):
        rates = wins.rates_of(comparison.figures, name, "plain").drop(ALL)
        table = wins.table(rates, list(map(wins.label_name, rates.index)), judge)
        columns[title_of(name)] = table.iloc[:, -1].to_dict()
    yield markdown(columns)


def benchmark_tables() -> Iterator[str]:
    """Our own rows, turned where they have more columns than fit, and the best by round."""
    runs = shipped(BenchmarkRun)
    for number in (4, 3):
        rows = layout.table(number, runs).shown()
        rows = rows[rows["Source"] == OURS]
        names = rows.pop("Model").str.removesuffix("-Instruct") + ", " + rows.pop("Method")
        rows = rows.drop(columns=["Source", "Notes"]).set_index(names)
        yield upright(rows if number == 4 else rows.T)
    best = best_of_ours([entry for row in layout.table(4, runs).rows for entry in row.values()])
    assert best and best.origin and isinstance(best.origin.result, BenchmarkRun)
    yield upright(by_round(best.origin.result))


def all_tables() -> list[str]:
    return [*tables(), *negotiation_tables(), *latentqa_tables(), *benchmark_tables()]


if __name__ == "__main__":
    print(*all_tables(), sep="\n\n")
