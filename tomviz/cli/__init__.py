"""The `tomviz` command."""

import io
import sys
from importlib import import_module

import typer

from tomviz.cli.inputs import sparing_inputs
from tomviz.errors import TomvizError
from tomviz.registry import load_plugins

# Each command's module and function. Only the one that runs is imported, for a quick start.
_COMMANDS = {
    "serve": ("dashboard", "serve"),
    "doctor": ("doctor", "doctor"),
    "beliefs": ("beliefs", "beliefs"),
    "stories": ("stories", "show_stories"),
    "rewrite": ("stories", "rewrite"),
    "study": ("study", "study"),
    "accuracy": ("study", "accuracy"),
    "tune": ("study", "tune"),
    "trace": ("trace", "trace"),
    "switch": ("trace", "switch"),
    "compare": ("study", "compare"),
    "concept": ("concepts", "concept"),
    "generate": ("concepts", "generate"),
    "read": ("transcripts", "read"),
    "chat": ("game", "chat"),
    "tournament": ("game", "tournament"),
    "ultimatum": ("game", "ultimatum"),
    "train": ("train", "train"),
    "eval": ("evaluation", "evaluate"),
    "judge": ("judge", "judge"),
    "reproduce": ("papers", "reproduce"),
    "table": ("papers", "table"),
    "questions": ("evaluation", "questions"),
    "score": ("evaluation", "score"),
    "record": ("tour", "record"),
    "bench": ("bench", "bench"),
    "results": ("stored", "results"),
    "import": ("stored", "import_"),
    "cache": ("stored", "cache"),
    "data": ("stored", "data"),
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has α
    app = typer.Typer(
        help="See how a language model tracks other people's minds, and change it.",
        callback=lambda: None,  # or a lone command would take the program's place
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    try:
        load_plugins()
        for name in _COMMANDS.keys() & sys.argv[1:2] or _COMMANDS:
            module, function = _COMMANDS[name]
            command = getattr(import_module(f"tomviz.cli.{module}"), function)
            app.command(name)(sparing_inputs(command))
        app(prog_name="tomviz")
    except TomvizError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
