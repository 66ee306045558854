"""The commands that find where a model keeps a belief, and switch it."""

from typing import Annotated

from typer import Option

from tomviz.belief.readouts import READOUTS
from tomviz.belief.request import checked_layers, parse_layers
from tomviz.belief.stories.sources import find_story, with_columns
from tomviz.belief.switch import steerer
from tomviz.belief.switch.report import of_push
from tomviz.belief.switch.run import (
    LEARNED,
    SwitchRequest,
    find_switch,
    run_switch,
    stories_to_switch,
)
from tomviz.belief.switch.steerer import AWAY_FROM
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.report import of_story_trace
from tomviz.belief.trace.run import TraceRequest, run_trace, stories_to_trace
from tomviz.belief.trace.story import trace_story
from tomviz.cli import options
from tomviz.cli.output import emit, loaded, showing_progress
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype
from tomviz.engine.subject import subject
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.catalogue import all_results
from tomviz.store.progress import Progress

ChosenReadout = Annotated[
    str | None, Option(**options.one_of(READOUTS), help="By default, whole answers.")
]


def trace(
    stories: options.Stories = "builtin",
    story: Annotated[str | None, Option(help="Trace this one alone, word by word.")] = None,
    exact: Annotated[bool, Option("--exact", help="With --story: estimate no patch.")] = False,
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
        return emit(json, *result.report.summary())
    chosen = find_story(stories, story)
    with loaded(spec, ray) as client, showing_progress() as watch:
        patched = checked_layers(request.layers, client.ready.model.n_layers, spec.name)
        for so_far in trace_story(Patcher(client, chosen, readout or "answers"), patched, exact):
            watch(Progress("Patching", so_far.fraction_done))
    return emit(json, *of_story_trace(so_far))


def switch(
    stories: options.Stories = "builtin",
    story: Annotated[str | None, Option(help="Switch this one alone, as last learned.")] = None,
    ending: Annotated[str, Option(**options.one_of(AWAY_FROM), help="With --story.")] = "missed",
    push: Annotated[
        float | None, Option(help="With --story: 1 is toward knowing, and -1 away from it.")
    ] = None,
    person: Annotated[
        str | None, Option(help="With --story: whose belief, by default the protagonist's.")
    ] = None,
    model: options.Model = DEFAULT_MODEL,
    adapter: options.Adapter = None,
    limit: options.Limit = None,
    learn: Annotated[int, Option(help="How many pairs of stories to learn from.")] = LEARNED,
    readout: ChosenReadout = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
    columns: options.Columns = None,
) -> None:
    """Learn one "knows it" direction on teaching stories, and test it on these."""
    stories = with_columns(stories, columns)
    request = SwitchRequest(stories, subject(model, dtype, adapter), limit, readout, learn)
    if story is None:
        if push is not None or person is not None:
            raise TomvizError("--push and --person are for one story. Add --story and its id.")
        stories_to_switch(request)  # refuse bad stories before any model loads
        with Worker(request.model, ray=ray) as worker, showing_progress() as watch:
            result = run_switch(request, worker, watch)
        return emit(json, *result.report.summary())
    chosen, found = find_story(stories, story), find_switch(request.model, all_results())
    asked = steerer.asked_about(found, chosen, person)  # before any model loads
    with loaded(request.model, ray) as client:
        pushes = [AWAY_FROM[ending] if push is None else push]
        rows = steerer.push_story(found, client, chosen, ending, pushes, person)
        return emit(json, *of_push(asked, rows))
