"""How a partner understands the agent. It shares nothing with the agent's own hearing."""

import re
from dataclasses import dataclass

from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Scenario

_AMOUNT = re.compile(r"\d|\b(one|two|three|all (of )?the)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Understood:
    """`listener_gets` is what a reply gives its listener, if it names any amount.

    It is `valid` if that is all in one sentence, and adds up to exactly what there is.
    """

    listener_gets: Share | None
    valid: bool
    closes: bool
    checks: bool


def understand(reply: str, scenario: Scenario) -> Understood:
    items = "|".join(scenario.items)
    sentences = [
        own
        for own in re.split(r"(?<=[.!?]) ", reply)
        if _AMOUNT.search(own) and re.search(items, own, re.IGNORECASE)
    ]
    held = {person: dict.fromkeys(scenario.items, 0) for person in ("I", "you")}
    person = "I"
    for named, count, item in re.findall(rf"\b(I|you)\b|(\d+) ({items})", " ".join(sentences)):
        person = named or person
        if item:
            held[person][item] += int(count)
    adds_up = all(
        held["I"][one.item] + held["you"][one.item] == one.units for one in scenario.issues
    )
    gets = Share(tuple(held["you"].values())) if sentences else None
    return Understood(
        gets, adds_up and len(sentences) == 1, "a deal:" in reply, "you mean" in reply
    )
