"""The command that follows each person's belief through a passage."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tomviz.belief.lines.drawing import draw
from tomviz.belief.lines.passage import EXAMPLE, Passage
from tomviz.belief.lines.proposal import propose
from tomviz.belief.lines.result import follow
from tomviz.belief.lines.topic import About, Topic
from tomviz.cli import options
from tomviz.cli.output import emit, loaded
from tomviz.data.files import existing_file, read_text
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype
from tomviz.engine.subject import subject, taught_if_any
from tomviz.errors import TomvizError
from tomviz.storage import write_atomically


def beliefs(
    passage: Annotated[
        str | None, Argument(help="Its text, or a text file. By default, an example.")
    ] = None,
    people: Annotated[str | None, Option(help="Such as Ann,Ben.")] = None,
    thing: Annotated[str | None, Option(help="What their beliefs are about.")] = None,
    places: Annotated[str | None, Option(help="Such as 'box,under the bed'.")] = None,
    about: Annotated[
        About, Option(case_sensitive=False, help="With contents or state, --places gives those.")
    ] = About.PLACE,
    control: Annotated[
        bool, Option("--control", help="Also ask the stock model, and draw it beside.")
    ] = False,
    save: Annotated[Path | None, Option(help="Save the figure as an .svg file.")] = None,
    model: options.Model = DEFAULT_MODEL,
    adapter: options.Adapter = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Follow each person's belief, sentence by sentence, in the taught model if there is one."""
    told = Passage.of(EXAMPLE if passage is None else _text_of(passage))
    given, spec = Topic.of(told, people, thing, places, about), subject(model, dtype, adapter)
    if save and save.suffix.lower() != ".svg":
        raise TomvizError("Give --save a path that ends in .svg.")
    spec = subject(model, dtype, "belief") if control and not spec.adapter else taught_if_any(spec)
    with loaded(spec, ray) as client:
        found = [follow(client, told, topic := propose(client, told, given))]
    if control:
        with loaded(spec.stock, ray) as client:
            found.append(follow(client, told, topic))
    if save:
        write_atomically(save.absolute(), draw(*found).file())
    rows = {one.model: one.table.astype(object).fillna(None).to_dict("records") for one in found}
    heading = f"People: {', '.join(topic.people)}. Thing: {topic.thing}. "
    heading += f"Answers: {', '.join(topic.places)}."
    printed = [heading, *(line for one in found for line in ("", *one.summary()))]
    emit(json, {**vars(topic), "lines": rows}, printed)


def _text_of(given: str) -> str:
    """A lone word is taken for a file's name, so that a misspelt one is refused."""
    is_file = len(given.split()) == 1 or os.path.isfile(given)  # noqa: PTH113 (any length will do)
    return read_text(existing_file(given)) if is_file else given
