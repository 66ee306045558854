"""The commands that look after what is on disk."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tomviz.belief.request import parse_layers
from tomviz.cli import options
from tomviz.cli import ship as shipping
from tomviz.cli.output import emit, loaded
from tomviz.data.downloads import DATASETS, download, is_present
from tomviz.data.files import existing_file, read_bytes
from tomviz.engine.activation_cache import (
    cache_folder,
    cache_limit,
    cache_size,
    clear_cache,
    rounded_folder,
    rounded_size,
)
from tomviz.engine.adapter import export_adapter, lora_of
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.storage import write_atomically
from tomviz.store import archives, catalogue
from tomviz.store.catalogue import find
from tomviz.store.html import as_html
from tomviz.store.jobs import Job
from tomviz.store.result import Result
from tomviz.store.tables import result_csv


def results(
    name: Annotated[str | None, Argument(help="A result's id, or a part that only it has.")] = None,
    csv: Annotated[
        Path | None, Option(help="Export a table: a study's edits, or the figures.")
    ] = None,
    html: Annotated[Path | None, Option(help="Save its report, which opens offline.")] = None,
    archive: Annotated[Path | None, Option("--zip", help="Export the whole result.")] = None,
    peft: Annotated[Path | None, Option(help="Export an adapter as a PEFT folder.")] = None,
    ship: Annotated[
        str | None,
        Option(metavar="LAYERS", help="Copy it to cache/shipped, with these layers' activations."),
    ] = None,
    table: Annotated[str | None, Option(help="With --csv, another of its tables.")] = None,
    json: options.Json = False,
) -> None:
    """List the finished results, or show one."""
    if table and not csv:
        raise TomvizError("--table chooses what --csv exports. Add --csv and a path.")
    if name is None:
        if csv or html or archive or peft or ship is not None:
            raise TomvizError("Name the result first. `tomviz results` lists them.")
        return _list_results(json)
    found = find(Result, name=name)
    if ship is not None:
        shipping.ship(found, parse_layers(ship) or ())
    if html:
        write_atomically(html.absolute(), as_html(found))
    if csv:
        write_atomically(csv.absolute(), result_csv(found, table))
    if archive:
        write_atomically(archive.absolute(), archives.export_result(found))
    if peft:
        lora_of(found)  # refuse any other result before a model loads
        with loaded(ModelSpec.of(found.manifest.model)) as client:
            export_adapter(client, found, peft.absolute())
    return emit(json, *found.report.summary())


def import_(
    archive: Annotated[str, Argument(help="A zip file from `tomviz results ID --zip`.")],
    json: options.Json = False,
) -> None:
    """Add someone's exported result to your own."""
    found = archives.import_result(read_bytes(existing_file(archive), archives.MAX_BYTES))
    emit(json, *found.report.summary())


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete them. Results are kept.")] = False,
    json: options.Json = False,
) -> None:
    """Show how much room cached activations and rounded weights take, or clear them."""
    if clear:
        # An unfinished job resumes its reading from the readings, which are the smaller part.
        clear_cache(keep_readings=bool(Job.unfinished()))
    folder, size, limit, rounded = cache_folder(), cache_size(), cache_limit(), rounded_size()
    lines = [f"{size / 1e9:.2f} of at most {limit / 1e9:g} GB in {folder}"]
    if rounded:
        lines.append(f"{rounded / 1e9:.2f} GB of rounded weights in {rounded_folder()}")
    emit(json, {"folder": folder, "bytes": size, "limit": limit, "rounded_bytes": rounded}, lines)


def data(
    name: Annotated[str | None, Argument(help="A dataset to download.")] = None,
    json: options.Json = False,
) -> None:
    """List the datasets, or download one."""
    if name:
        download(name)
    records = [{"name": n, "present": is_present(n), "path": d.folder} for n, d in DATASETS.items()]
    lines = [
        f"{n}: {d.credit} (licence: {d.licence}), {d.folder if is_present(n) else 'not downloaded'}"
        for n, d in DATASETS.items()
    ]
    emit(json, records, lines)


def _list_results(json: bool) -> None:
    found = catalogue.all_results()
    for problem in catalogue.problems():
        print(problem, file=sys.stderr)
    records = [{"id": result.id, "command": result.manifest.command} for result in found]
    emit(json, records, [f"{record['id']}\n  {record['command']}" for record in records])
