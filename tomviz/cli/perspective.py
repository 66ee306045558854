"""The commands of the perspective study."""

from typing import Annotated

from typer import Argument, Option

from tomviz.artifacts.catalogue import find_study
from tomviz.artifacts.lookup import find_taught_study
from tomviz.artifacts.progress import Progress
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress
from tomviz.data.sources import load_stories, with_columns
from tomviz.data.stories import Condition
from tomviz.errors import TomvizError
from tomviz.perspective import live
from tomviz.perspective.accuracy import run_accuracy
from tomviz.perspective.analysis import comparison
from tomviz.perspective.analysis.headline import opening_story
from tomviz.perspective.material import stories_of
from tomviz.perspective.projection import ALPHAS
from tomviz.perspective.readouts import READOUTS
from tomviz.perspective.request import AccuracyRequest, StudyRequest, parse_alphas, parse_layers
from tomviz.perspective.study import feasible, run_study
from tomviz.reports.kinds import summarise
from tomviz.reports.kinds.study import of_accuracy, of_comparison, of_edits
from tomviz.runtime.client import Client
from tomviz.runtime.subject import subject
from tomviz.runtime.supervisor import Worker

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
    emit(json, *summarise(result))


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
    by: Annotated[list[str] | None, Option(help="A column of yours to group by.")] = None,
) -> None:
    """Measure accuracy in every condition, backward belief and the controls included."""
    stories = with_columns(stories, columns)
    request = AccuracyRequest(stories, subject(model, dtype, adapter), limit, readout)
    load_stories(stories, limit=limit)  # refuse bad stories before any model loads
    with Worker(request.model, ray=ray) as worker, showing_progress() as watch:
        result = run_accuracy(request, worker, watch)
    emit(json, *of_accuracy(result, by or ()))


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
    found = find_taught_study(study, adapter) if adapter else find_study(study)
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
    """Set studies side by side, each paired with the first on the stories that they share."""
    emit(json, *of_comparison(comparison.checked(list(map(find_study, studies))), projection))
