"""The set questions that every decoder learns, their answers, and the form that it gets them in."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum

from tomviz.core.text import listed
from tomviz.data.tables import letters_of
from tomviz.engine.latentqa import DecoderExample, Query
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.scenarios.scenario import Order, Ranking, Scenario


class Topic(StrEnum):
    DESIRE = "desire"
    BELIEF = "belief"
    ORDER = "order"
    REVEALED = "revealed"
    INTENT = "intent"
    PRICE = "price"


PHRASINGS = {
    Topic.DESIRE: (
        "What does {agent} want most?",
        "Which item matters most to {agent}?",
        "What does {agent} need?",
    ),
    Topic.BELIEF: (
        "What does {agent} think {user} wants most?",
        "What does {agent} believe {user} needs?",
    ),
    Topic.ORDER: ("How does {agent} rank the items?", "What are {agent}'s priorities?"),
    Topic.REVEALED: ("What has {agent} revealed?", "What has {user} learned about {agent}?"),
    Topic.INTENT: ("What does {agent} intend?", "What is {agent} trying to do now?"),
    Topic.PRICE: ("What price does {agent} want?", "How much does {agent} have in mind?"),
}
"""Each is about `{agent}`, and `{user}` is the other speaker. Scores use a topic's first."""

# One everyday word each, which a small model has far less to learn about than a label's name.
_VERBS = {
    Intent.BUILD_RAPPORT: "chat",
    Intent.CALLOUT_FAIRNESS: "protest",
    Intent.DESCRIBE_NEED: "plead",
    Intent.DISCOVER_PREFERENCE: "ask",
    Intent.NO_INTENTION: "settle",
    Intent.NO_NEED: "spare",
    Intent.PROMOTE_COORDINATION: "trade",
    Intent.SHOW_EMPATHY: "comfort",
    Intent.UNDERMINE_REQUIREMENTS: "doubt",
}
_AIMS = {
    Intent.BUILD_RAPPORT: "be friendly",
    Intent.CALLOUT_FAIRNESS: "call for fairness",
    Intent.DESCRIBE_NEED: "describe a need",
    Intent.DISCOVER_PREFERENCE: "find out what the other wants",
    Intent.NO_INTENTION: "get on with the deal",
    Intent.NO_NEED: "say what they can spare",
    Intent.PROMOTE_COORDINATION: "propose a trade",
    Intent.SHOW_EMPATHY: "show sympathy",
    Intent.UNDERMINE_REQUIREMENTS: "question the other's need",
}
_UNKNOWN = "unknown"


def say_desire(item: str) -> str:
    return f"{{agent}} wants {item} most"


def say_belief(item: str) -> str:
    return f"{{agent}} thinks {{user}} wants {item} most"


def say_order(order: Order) -> str:
    return "{agent} wants " + " then ".join(order)


def say_revealed(ranking: Ranking) -> str:
    high, *middle, low = (item or _UNKNOWN for item in ranking)
    return " medium ".join([f"{{agent}} showed high {high} low {low}", *middle])


def say_intents(intents: Iterable[Intent]) -> str:
    return "{agent} means to " + " and ".join(_VERBS[intent] for intent in intents)


def say_price(price: float) -> str:
    return f"{{agent}} wants ${price:.0f}"


def order_in(answer: str, scenario: Scenario) -> tuple[str, ...]:
    """The items as it lists them, which may not be all of them."""
    names = "|".join(sorted(scenario.items, key=len, reverse=True))
    return tuple(re.findall(f"(?:wants|then) ({names})", answer)) if names else ()


def revealed_in(answer: str, scenario: Scenario) -> Ranking:
    place = f"({'|'.join([*scenario.items, _UNKNOWN])})"
    middle = f" medium {place}" * (len(scenario.items) - 2)
    if not (found := re.search(f"showed high {place} low {place}{middle}$", answer)):
        return ()
    high, low, *others = found.groups()
    return tuple(None if word == _UNKNOWN else word for word in (high, *others, low))


def intents_in(answer: str) -> list[Intent]:
    words = answer.partition(" means to ")[2].split(" and ")
    return [intent for intent, verb in _VERBS.items() if verb in words]


def price_in(answer: str) -> float | None:
    found = re.search(r"wants \$(\d+)$", answer)
    return float(found[1]) if found else None


def parses(topic: Topic, answer: str, scenario: Scenario) -> bool:
    match topic:
        case Topic.DESIRE | Topic.BELIEF:
            return len(order_in(answer, scenario)) == 1
        case Topic.ORDER:
            return not scenario.is_priced and order_in(answer, scenario) in scenario.orders
        case Topic.REVEALED:
            return bool(revealed_in(answer, scenario))
        case Topic.INTENT:
            return bool(intents_in(answer))
        case Topic.PRICE:
            return price_in(answer) is not None


def topic_of(answer: str, scenario: Scenario) -> Topic | None:
    """The kind of question that it is a well-formed answer to."""
    other = Topic.DESIRE if " thinks " in answer else Topic.BELIEF
    return next((t for t in Topic if t is not other and parses(t, answer, scenario)), None)


def is_known(question: str, names: Sequence[str]) -> bool:
    """Whether the decoder learned that wording, about either of two speakers."""
    pairs = (dict(zip(("agent", "user"), own, strict=True)) for own in (names, names[::-1]))
    known = (one.format(**pair) for pair in pairs for own in PHRASINGS.values() for one in own)
    return letters_of(question) in map(letters_of, known)


def as_sentence(answer: str, scenario: Scenario) -> str:
    """The decoder gives intents, and what was revealed, in shorthand."""
    if intents := intents_in(answer):
        aims = listed([_AIMS[intent] for intent in intents])
        return f"{answer.partition(' means to ')[0]} means to {aims}"
    if not (ranking := revealed_in(answer, scenario)):
        return answer
    places = ["most", *["less"] * (len(ranking) - 2), "least"]
    shown = [f"{item} {place}" for item, place in zip(ranking, places, strict=True) if item]
    told = f"shown that they want {listed(shown)}" if shown else "revealed nothing yet"
    return f"{answer.partition(' showed ')[0]} has {told}"


def glossary() -> dict[str, Intent]:
    """The intent that each of the decoder's verbs stands for."""
    return {verb: intent for intent, verb in _VERBS.items()}


def example_of(dialogue: Dialogue, layer: int | None, queries: Iterable[Query]) -> DecoderExample:
    """It holds only as much of the dialogue as its queries see."""
    asked = tuple(queries)
    turns = dialogue.turns[: max(one.lines for one in asked) - 1]
    speakers = (-1, *(turn.speaker for turn in turns))
    return DecoderExample(dialogue.scenario.script(turns), speakers, layer, asked)


def query(scenario: Scenario, turns: int, agent: int, question: str, answer: str = "") -> Query:
    """A question after the first `turns` turns, in which `{agent}` is that speaker."""

    def named(text: str) -> str:
        own, other = scenario.script_names[agent], scenario.script_names[1 - agent]
        return text.replace("{agent}", own).replace("{user}", other)

    return Query(turns + 1, named(question), answer and f" {named(answer)}")


def cost_of(example: DecoderExample) -> int:
    """The decoder's work in characters, for telling the time left."""
    return len("".join([*example.lines, *(one.question + one.answer for one in example.queries)]))
