"""Every table of the shipped results, against which the manual's figures are tested."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from types import UnionType
from typing import Any

import pandas as pd

from tomviz.belief.accuracy import comparison as tested
from tomviz.belief.accuracy.report import by_condition
from tomviz.belief.accuracy.result import Accuracy
from tomviz.belief.stories.published import PUBLISHED
from tomviz.belief.stories.sources import source_name
from tomviz.belief.study.estimates import (
    Headline,
    accuracies,
    both_right,
    errors,
    headline,
    layers_beating_mean_shift,
    layers_spelling_answer,
    moves_with_percept,
)
from tomviz.belief.study.projection import ALPHAS
from tomviz.belief.study.result import BASELINES, Study
from tomviz.belief.switch.report import TOWARD, flip_rates
from tomviz.belief.switch.result import Switch
from tomviz.belief.switch.steerer import DIRECTION, OTHER, RANDOM, STORY_ALONE, WORLD
from tomviz.core.intervals import Estimate, percent, rate
from tomviz.core.model import split_name
from tomviz.engine.protocol import DEFAULT_MODEL
from tomviz.evaluation import report as scores
from tomviz.evaluation.judge import report as wins
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.verdicts import ALL
from tomviz.evaluation.result import BenchmarkRun, Scorecard
from tomviz.evaluation.tables import layout
from tomviz.evaluation.tables.entries import OURS
from tomviz.evaluation.tables.findings import best_of_ours, by_round
from tomviz.evaluation.task import TASKS
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import TrainedPart
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.steering import title_of
from tomviz.negotiation.tournament import report as played
from tomviz.negotiation.tournament.result import Tournament
from tomviz.negotiation.ultimatum import report as ultimatums
from tomviz.negotiation.ultimatum.result import Ultimatums
from tomviz.storage import SHIPPED
from tomviz.store.catalogue import load_result

Column = dict[str, object]

_SWITCHED = {
    DIRECTION: "the direction",
    STORY_ALONE: "in the story alone",
    RANDOM[0]: "a random direction",
    OTHER: "another person",
    WORLD: "the world",
}


def brief(estimate: Estimate) -> str:
    value, low, high = (percent(x)[:-1] for x in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"


def answers(study: Study) -> Column:
    right, bias = accuracies(study.stories), study.manifest.letter_bias
    return {
        "Same letter in both orders": f"{bias.same_letter} of {bias.n}",
        "Readout": study.manifest.readout,
        "Readable stories (n)": f"{right['both'].n} of {len(study.stories)}",
        **{f"Right: {name.replace('_', ' ')}": brief(own) for name, own in right.items()},
        "Moves with the percept": brief(moves_with_percept(study.stories)),
    }


def effects(head: Headline) -> Column:
    return {head.labels[effect]: brief(own) for effect, own in head.flips.items()}


def flips(study: Study, kind: str) -> Column:
    head = headline(study, kind)
    n_layers = len(study.manifest.layers)
    return {
        "Kept stories (n)": head.net_flip.n,
        "Layer, α": f"{head.layer}, {head.alpha:g}",
        **effects(head),
        **{f"Lead over {head.labels[e].lower()}": brief(d) for e, d in head.advantages.items()},
        "Off-choice after the edit": brief(head.off_choice),
        **{
            f"Off-choice after {head.labels[effect].lower()}": brief(share)
            for effect, share in head.references_off_choice.items()
            if effect in ("shuffled", "other_story")
        },
        "ỹ spells an answer from layer": min(layers_spelling_answer(study), default="none"),
        "Layers with error below mean shift": (
            f"{len(layers_beating_mean_shift(study, kind))} of {n_layers}"
        ),
    }


def markdown(columns: Mapping[str, Column]) -> str:
    rows = [["", *columns], ["---"] * (len(columns) + 1)]
    rows += [
        [row, *(str(c.get(row, "not run")) for c in columns.values())]
        for row in max(columns.values(), key=len)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def upright(table: pd.DataFrame) -> str:
    return markdown(table.to_dict())


def shipped(kind: type | UnionType) -> list[Any]:
    results = (load_result(folder) for folder in sorted(SHIPPED.iterdir()))
    return [result for result in results if isinstance(result, kind)]


def scorecards(trained: Iterable[TrainedPart], model: str) -> dict[str, Scorecard]:
    names = {one.id for one in trained if one.manifest.model.name == model}
    return {card.manifest.task: card for card in shipped(Scorecard) if card.manifest.part in names}


def conditions(result: Accuracy) -> str:
    return markdown(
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


def subjects(results: Iterable[Any]) -> dict[str, Any]:
    """By a name such as "Taught 360M", the smallest model first."""
    named = {}
    for one in sorted(results, key=lambda r: (r.manifest.model.width, r.manifest.model.name)):
        stock, adapter = split_name(one.manifest.model.name)
        named[f"{'Taught' if adapter else 'Stock'} {stock.split('-')[1]}"] = one
    return named


def beside_rules(runs: list[Accuracy]) -> dict[str, dict[str, Estimate]]:
    models = {name: tested.scores(one) for name, one in subjects(runs).items()}
    return models | tested.rule_scores(runs)


def read_by(runs: list[Accuracy], name: str) -> str:
    """That model's readout, unless it is whole answers."""
    run = subjects(runs).get(name)
    return f", by {run.manifest.readout}" if run and run.manifest.readout != "answers" else ""


def counted(estimate: Estimate) -> str:
    return f"{brief(estimate)}, n = {estimate.n}"


def scores_tables(scored: list[Accuracy]) -> Iterator[str]:
    """Every test overall, which for BigToM is forward belief, and then four of them by kind."""
    runs = {
        source: tested.runs_on(source, (a for a in scored if a.rules)) for source in tested.TESTS
    }
    found = {source: beside_rules(own) for source, own in runs.items() if own}
    overall = defaultdict[str, Column](dict)
    for source, columns in found.items():
        for name, kinds in columns.items():
            first = next(iter(kinds.values()))
            overall[name][source_name(source)] = counted(first) + read_by(runs[source], name)
    if overall:
        yield markdown(dict(sorted(overall.items(), key=lambda own: own[0].startswith("Rule"))))
    for source in (own for own in ("shortcuts", *PUBLISHED) if own in found):
        yield markdown(
            {
                f"{name} (n = {kinds[tested.ALL].n}{read_by(runs[source], name)})": {
                    kind: brief(own) for kind, own in kinds.items()
                }
                for name, kinds in found[source].items()
            }
        )


def switched(switch: Switch) -> Column:
    rates = flip_rates(switch).sort_values("ending", kind="stable")
    return {
        f"{TOWARD[str(row.ending)]}: {_SWITCHED[str(row.edit)]}": counted(Estimate.in_row(row))
        for row in rates.itertuples()
    }


def projected(study: Study) -> Column:
    head = headline(study, "anchored")
    return {
        "Readout": study.manifest.readout,
        "Stories, and those edited": f"{len(study.stories)}, {len(study.kept)}",
        "Both endings right": brief(rate(both_right(study.stories))),
        "Layer, α": f"{head.layer}, {head.alpha:g}",
        **effects(head),
        "Net effect with the ridge projection": brief(headline(study, "ridge").net_flip),
    }


def belief_tables() -> Iterator[str]:
    scored = [one for one in shipped(Accuracy) if one.manifest.readout != "completion"]
    yield conditions(subjects(a for a in scored if a.manifest.source == "bigtom")["Taught 360M"])
    yield from scores_tables(scored)
    trained = (one for one in shipped(Switch) if one.manifest.acts_on_names)
    yield markdown(
        {
            f"{name}, {source_name(one.source)}": switched(one)
            for switch in trained
            for name, one in subjects([switch]).items()
        }
    )
    studies = subjects(filter(is_of_a_skill, shipped(Study)))
    yield markdown({name: projected(study) for name, study in studies.items()})
    heads = (headline(studies["Taught 360M"], "anchored", layer) for layer in range(15, 32, 4))
    yield markdown({f"Layer {head.layer}": effects(head) for head in heads})


def is_of_a_skill(study: Study) -> bool:
    """The taught model's, and those that are read by whole answers to stand beside it."""
    return study.manifest.readout == "answers"


def tables() -> Iterator[str]:
    studies = {
        f"{source_name(s.manifest.data.source)}, {s.manifest.model.short_name.split('-')[1]}": s
        for s in sorted(
            (study for study in shipped(Study) if not is_of_a_skill(study)),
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
                "Right: false belief": brief(accuracies(half)["false_belief"]),
                "Moves with the percept": brief(moves_with_percept(half)),
            }
            for name, half in halves.items()
        }
    )
    yield from (conditions(a) for a in shipped(Accuracy) if a.manifest.readout == "completion")


def negotiation_tables() -> Iterator[str]:
    """One for each task. The probes' are turned, since they have more methods than metrics."""
    cards = scorecards(shipped(Probes | PriceProbes | Agent), DEFAULT_MODEL)
    for task in (task for task in TASKS if task in cards):
        table = scores.table(cards[task])
        yield upright(table if task == "steering" else table.T)


def tournament_tables() -> Iterator[str]:
    yield upright(ultimatums.table(*shipped(Ultimatums)).set_index("The agent"))
    (tournament,) = shipped(Tournament)
    yield upright(played.table(played.games_of(tournament)).set_index("The agent"))


def latentqa_tables() -> Iterator[str]:
    (comparison,) = shipped(Comparison)
    for decoder in shipped(Decoder):
        model = decoder.manifest.model.name
        probed = scorecards(shipped(Probes | PriceProbes), model)
        for task, card in scorecards([decoder], model).items():
            if task in probed and len(decoder.manifest.layers) > 1:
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
    reading = (*negotiation_tables(), *tournament_tables(), *latentqa_tables())
    return [*belief_tables(), *tables(), *reading, *benchmark_tables()]


if __name__ == "__main__":
    print(*all_tables(), sep="\n\n")
