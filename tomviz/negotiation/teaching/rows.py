"""Reading the model-written turns in `words`, and fitting them to a scenario.

A row is `when | turn | label | reaction | manner: reaction | ...`. `when` says what the agent had
just done, or after `>` what it had said. A turn for any scenario has blanks: {a} to {c} are items,
{x} to {z} amounts of them, and {X} to {Z} what those leave. {p}, {q} and {d} are a bid, a higher
price and a difference.
"""

import random
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tomviz.negotiation.dialogues.corpus import campsite
from tomviz.negotiation.dialogues.dialogue import Intent, Split
from tomviz.negotiation.scenarios.scenario import Listing, Scenario

_WORDS = Path(__file__).with_name("words")
_MANNERS = {
    "kind": Intent.SHOW_EMPATHY,
    "curious": Intent.DISCOVER_PREFERENCE,
    "trader": Intent.PROMOTE_COORDINATION,
    "doubt": Intent.UNDERMINE_REQUIREMENTS,
    "friendly": Intent.BUILD_RAPPORT,
    "fair": Intent.CALLOUT_FAIRNESS,
}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_BLANK = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Row:
    """`source` is the published dialogue that it is from, if any."""

    when: str
    said: str
    label: str
    reaction: str = ""
    manners: Mapping[Intent, str] = field(default_factory=dict)
    source: str = ""

    @property
    def items_needed(self) -> int:
        blanks = _BLANK.findall(self.when + self.said)
        return max(("abc".index(own) + 1 for own in blanks if own in "abc"), default=0)


@dataclass(frozen=True, eq=False)
class Setting:
    """Items, each with other `names` and the agent's `reasons`, or else something for sale."""

    sentence: str
    names: Mapping[str, list[str]]
    reasons: Mapping[str, list[str]]
    rows: list[Row]
    listing: Listing | None = None


@dataclass(frozen=True)
class Material:
    """Settings with their own rows, the first being the campsite, and rows that suit any."""

    sharing: list[Setting]
    selling: list[Setting]
    about_items: list[Row]
    about_prices: list[Row]
    about_either: list[Row]

    @property
    def rows(self) -> list[Row]:
        own = (row for setting in (*self.sharing, *self.selling) for row in setting.rows)
        return [*own, *self.about_items, *self.about_prices, *self.about_either]


def read_material() -> Material:
    def text(name: str) -> str:
        return (_WORDS / name).read_text("utf-8")

    sharing = [
        Setting(
            own["setting"],
            {item: words.get("names", []) for item, words in own["items"].items()},
            {item: words["reasons"] for item, words in own["items"].items()},
            _rows_in(own["turns"]),
        )
        for name in ("outdoors.toml", "indoors.toml")
        for own in tomllib.loads(text(name))["scenario"]
    ]
    sharing[0].rows.extend(_published_rows(text("casino.txt")))
    prices = tomllib.loads(text("prices.toml"))
    selling = [
        Setting("", {}, {"": own["reasons"]}, _rows_in(own["turns"]), listing)
        for own in prices["listing"]
        for listing in [Listing(own["title"], own["price"])]
    ]
    return Material(
        sharing,
        selling,
        _rows_in(text("offers.txt") + text("needs.txt")),
        _rows_in(prices["turns"]),
        _rows_in(text("answers.txt") + text("remarks.txt")),
    )


def read_revision() -> tuple[Material, list[str]]:
    """More rows for any setting, and ways to say that the rest of an offer stays as it is."""
    words = tomllib.loads((_WORDS / "revision.toml").read_text("utf-8"))
    rows = (_rows_in(words[name]) for name in ("items", "prices", "either"))
    return Material([], [], *rows), words["unchanged"]


def with_games(material: Material) -> Material:
    """With turns from whole games too, which mostly do two things at once."""
    campsite, items, prices, remarks, answers = (
        _rows_in((_WORDS / "games" / f"{name}.txt").read_text("utf-8"))
        for name in ("campsite", "items", "prices", "remarks", "answers")
    )
    first, *others = material.sharing
    return Material(
        [replace(first, rows=first.rows + campsite), *others],
        material.selling,
        material.about_items + items,
        material.about_prices + prices,
        material.about_either + remarks + answers,
    )


def _rows_in(text: str) -> list[Row]:
    rows = []
    for line in text.splitlines():
        if line.strip() and not line.startswith("#"):
            when, said, label, reaction, *others = [*map(str.strip, line.split("|")), "", ""]
            named = (own.split(": ", 1) for own in others if own)
            manners = {_MANNERS[name]: words for name, words in named}
            rows.append(Row(when, said, label, reaction.strip("-"), manners))
    return rows


def _published_rows(text: str) -> Iterator[Row]:
    """Only their labels are here, each after its dialogue's id and its turn's number."""
    turns = {dialogue.id: dialogue.turns for dialogue in campsite(Split.TRAIN)}
    for source, number, label in re.findall(r"^(\S+) (\d+) \| (.+)", text, re.MULTILINE):
        if source in turns:
            *before, turn = turns[source][: int(number) + 1]
            when = f"> {before[-1].text}" if before else "start"
            yield Row(when, turn.text, label, source=source)


def fitted(row: Row, setting: Setting, scenario: Scenario, draws: random.Random) -> Row:
    """With its blanks filled, and its turn as someone might type it."""
    exact, typed = _blanks(setting, scenario, draws)

    def fill(text: str, blanks: Mapping[str, str] = exact) -> str:
        return _BLANK.sub(lambda found: blanks[found[1]], text)

    def sentence(text: str) -> str:
        return re.sub(r"(^|[.!?] )[a-z]", lambda found: found[0].upper(), fill(text))

    said = fill(row.said, exact | typed)
    if draws.random() < 0.15:
        said = said.lower().rstrip(".")
    if draws.random() < 0.1 and (words := re.findall("[a-z]{4,}", said)):
        said = said.replace(word := draws.choice(words), _misspelt(word, draws), 1)
    manners = {intent: sentence(words) for intent, words in row.manners.items()}
    return replace(
        row,
        when=fill(row.when),
        said=said,
        label=fill(row.label),
        reaction=sentence(row.reaction),
        manners=manners,
    )


def _blanks(
    setting: Setting, scenario: Scenario, draws: random.Random
) -> tuple[dict[str, str], dict[str, str]]:
    """As a label has them, and as a turn may."""
    if sold := setting.listing:
        step = draws.choice([1, 5, 10]) * 10 ** max(len(str(sold.price)) - 3, 0)
        shares = {"p": (0.45, 0.8), "q": (0.85, 1), "d": (0.03, 0.15)}
        sums = {n: round(draws.uniform(*own) * sold.price / step) or 1 for n, own in shares.items()}
        return {"thing": sold.title} | {n: str(own * step) for n, own in sums.items()}, {}
    exact, typed, in_words = {}, {}, draws.random() < 0.4
    issues = draws.sample(scenario.issues, len(scenario.issues))
    for item, amount, issue in zip("abc", "xyz", issues, strict=False):
        count = draws.randint(1, max(issue.units - (draws.random() < 0.8), 1))
        for name, own in ((amount, count), (amount.upper(), issue.units - count)):
            exact[name] = str(own)
            typed[name] = _NUMBERS.split()[own] if in_words and own <= 12 else str(own)
        singular = issue.one or issue.item
        names = [*setting.names[issue.item], singular, _misspelt(issue.item, draws)]
        exact[item] = issue.item
        typed[item] = draws.choice(names) if draws.random() < 0.35 else issue.item
    return exact, typed


def _misspelt(word: str, draws: random.Random) -> str:
    at = draws.randrange(1, max(len(word) - 1, 2))
    start, letter, following, end = (
        word[:at],
        word[at : at + 1],
        word[at + 1 : at + 2],
        word[at + 2 :],
    )
    return start + draws.choice([following, following + letter, 2 * letter + following]) + end
