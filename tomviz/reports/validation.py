"""Working out what the pages will from a stranger's result, so that one that only looks right
fails as it is imported."""

import numpy as np

from tomviz.artifacts.catalogue import Result
from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.artifacts.kinds.probes import PriceProbes, Probes, ProbesManifest
from tomviz.artifacts.kinds.scorecard import Scorecard
from tomviz.artifacts.kinds.study import ProjectionKind, Study
from tomviz.data.dialogues import Dialogue, Scene, Turn
from tomviz.evaluation.consistency import tables
from tomviz.evaluation.judging import findings as wins
from tomviz.evaluation.judging.entrants import MATCHES
from tomviz.evaluation.negotiation import findings as scores
from tomviz.perspective.analysis import findings
from tomviz.perspective.analysis.answers import by_condition
from tomviz.perspective.analysis.headline import opening_story
from tomviz.probes.features import Features
from tomviz.probes.prices import estimate_prices
from tomviz.probes.reading import states_from
from tomviz.steering.vectors import DIALS, SteeringSettings

_TURNS = (Turn(0, "Water, for $5."),)  # one mention in either scene
_MAX_WIDTH = 10**5


def rehearse(result: Result) -> None:
    for number in tables.TITLES:
        tables.table(number, [result]).shown()
    match result:
        case Study():
            findings.on_answers(result), findings.on_readout(result)
            for kind in ProjectionKind:
                opening_story(result, kind), findings.on_errors(result, kind)
            for layer in result.stored_layers:
                result.pairs(layer)
        case Accuracy():
            by_condition(result)
        case Scorecard():
            scores.table(result)
        case Comparison():
            for match in MATCHES:
                wins.on_match(result.figures, *match, wins.judge_name(result))
        case Agent():
            for dial in DIALS:
                SteeringSettings.of(dial).steering(result)
        case Probes():
            states_from(result.probes, Dialogue("", _TURNS), _blank(result.manifest))
        case PriceProbes():
            bargain = Dialogue("", _TURNS, scene=Scene.BARGAIN)
            estimate_prices(result.probes, bargain, _blank(result.manifest))


def _blank(reader: ProbesManifest) -> list[Features]:
    model, layers = reader.model, reader.layers
    if not (0 <= min(layers) <= max(layers) < model.n_layers and model.width < _MAX_WIDTH):
        raise ValueError("no such model has these layers")
    return [Features(*(np.zeros((1, n * model.width)) for n in (3, 2, 1)))] * len(layers)
