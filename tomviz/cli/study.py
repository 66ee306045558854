"""The commands of the perspective study."""

import shlex
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from tomviz.belief.accuracy.report import AccuracyReport
from tomviz.belief.accuracy.run import AccuracyRequest, run_accuracy
from tomviz.belief.readouts import READOUTS
from tomviz.belief.request import parse_layers
from tomviz.belief.stories.sources import load_stories, with_columns
from tomviz.belief.stories.story import Condition
from tomviz.belief.study import comparison, live
from tomviz.belief.study.estimates import opening_story
from tomviz.belief.study.material import stories_of
from tomviz.belief.study.projection import ALPHAS
from tomviz.belief.study.report import of_comparison, of_edits
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest, feasible, parse_alphas, run_study
from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress
from tomviz.core.model import split_name
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.engine.subject import subject
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.catalogue import find
from tomviz.store.progress import Progress
from tomviz.store.report import of_side_by_side
from tomviz.store.result import Result

ChosenReadout = Annotated[
    str | None, Option(**options.one_of(READOUTS), help="By default, the letter bias decides.")
]


def study(
    stories: options.Stories,
    model: options.Model = DEFAULT_MODEL,
    limit: options.Limit = None,
    layers: options.Layers = None,
    condition: options.ChosenCondition = Condition.FORWARD_BELIEF,
    readout: ChosenReadout = None,
    service_model: options.ServiceModel = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    seed: Annotated[int, Option(min=0, help="For the folds and the references.")] = 0,
    json: options.Json = False,
    adapter: options.Adapter = None,
    alphas: Annotated[str | None, Option(help="The values of α, such as 0.001,0.1,1.")] = None,
    columns: options.Columns = None,
) -> None:
    """Run the perspective study. Stop it at any time: the same command resumes it."""
    spec = subject(model, dtype, adapter)
    settings = (condition, parse_layers(layers), service_model, seed, parse_alphas(alphas))
    request = StudyRequest(with_columns(stories, columns), spec, limit, readout, *settings)
    feasible(request)
    with Worker(spec, ray=ray) as worker, showing_progress() as watch:
        result = run_study(request, worker, watch)
    emit(json, *result.report.summary())


def accuracy(
    stories: options.Stories,
    model: options.Model = DEFAULT_MODEL,
    limit: options.Limit = None,
    readout: ChosenReadout = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
    adapter: options.Adapter = None,
    columns: options.Columns = None,
    by: Annotated[list[str] | None, Option(help="A column of the stories to group by.")] = None,
) -> None:
    """Measure accuracy in every condition, beside three rules that use no model."""
    stories = with_columns(stories, columns)
    request = AccuracyRequest(stories, subject(model, dtype, adapter), limit, readout)
    load_stories(stories, limit=limit)  # refuse bad stories before any model loads
    with Worker(request.model, ray=ray) as worker, showing_progress() as watch:
        result = run_accuracy(request, worker, watch)
    emit(json, *AccuracyReport(result).summary(by or ()))


def tune(
    study: Annotated[str, Argument(help="A study's id, or a part that only it has.")],
    story: Annotated[str | None, Option(help="By default, a typical one that flips.")] = None,
    layer: Annotated[int | None, Option(help="By default, the study's headline layer.")] = None,
    alpha: Annotated[float | None, Option(help="A smaller α pushes harder.")] = None,
    projection: Annotated[str, Option(**options.one_of(ALPHAS))] = "anchored",
    ray: options.Ray = None,
    json: options.Json = False,
    adapter: options.Adapter = None,
) -> None:
    """Edit one story of a finished study on the real model, beside the controls."""
    found = _taught_study(study, adapter.lower()) if adapter else find(Study, name=study)
    layer, alpha = live.checked_setting(found, projection, layer, alpha)
    stories, story = stories_of(found), story or opening_story(found, projection)
    if story not in stories:
        raise TomvizError(f"{found.id} has no story {story!r}. Its first is {next(iter(stories))}.")
    with Worker(ModelSpec.of(found.manifest.model), ray=ray) as worker, showing_progress() as watch:
        worker.wait(lambda loading: watch(Progress(loading.message)))
        pairs = live.training_pairs(found, worker, layer, watch)
        client, chosen = Client(worker), stories[story]
        curve = live.edit_curve(found, client, chosen, projection, layer, pairs, [alpha])
    emit(json, *of_edits(curve, layer, alpha))


def compare(
    studies: Annotated[list[str], Argument(help="Two or more ids, or parts that only they have.")],
    projection: Annotated[str, Option(**options.one_of(ALPHAS))] = "anchored",
    json: options.Json = False,
) -> None:
    """Set results of one kind side by side. Studies are paired on the stories that they share."""
    found = [find(Result, name=name) for name in studies]
    if len(own := [one for one in found if isinstance(one, Study)]) < len(found):
        return emit(json, *of_side_by_side(found))
    return emit(json, *of_comparison(comparison.checked(own), projection))


def _taught_study(name: str, adapter: str) -> Study:
    """The study with that adapter whose id contains `name`, or else the named one's taught twin."""
    with suppress(TomvizError):
        return find(
            Study, name=name, where=lambda s: split_name(s.manifest.model.name)[1] == adapter
        )
    stock = find(Study, name=name).manifest
    twin = (f"{split_name(stock.model.name)[0]}+{adapter}", stock.data.source, stock.data.condition)
    command = f"{stock.command} {shlex.join(['--adapter', adapter])}"
    missing = f"The taught model has no study of those stories. Run `{command}`."
    return find(Study, where=lambda one: one.subject == twin, missing=missing)
