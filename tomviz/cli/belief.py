"""The commands that find where a model keeps a belief, and switch it."""

from typing import Annotated

from typer import Option

from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.progress import Progress
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype
from tomviz.cli import options
from tomviz.cli.output import emit, loaded, showing_progress
from tomviz.data.sources import find_story, with_columns
from tomviz.data.stories import require_both_endings
from tomviz.errors import TomvizError
from tomviz.perspective.readouts import READOUTS
from tomviz.perspective.request import (
    MOST_LEARNED,
    SwitchRequest,
    TraceRequest,
    checked_layers,
    parse_layers,
)
from tomviz.perspective.switch import live
from tomviz.perspective.switch.run import run_switch, stories_to_switch
from tomviz.perspective.switch.steering import AWAY_FROM
from tomviz.perspective.tracing.patching import Patcher
from tomviz.perspective.tracing.run import run_trace, stories_to_trace
from tomviz.reports.kinds import summarise
from tomviz.reports.kinds.belief import of_push, of_story_trace
from tomviz.runtime.subject import subject
from tomviz.runtime.supervisor import Worker

ChosenReadout = Annotated[
    str | None, Option(**options.one_of(READOUTS), help="By default, whole answers.")
]


def trace(
    stories: options.Stories = "builtin",
    story: Annotated[str | None, Option(help="Trace this one alone, word by word.")] = None,
    model: options.Model = DEFAULT_MODEL,
    adapter: options.Adapter = None,
    limit: options.Limit = None,
    layers: options.Layers = None,
    readout: ChosenReadout = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
    columns: options.Columns = None,
) -> None:
    """Find where the belief is, by patching, the logit lens and probes. It resumes if stopped."""
    stories, spec = with_columns(stories, columns), subject(model, dtype, adapter)
    request = TraceRequest(stories, spec, limit, readout, parse_layers(layers))
    if story is None:
        stories_to_trace(request)  # refuse bad stories before any model loads
        with Worker(spec, ray=ray) as worker, showing_progress() as watch:
            result = run_trace(request, worker, watch)
        return emit(json, *summarise(result))
    chosen = find_story(stories, story)
    with loaded(spec, ray) as client, showing_progress() as watch:
        patched = checked_layers(request.layers, client.ready.model.n_layers, spec.name)
        for so_far in Patcher(client, chosen, readout or "answers").by_word(patched):
            watch(Progress("Patching", so_far.fraction_done))
    return emit(json, *of_story_trace(so_far))


def switch(
    stories: options.Stories = "builtin",
    story: Annotated[str | None, Option(help="Switch this one alone, as last learned.")] = None,
    ending: Annotated[str, Option(**options.one_of(AWAY_FROM), help="With --story.")] = "missed",
    push: Annotated[
        float | None, Option(help="With --story: 1 is toward noticing, and -1 toward missing.")
    ] = None,
    model: options.Model = DEFAULT_MODEL,
    adapter: options.Adapter = None,
    limit: options.Limit = None,
    learn: Annotated[int, Option(help="How many stories to learn from.")] = MOST_LEARNED,
    readout: ChosenReadout = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
    columns: options.Columns = None,
) -> None:
    """Learn one "noticed it" direction on built-in stories, and test it on these."""
    stories = with_columns(stories, columns)
    request = SwitchRequest(stories, subject(model, dtype, adapter), limit, readout, learn)
    if story is None:
        if push is not None:
            raise TomvizError("--push is for one story. Add --story and its id.")
        stories_to_switch(request)  # refuse bad stories before any model loads
        with Worker(request.model, ray=ray) as worker, showing_progress() as watch:
            result = run_switch(request, worker, watch)
        return emit(json, *summarise(result))
    chosen, found = find_story(stories, story), live.find_switch(request.model, all_artifacts()[0])
    require_both_endings(chosen)
    with loaded(request.model, ray) as client:
        pushes = [AWAY_FROM[ending] if push is None else push]
        return emit(json, *of_push(chosen, live.push_story(found, client, chosen, ending, pushes)))
