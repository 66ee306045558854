"""The commands that were recorded, and the table of every command's flags."""

import inspect
import sys
from contextlib import suppress
from enum import Enum
from itertools import count
from typing import get_args, get_type_hints
from unittest import mock

import typer
from typer.models import ParameterInfo

from tests.released.workspace import MODEL
from tomviz.cli import main

_ON = f"--model {MODEL}"
_ADAPTER = f"train adapter {_ON} --steps 2 --rank 1"

MAKING = {
    "study": f"study builtin {_ON} --limit 16 --layers 1,3 --readout completion --seed 1",
    "accuracy": f"accuracy builtin {_ON} --limit 4",
    "reader": f"train reader {_ON} --limit 20",
    "prices": f"train prices {_ON}",
    "agent": f"train agent {_ON}",
    "decoder": f"train decoder {_ON} --steps 27 --rank 2 --layers 1,2 --limit 20",
    "adapter": f"{_ADAPTER} --desire water",
    "own-adapter": f"{_ADAPTER} --question 'What does the agent need?' --answer 'A nap'",
    "casino": f"eval casino {_ON} --limit 3",
    "craigslist": f"eval craigslist {_ON} --method latentqa --limit 3",
    "hints": f"eval hints {_ON} --limit 4",
    "steering": f"eval steering {_ON} --limit 1 --strength 1.5",
    "words": f"eval negotiationtom {_ON} --method words",
    "probe-answers": f"eval negotiationtom {_ON} --limit 3",
    "fantom-words": f"eval fantom {_ON} --method words",
    "fantom": f"eval fantom {_ON} --limit 2",
    "contest": f"judge {_ON} --per-label 1",
    "tour": f"record {_ON}",
}
"""Each stores one result, and may need those above it."""

OTHER_ADAPTERS = (
    f"{_ADAPTER} --desire food --belief food --intent describe-need --intent show-empathy",
    f"{_ADAPTER} --desire firewood --belief firewood",
    f"{_ADAPTER} --belief water --intent promote-coordination",
)

READING = {
    "rewrite": "rewrite builtin --limit 3",
    "rewrite-file": "rewrite stories.csv",
    "tune": "tune study-builtin-tiny",
    "tune-ridge": "tune study-builtin-tiny --story builtin-002 --layer 1 --alpha 0.5 "
    "--projection ridge",
    "tune-own": "tune study-stories-tiny --story door",
    "read": f"read talk.txt {_ON}",
    "read-prices": f"read bargain.txt {_ON}",
    "read-chat": f"read deal.json {_ON}",
    "read-latentqa": f"read talk.txt {_ON} --method latentqa --ask 'What does Bo need?'",
    "chat": f"chat --say Hi {_ON} --desire water --intent show-empathy --strength 2 --seed 3",
    "chat-latentqa": f"chat --say Hi {_ON} --belief food --method latentqa --strength 3",
    "questions": "questions casino",
    "questions-fantom": "questions fantom --full-context",
    "score": "score casino casino-answers.json",
    "score-fantom": "score fantom fantom-answers.json",
    "cache": "cache --clear",
    "data": "data",
}
"""These store nothing."""

_TAUGHT = f"{_ON} --adapter belief"

MAKING_LATER = {
    "belief": f"train belief {_ON} --steps 4 --rank 1",
    "trace": f"trace builtin {_TAUGHT} --limit 12 --layers 1,3",
    "switch": f"switch builtin {_TAUGHT} --limit 4 --learn 4",
    "taught-study": f"study builtin {_TAUGHT} --limit 10 --layers 2 --alphas 0.1,1",
    "answers-study": f"study builtin {_ON} --limit 12 --layers 2 --readout answers",
    "answers-accuracy": f"accuracy reworded {_ON} --limit 4 --readout answers",
    "mixed-study": f"study mixed.json {_ON} --layers 2 --readout answers --alphas 0.1,1",
    "one-ending-accuracy": f"accuracy passages.csv {_ON} --columns story=1,question=2,answer=3,"
    "wrong=4,wrong=5 --readout answers",
    "one-ending-trace": f"trace passages.json {_ON} --layers 2",
    "fitted": f"concept hedging.csv {_ON}",
    "mean": f"concept hedging.csv {_ON} --method mean --tokens last --name 'Peut-être'",
    "imported": f"concept vector.safetensors {_ON} --name borrowed",
    "tournament": f"tournament {_ON} --games 2",
    "light-decoder": f"train decoder {_ON} --light --steps 28 --rank 2 --layers 2 --limit 20",
    "own-reader": f"train reader {_ON} --scenario allotment.toml --limit 24",
    "own-agent": f"train agent {_ON} --scenario allotment.toml --limit 24 --rank 1",
    "by-layer": f"eval negotiationtom {_ON} --limit 3 --by-layer",
}
"""The second release's. Each stores one result, and may need those above it."""

READING_LATER = {
    "read-light": f"read talk.txt {_ON} --method latentqa",
    "read-own": f"read allotment-chat.json {_ON} --scenario allotment.toml",
    "score-concept": f"concept hedging {_ON} --score 'It might be late.'",
    "generate": f"generate Hello {_ON} --steer hedging=2 --steer borrowed=-1 --max-tokens 8",
}

TIMING = {
    "bench": f"bench {_ON} --quick --only sweep",
    "reproduce": f"reproduce {_ON} --quick --estimate",
}
"""Their numbers depend on the machine, so only their keys are kept."""

TABLES = (1, 2, 3, 4)


def unshipped_rows(space, number):
    """Of `tomviz table`. The rest change whenever a result is shipped again."""
    rows = space.json(f"table {number}")
    return [row for row in rows if row["model"] == "tiny" or row["source"] != "tomviz"]


def flag_table():
    """Each command's arguments by position, and its options by flag."""
    with (
        mock.patch.object(sys, "argv", ["tomviz", "--help"]),
        mock.patch.object(typer.Typer, "__call__", autospec=True) as call,
        suppress(SystemExit),
    ):
        main()
    group = typer.main.get_command(call.call_args.args[0])
    return {name: _parameters(command) for name, command in group.commands.items()}


def _parameters(command):
    hints = get_type_hints(inspect.unwrap(command.callback), include_extras=True)
    table, places = {}, count(1)
    for own in command.params:
        is_argument = own.param_type_name == "argument"
        names = [f"argument {next(places)}"] if is_argument else [*own.opts, *own.secondary_opts]
        table |= dict.fromkeys(names, _described(own, list(_parts(hints[own.name]))))
    return table


def _described(parameter, parts):
    """Types and limits come from the annotation, since Typer's form for them isn't stable."""
    kind = next(part for part in parts if isinstance(part, type))
    choices = [choice.value for choice in kind] if issubclass(kind, Enum) else []
    settings = next((part for part in parts if isinstance(part, ParameterInfo)), typer.Option())
    if settings.parser:  # a registry's names
        choices = [settings.parser(name) for name in settings.metavar.strip("[]").split("|")]
    return {
        "type": "choice" if choices else kind.__name__,
        "choices": dict.fromkeys(choices, True),
        "required": parameter.required,
        "repeats": parameter.multiple,
        **{name: getattr(settings, name) for name in ("min", "max")},
        "case_sensitive": settings.case_sensitive and not settings.parser,
    }


def _parts(annotation):
    if inner := get_args(annotation):
        for part in inner:
            yield from _parts(part)
    else:
        yield annotation
