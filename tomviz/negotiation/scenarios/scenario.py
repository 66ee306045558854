"""A scenario: what two people negotiate over, the words for it, and where a turn names them."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

from tomviz.errors import TomvizError
from tomviz.registry import Registry

SCENARIOS: Registry["Scenario"] = Registry("scenario", "tomviz.negotiation.scenarios.builtin")

MAX_ISSUES = 5  # the probes give every order of the items a probability
MAX_SHARES = 20_000  # and the agent weighs every way to share them out

_NAME = re.compile(r"(?=.*[^\W_])[\w '&.,:()#+/!?-]+")
# An item's name goes as it is into regular expressions, labels and the agent's sentences.
_ITEM = re.compile(r"(?=.*[^\W\d])[^\W_]+(?:(?:[ '&/-]|' | & )[^\W_]+)*")
_COUNTS = ("no none zero", "one", "two both", "three", "four", "five", "six", "seven", "eight")
_FILLERS = "of|the|my|your|extra|more|additional"
_NUMBER = re.compile(r"(?<![\d.,])(\d{1,3}(?:,\d{3}){1,2}|\d{1,7})(\.\d\d?)?(?!\d)(k\b)?", re.I)


T = TypeVar("T")

Order = tuple[str, ...]
"""All of a scenario's items, the most wanted first."""

Ranking = tuple[str | None, ...]
"""An order as far as the talk has revealed it: None in each place that it hasn't."""


@dataclass(frozen=True)
class Issue:
    """An item with `units` to share out, and its name when there is `one`, if that differs.

    Two regular expressions give its other names, and words that are `cues` of a need for it.
    """

    item: str
    units: int
    icon: str = ""
    aliases: str = ""
    cues: str = ""
    one: str = ""

    def counted(self, units: int) -> str:
        return f"{units} {self.one if units == 1 and self.one else self.item}"


@dataclass(frozen=True)
class Payoffs:
    """`worth` is the points for a unit of the most wanted item, of the next, and so on.

    `demands` is the least that the agent settles for, by how many offers it has turned down.
    """

    worth: tuple[int, ...] = ()
    walk_away: int = 0
    demands: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Listing:
    """Something for sale, as it is named after "the", and its listed price in dollars."""

    title: str
    price: int


class Spoken(Protocol):
    @property
    def speaker(self) -> int: ...

    @property
    def text(self) -> str: ...


@dataclass(frozen=True, repr=False)
class Scenario:
    """Two speakers share out the `issues`. With none, speaker 0 buys from speaker 1 at a price.

    The model reads a plain script, which starts with `heading` and calls the speakers by their
    `script_names`, so that a reading can't depend on real names. People see `speakers`, where a
    dialogue names nobody, and `role` and `unit` for one speaker and for one of an item.
    `unit_aliases` is a regular expression for other words between a count and an item's name.

    `needs` has a word for someone who needs an item, and that item. `openers` are lines to start
    a chat with, and `pleas` are lines that imply a need. `examples` are dialogues, as the records
    that `tomviz.negotiation.dialogues.builtin` describes. A price is haggled over one of the
    `listings`. `definition` is the text of the TOML file that it came from, if it did.
    """

    name: str
    heading: str
    issues: tuple[Issue, ...] = ()
    payoffs: Payoffs = Payoffs()
    role: str = "negotiator"
    unit: str = "unit"
    unit_aliases: str = ""
    speakers: tuple[str, str] = ("Speaker 1", "Speaker 2")
    script_names: tuple[str, str] = ("A", "B")
    needs: Mapping[str, str] = field(default_factory=dict, hash=False)
    openers: tuple[str, ...] = ("Hi! What do you need most?",)
    pleas: tuple[str, ...] = ()
    examples: Sequence[Mapping[str, Any]] = field(default=(), hash=False)
    order: int = 99
    listings: tuple[Listing, ...] = ()
    definition: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name) or self.name != as_name(self.name):
            fault = "a name in lower-case words, of letters, digits and plain punctuation"
        elif odd := [own for own in self.items if not _ITEM.fullmatch(own) or own != as_name(own)]:
            fault = (
                f"another name for {odd[0]!r}, in lower-case words: letters, with any digits, "
                "and only spaces or ' & / - between them"
            )
        elif repeated := [own for own, times in Counter(self.items).items() if times > 1]:
            fault = f"different items, and has {repeated[0]!r} twice"
        elif self.issues and not 2 <= len(self.issues) <= MAX_ISSUES:
            fault = f"from 2 to {MAX_ISSUES} different items, or none"
        elif len(self.payoffs.worth) != len(self.issues):
            fault = "as many worths in its payoffs as it has items"
        elif lacking := [issue.item for issue in self.issues if issue.units < 1]:
            fault = f"at least one unit of {lacking[0]!r}"
        elif math.prod(issue.units + 1 for issue in self.issues) > MAX_SHARES:
            most = max(self.issues, key=lambda issue: issue.units).item
            fault = f"fewer units of {most!r}, for at most {MAX_SHARES:,} ways to share the items"
        else:
            return
        raise TomvizError(f"The scenario {self.name!r} needs {fault}.")

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Scenario {self.name}>"

    @property
    def is_priced(self) -> bool:
        return not self.issues

    @property
    def is_playable(self) -> bool:
        return bool(self.issues or self.listings)

    @cached_property
    def items(self) -> tuple[str, ...]:
        return tuple(issue.item for issue in self.issues)

    def find_item(self, name: str) -> str:
        """By a name that a person typed."""
        if (item := as_name(name)) not in self.items:
            choices = f" Choose from {', '.join(self.items)}." if self.items else ""
            raise TomvizError(f"The {self} scenario has no item {name!r}.{choices}")
        return item

    def issue(self, item: str) -> Issue:
        return self.issues[self.items.index(item)]

    @cached_property
    def orders(self) -> tuple[Order, ...]:
        return tuple(itertools.permutations(self.items))

    @property
    def unrevealed(self) -> Ranking:
        return (None,) * len(self.items)

    @cached_property
    def rankings(self) -> tuple[Ranking, ...]:
        """All that a talk can reveal: nothing, the top item, the last, both, or the whole order."""
        rest = self.unrevealed[1:]
        tops = [(item, *rest) for item in self.items]
        lasts = [(*rest, item) for item in self.items]
        ends = [(top, *rest[1:], last) for top, last in itertools.permutations(self.items, 2)]
        # With one place left open, the order is known.
        partial = [ranking for ranking in (*tops, *lasts, *ends) if ranking.count(None) > 1]
        return (self.unrevealed, *partial, *self.orders)

    def script(self, turns: Iterable[Spoken]) -> tuple[str, ...]:
        """What the model reads. Line 0 is the heading, and line i + 1 is turn i."""
        said = (f"{self.line_start(turn.speaker)} {turn.text}\n" for turn in turns)
        return (f"{self.heading}\n", *said)

    def line_start(self, speaker: int) -> str:
        return f"{self.script_names[speaker]}:"


def as_name(typed: str) -> str:
    """In lower case, with single spaces, straight apostrophes and composed accents."""
    plain = unicodedata.normalize("NFC", typed.lower())
    return " ".join(plain.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())


@dataclass(frozen=True)
class Mention(Generic[T]):
    """`end` is the offset in the turn's text at which the name ends."""

    turn: int
    end: int
    what: T


def items_in(text: str, scenario: Scenario, turn: int = 0) -> list[Mention[str]]:
    """Every item that it names: in the singular, in the plural or by an alias."""
    return [
        Mention(turn, found.end(), item)
        for found in item_pattern(scenario).finditer(text)
        for i, item in enumerate(scenario.items)
        if found[f"item{i}"]
    ]


def item_pattern(scenario: Scenario) -> re.Pattern[str]:
    """The group that matches is called `item` and the item's index. Longer names come first."""
    names = ("|".join(filter(None, [f"{one.item}s?", one.aliases])) for one in scenario.issues)
    ranked = sorted(enumerate(names), key=lambda one: -len(scenario.items[one[0]]))
    groups = "|".join(f"(?P<item{i}>{name})" for i, name in ranked)
    return re.compile(rf"\b(?:{groups})\b", re.IGNORECASE)


def items_cued(text: str, scenario: Scenario) -> list[str]:
    """Those whose need it hints at, whether or not it names them."""
    cued = (issue for issue in scenario.issues if issue.cues)
    return [one.item for one in cued if re.search(rf"\b(?:{one.cues})\b", text, re.IGNORECASE)]


def quantity_before(text: str, item: str, scenario: Scenario) -> int | None:
    """How many units are meant of the item whose name ends `text`, if it says."""
    units = scenario.issue(item).units
    counts = {word: n for n, words in enumerate(_COUNTS[: units + 1]) for word in words.split()}
    counts |= {str(n): n for n in range(units + 1)} | {"all": units}
    between = [_FILLERS, f"{re.escape(scenario.unit)}s?", scenario.unit_aliases, *item.split()[:-1]]
    fillers = "|".join(filter(None, between))
    found = re.search(rf"\b({'|'.join(counts)})(?: (?:{fillers})){{0,4}} \w+$", text.lower())
    return counts[found[1]] if found else None


def numbers_in(text: str, turn: int = 0) -> list[Mention[float]]:
    """Every number from 1 up. It is for a probe to tell a price from a year or a size."""
    found = (
        Mention(turn, m.end(), float(m[1].replace(",", "") + (m[2] or "")) * (1000 if m[3] else 1))
        for m in _NUMBER.finditer(text)
    )
    return [mention for mention in found if mention.what >= 1]
