"""Working out what the pages will from a stranger's result, so that one that only looks right
fails as it is imported."""

import numpy as np

from tomviz.data.dialogues import Dialogue, Scene, Turn
from tomviz.evaluation import findings
from tomviz.evaluation.answers import by_condition
from tomviz.evaluation.consistency import tables
from tomviz.evaluation.headline import opening_story
from tomviz.evaluation.judging import findings as wins
from tomviz.evaluation.judging.entrants import MATCHES
from tomviz.evaluation.negotiation import findings as scores
from tomviz.negotiation.dials import DIALS, Dials
from tomviz.negotiation.features import Features
from tomviz.negotiation.prices import estimate_prices
from tomviz.negotiation.reading import minds_from
from tomviz.results.accuracy import Accuracy
from tomviz.results.agent import Agent
from tomviz.results.catalogue import Result
from tomviz.results.contest import Contest
from tomviz.results.reader import PriceReader, Reader, ReaderManifest
from tomviz.results.scorecard import Scorecard
from tomviz.results.study import ProjectionKind, Study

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
        case Contest():
            for match in MATCHES:
                wins.on_match(result.figures, *match, wins.judge_name(result))
        case Agent():
            for dial in DIALS:
                Dials.of(dial).steering(result)
        case Reader():
            minds_from(result.probes, Dialogue("", _TURNS), _blank(result.manifest))
        case PriceReader():
            bargain = Dialogue("", _TURNS, scene=Scene.BARGAIN)
            estimate_prices(result.probes, bargain, _blank(result.manifest))


def _blank(reader: ReaderManifest) -> list[Features]:
    model, layers = reader.model, reader.layers
    if not (0 <= min(layers) <= max(layers) < model.n_layers and model.width < _MAX_WIDTH):
        raise ValueError("no such model has these layers")
    return [Features(*(np.zeros((1, n * model.width)) for n in (3, 2, 1)))] * len(layers)
