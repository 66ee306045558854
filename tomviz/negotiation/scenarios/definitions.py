"""A scenario by its name or from a person's TOML file, and how a result or a chat records it."""

import json
import math
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StrictInt,
    ValidationError,
)

from tomviz.core.text import listed
from tomviz.data.files import existing_file, read_text
from tomviz.errors import TomvizError, UnsupportedError, prefixed
from tomviz.negotiation.scenarios.scenario import (
    SCENARIOS,
    Issue,
    Order,
    Payoffs,
    Scenario,
    as_name,
)
from tomviz.storage import digest

MAX_CHARACTERS = 2_000
EXAMPLE = Path(__file__).with_name("job_offer.toml").read_text("utf-8")

_DEMANDS = (7 / 6, 10 / 9, 19 / 18, 1)  # as multiples of half the points
_EXAMPLES = 48

_AS_TYPED = re.compile(
    r"""(?P<toml>"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\#.*)
    |[\u201c\u201d\u201e](?P<double>[^\u201c\u201d"\n]*)[\u201c\u201d]
    |\u2018(?P<single>[^"\n]*?)\u2019(?!\w)
    |(?:^|(?<=[{,]))[^\S\n]*(?P<key>\w[\w '\u2019&/-]*?)[^\S\n]*(?==)
    |(?P<space>\u00a0)""",
    re.VERBOSE | re.MULTILINE,
)

_Points = Annotated[StrictInt, Field(ge=0, le=1000)]
_Name = Annotated[str, Field(min_length=1, max_length=40)]


_NEEDING = (
    "I really need the {}.",
    "What matters most to me is the {}.",
    "I can't do without the {}, to be honest.",
    "My top priority is the {}.",
    "I was hoping for more of the {}.",
)
_SPARING = ("I don't care much about the {}.", "You can have the {}.", "I can spare the {}.")


class _Definition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    name: _Name
    setting: Annotated[str, Field(max_length=200)] = ""
    speakers: tuple[_Name, _Name] = ("Speaker 1", "Speaker 2")
    issues: dict[_Name, StrictInt] = Field(min_length=2)
    worth: tuple[_Points, ...] = ()
    walk_away: _Points | None = None


_SETTINGS = _Definition.model_fields.keys() - {"issues"}


def is_definition(name: str) -> bool:
    return name.lower().endswith(".toml")


def find_scenario(name: str) -> Scenario:
    if not is_definition(name):
        return SCENARIOS.find(name)
    path = existing_file(name)
    with prefixed(f"Can't use {path}."):
        return defined(read_text(path))


def as_argument(scenario: Scenario) -> str:
    """What a command would call it. A defined one must be saved under this name first."""
    stem = re.sub(r"[^\w-]+", "_", scenario.name.replace("'", "")).strip("_-")
    return f"{stem}.toml" if scenario.definition else scenario.name


def stored_scenario(name: object) -> Scenario:
    if isinstance(name, dict):
        return _scenario_in(str(name.get("toml")))
    if str(name) not in SCENARIOS:
        raise UnsupportedError(
            f"This was made for the scenario {str(name)!r}. Add its file to TOMVIZ_PLUGINS."
        )
    return SCENARIOS[str(name)]


StoredScenario = Annotated[
    Scenario,
    PlainValidator(stored_scenario),
    PlainSerializer(lambda own: {"toml": own.definition} if own.definition else own.name),
]
"""A field that is saved as the scenario's name or TOML."""


def scenario_checksum(scenario: Scenario) -> str:
    """Of all in it that a trained part depends on."""
    issues = [(issue.item, issue.units, issue.aliases) for issue in scenario.issues]
    words = (scenario.heading, scenario.script_names, scenario.unit, scenario.unit_aliases)
    return digest(scenario.name, issues, words)[:16]


def definition_of(
    name: str, setting: str, speakers: Sequence[str], issues: Iterable[tuple[str, int]]
) -> str:
    """The TOML for a form's fields. An issue with no name is left out."""
    quoted = partial(json.dumps, ensure_ascii=False)
    lines = [f"name = {quoted(name)}", f"setting = {quoted(setting)}"]
    lines += [f"speakers = {quoted(list(speakers))}", "", "[issues]"]
    lines += [f"{quoted(item.strip())} = {units}" for item, units in issues if item.strip()]
    return "\n".join(["format = 1", *lines, ""])


def defined(text: str) -> Scenario:
    """TOML counts a setting that comes below `[issues]` as one of them, which nobody means."""
    if "walk_away" in map(str.lower, _read(text).issues):
        raise TomvizError("Move `walk_away` above `[issues]`.")
    return _scenario_in(text)


@lru_cache(maxsize=16)
def _scenario_in(text: str) -> Scenario:
    own = _read(text)
    names = [as_name(name.replace("_", " ")) for name in own.issues]
    issues = tuple(_issue(*pair, names) for pair in zip(names, own.issues.values(), strict=True))
    worth = own.worth or tuple(range(len(issues) + 2, 2, -1))
    if list(worth) != sorted(worth, reverse=True) or not worth[0]:
        raise TomvizError("Give `worth` from the most points to the least, starting above 0.")
    walk_away = worth[0] if own.walk_away is None else own.walk_away
    stock = f"They split {listed([issue.counted(issue.units) for issue in issues])}."
    scenario = Scenario(
        as_name(own.name),
        _tidy(f"{own.setting} {stock}"),
        issues,
        Payoffs(worth, walk_away),
        speakers=(_tidy(own.speakers[0]), _tidy(own.speakers[1])),
        definition=text,
    )
    half = sum(worth) / len(worth) * sum(issue.units for issue in issues) / 2
    demands = tuple(max(math.floor(half * scale), walk_away) for scale in _DEMANDS)
    orders = islice(cycle(scenario.orders), _EXAMPLES)
    others = (scenario.orders[at * 5 // 2 % len(scenario.orders)] for at in range(_EXAMPLES))
    examples = list(map(_example, orders, others, range(_EXAMPLES)))
    return replace(scenario, payoffs=Payoffs(worth, walk_away, demands), examples=examples)


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _read(text: str) -> _Definition:
    if len(text) > MAX_CHARACTERS:
        raise TomvizError(f"A scenario can have up to {MAX_CHARACTERS:,} characters.")
    try:
        document = tomllib.loads(_AS_TYPED.sub(_as_toml, text))
        if repeated := [
            key for key, times in Counter(map(str.lower, document)).items() if times > 1
        ]:
            raise TomvizError(f"`{repeated[0]}` is given twice.")
        return _Definition.model_validate({key.lower(): own for key, own in document.items()})
    except tomllib.TOMLDecodeError as error:
        raise TomvizError(f"This isn't valid TOML: {error}.") from error
    except RecursionError as error:
        raise TomvizError("Its brackets are nested too deeply.") from error
    except ValidationError as error:
        fault = min(error.errors(), key=lambda one: one["type"] == "missing")
        if fault["loc"] == ("format",) and isinstance(fault["input"], int):
            raise TomvizError("This scenario is from a newer tomviz. Upgrade it.") from error
        if fault["loc"][0] == "issues" and (key := fault["loc"][-1]) in _SETTINGS:
            raise TomvizError(f"Move `{key}` above `[issues]`.") from error
        raise TomvizError(f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}.") from error


def _as_toml(found: re.Match[str]) -> str:
    """Curly quotes become straight, and a key gets the quotes that a space or an accent needs."""
    if found["toml"]:
        return found[0]
    return " " if found["space"] else f'"{found[str(found.lastgroup)]}"'


def _issue(name: str, units: int, names: list[str]) -> Issue:
    """It also goes by its singular, without accents, and by any word that no other issue has."""
    one = re.sub(r"(?<![su'\d])s$", "", name)
    taken = {word.removesuffix("s") for other in names if other != name for word in other.split()}
    words = [word for word in one.split() if word not in taken and len(word) > 2]
    spellings = [one, *(word for word in words if not word.isdecimal())]
    spellings += [re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", s)) for s in spellings]
    aliases = "|".join(f"{re.escape(own)}s?" for own in dict.fromkeys(spellings))
    return Issue(name, units, aliases=aliases, one=one)


def _example(first: Order, second: Order, number: int) -> dict[str, Any]:
    """A labelled dialogue made from templates, since a new scenario has no real ones."""

    def turn(wordings: tuple[str, ...], item: str, intent: str, **more: str) -> dict[str, Any]:
        return {"text": wordings[number % len(wordings)].format(item), "intents": [intent], **more}

    def revealed(order: Order) -> str:
        """Of two items, the top one gives the other away."""
        return " > ".join(order if len(order) == 2 else [order[0], *"?" * (len(order) - 1)])

    turns = [
        turn(_NEEDING[side:], order[0], "describe-need", reveals=revealed(order))
        for side, order in enumerate((first, second))
    ]
    turns += [
        turn(_SPARING[side:], order[-1], "no-need") for side, order in enumerate((first, second))
    ]
    return {"priorities": [" > ".join(first), " > ".join(second)], "turn": turns}
