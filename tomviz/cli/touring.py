"""The command that records the tour."""

from tomviz.cli import options, reports
from tomviz.cli.output import emit, showing_progress, started
from tomviz.errors import TomvizError
from tomviz.evaluation import tour
from tomviz.evaluation.headline import headline
from tomviz.negotiation.opponent import Opponent
from tomviz.perspective.tuning import training_pairs
from tomviz.results.catalogue import all_results, studies_of
from tomviz.serving.client import Client
from tomviz.serving.protocol import DEFAULT_MODEL, ModelSpec


def record(model: options.Model = DEFAULT_MODEL, json: options.Json = False) -> None:
    """Run the tour on a model, and keep the runs to replay where it isn't loaded."""
    results, name = all_results()[0], ModelSpec(model).name
    if not (studies := studies_of(results, name)):
        raise TomvizError("The tour needs a study of the built-in stories by that model.")
    study = studies[0]
    with started(ModelSpec.of(study.manifest.model)) as worker, showing_progress() as watch:
        pairs = training_pairs(study, worker, headline(study).layer, watch)
        recording = tour.record(Opponent.of(Client(worker), results), study, pairs, watch)
    emit(json, *reports.of_result(recording))
