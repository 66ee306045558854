"""The command that records the tour."""

from contextlib import suppress

from tomviz.belief.study.estimates import headline
from tomviz.belief.study.live import training_pairs
from tomviz.belief.study.result import studies_of
from tomviz.belief.switch.run import find_switch
from tomviz.cli import options
from tomviz.cli.output import emit, loaded, showing_progress, started
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.errors import MissingError, TomvizError
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.store.catalogue import all_results
from tomviz.tour import demonstrations


def record(model: options.Model = DEFAULT_MODEL, json: options.Json = False) -> None:
    """Run the tour on a model, and keep the runs to replay where it isn't loaded."""
    results, name = all_results(), ModelSpec(model).name
    if not (studies := studies_of(results, name)):
        raise TomvizError("The tour needs a study of the built-in stories by that model.")
    study, after = studies[0], None
    story, twin = demonstrations.story_of(study, None), ModelSpec(name).with_adapter("belief")
    with suppress(MissingError):
        switch = find_switch(twin, results)
        with loaded(twin) as client:
            story = demonstrations.story_of(study, client)
            after = demonstrations.taught(client, story, switch)
    with started(ModelSpec.of(study.manifest.model)) as worker, showing_progress() as watch:
        pairs = training_pairs(study, worker, headline(study).layer, watch)
        opponent = Opponent.of(Client(worker), results)
        recording = demonstrations.record(opponent, study, story, pairs, after, watch)
    emit(json, *recording.report.summary())
