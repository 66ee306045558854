"""The `tomviz` command."""

import io
import sys

import typer

from tomviz.cli import (
    bench,
    dashboard,
    evaluating,
    perspective,
    reading,
    reproducing,
    scoring,
    steering,
    stored,
    training,
)
from tomviz.errors import TomvizError

app = typer.Typer(
    help="See how a language model tracks other people's minds, and change it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _command in (
    dashboard.serve,
    perspective.rewrite,
    perspective.study,
    perspective.accuracy,
    perspective.tune,
    reading.read,
    steering.chat,
    training.train,
    evaluating.evaluate,
    steering.judge,
    reproducing.reproduce,
    reproducing.table,
    scoring.questions,
    scoring.score,
    bench.bench,
    stored.results,
    stored.cache,
    stored.data,
):
    app.command("eval" if _command is evaluating.evaluate else None)(_command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has α
    try:
        app(prog_name="tomviz")
    except TomvizError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
