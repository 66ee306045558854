"""The command that records the tour."""

from tomviz.agent.opponent import Opponent
from tomviz.artifacts.catalogue import all_artifacts, studies_of
from tomviz.backends.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress, started
from tomviz.errors import TomvizError
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.live import training_pairs
from tomviz.reports import tour
from tomviz.reports.kinds import summarise
from tomviz.runtime.client import Client


def record(model: options.Model = DEFAULT_MODEL, json: options.Json = False) -> None:
    """Run the tour on a model, and keep the runs to replay where it isn't loaded."""
    artifacts, name = all_artifacts()[0], ModelSpec(model).name
    if not (studies := studies_of(artifacts, name)):
        raise TomvizError("The tour needs a study of the built-in stories by that model.")
    study = studies[0]
    with started(ModelSpec.of(study.manifest.model)) as worker, showing_progress() as watch:
        pairs = training_pairs(study, worker, headline(study).layer, watch)
        recording = tour.record(Opponent.of(Client(worker), artifacts), study, pairs, watch)
    emit(json, *summarise(recording))
