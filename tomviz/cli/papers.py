"""The commands that run both papers on a model, and print the second one's tables."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress, started
from tomviz.data.downloads import DATASETS, download, missing_datasets
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.evaluation.tables import findings, layout
from tomviz.evaluation.tables.layout import table_csv, table_latex, table_records
from tomviz.storage import cache_dir
from tomviz.store.catalogue import all_results


class Format(StrEnum):
    TEXT = "text"
    CSV = "csv"
    LATEX = "latex"


def reproduce(
    model: options.Model = DEFAULT_MODEL,
    quick: Annotated[bool, Option("--quick", help="Every step, at a size for a trial.")] = False,
    estimate: Annotated[bool, Option("--estimate", help="Only say how long it takes.")] = False,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Run both papers on a model. It skips what is done, and resumes if stopped."""
    # Imported here because it loads every kind of job, which would slow `tomviz table`.
    from tomviz.evaluation import reproduce as run
    from tomviz.evaluation.reproduce import FULL, QUICK, plan

    _download_datasets()
    spec = ModelSpec(model, dtype)
    with started(spec, ray) as worker:
        steps = plan(spec, worker.wait().model, QUICK if quick else FULL)
        seconds = run.estimates(steps, Client(worker))
        lines = [f"{_duration(own):>8}  {command}" for command, own in seconds.items()]
        lines += [f"{_duration(sum(seconds.values())):>8}  in all, roughly"]
        if estimate:
            return emit(json, {"seconds": sum(seconds.values()), "steps": seconds}, lines)
        print(*lines, sep="\n", file=sys.stderr)
        with showing_progress() as watch:
            made = run.reproduce(steps, worker, watch)
    closing = (
        "`tomviz serve` shows them. To open them on another machine, which needs no model, copy "
        f"{cache_dir() / 'results'} into its working cache."
    )
    return emit(json, made, [*(folder.name for folder in made.values()), closing])


def table(
    number: Annotated[int, Argument(min=1, max=len(layout.TITLES))],
    format: Format = Format.TEXT,
    json: options.Json = False,
) -> None:
    """Print one of Jafari et al.'s tables, with our rows among the published ones."""
    found = layout.table(number, all_results())
    match format:
        case Format.CSV:
            lines = table_csv(found).decode("utf-8-sig").splitlines()
        case Format.LATEX:
            lines = [table_latex(found)]
        case Format.TEXT:
            lines = [*findings.on_table(found), found.shown().to_string(index=False), layout.UNITS]
            lines += [f"{mark}. {note}" for note, mark in found.notes.items()]
    emit(json, table_records(found), lines)


def _download_datasets() -> None:
    for name in missing_datasets():
        dataset = DATASETS[name]
        print(f"Downloading {dataset.title} ({dataset.credit})", file=sys.stderr)
        download(name)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds else "done"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
