"""Playing one game against a partner, and checking the agent's words as the partner heard them.

Each partner has the priorities and reasons of a CaSiNo participant. How it understands the agent
shares nothing with the agent's own hearing.
"""

import itertools
import random
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pandas as pd

from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Insight, Talk
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.review import is_optimal, worked_out_at
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.desires import in_words
from tomviz.negotiation.scenarios.game import Game, Share
from tomviz.negotiation.scenarios.scenario import Order, Scenario

REASON = "<reason>"
"""Stands in a stored turn for a participant's own sentence, which stays in the dataset."""

_MOST_EXCHANGES = 8
_AMOUNT = r"(\d|\b(one|two|three|all (of )?the)\b)"
_WORDED = {1: "one", 2: "two", 3: "three"}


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
        if re.search(rf"{_AMOUNT}( \w+){{0,2}} ({items})", own, re.IGNORECASE)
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


@dataclass(frozen=True)
class Manner:
    """It gives its reason if it `is_open`. It tries each of `demands` in turn, and leaves."""

    is_open: bool
    demands: tuple[int, ...]


MANNERS = {
    "open": Manner(True, (22, 20, 19, 18)),
    "guarded": Manner(False, (22, 20, 19, 18)),
    "stubborn": Manner(True, (24, 22, 21, 20)),
}
ITSELF = "itself"
PARTNERS = (*MANNERS, ITSELF)


@dataclass(frozen=True)
class Participant:
    """`name` is a dialogue's id and the speaker's number in it."""

    name: str
    order: Order
    reason: str


def participants_of(dialogues: Sequence[Dialogue]) -> list[Participant]:
    """Each with the reason that they wrote for their top priority, where it is of a turn's size."""
    return [
        Participant(f"{dialogue.id}/{side}", order, reasons[0])
        for dialogue in dialogues
        for side, (order, reasons) in enumerate(
            zip(dialogue.priorities or (), dialogue.reasons, strict=False)
        )
        if 20 <= len(reasons[0]) <= 200
    ]


@dataclass
class Partner:
    """`meant` is what it would take under the last split that it offered or accepted."""

    game: Game
    person: Participant
    manner: Manner
    draws: random.Random
    meant: Share | None = None
    has_left: bool = False
    _rounds: int = field(default=0, init=False)

    def opening(self) -> str:
        reason = self.person.reason if self.manner.is_open else self._pick("asks")
        return f"{self._pick('greetings')} {reason}"

    def answer(self, reply: str) -> str:
        heard, demands = understand(reply, self.game.scenario), self.manner.demands
        if heard.checks and self.meant and heard.listener_gets == self.meant:
            return self._pick("confirmations")
        if heard.checks and self.meant:
            return f"{self._pick('corrections')} {self._offer(self.meant)}"
        demand = demands[min(self._rounds, len(demands) - 1)]
        if heard.valid and heard.listener_gets and self._points(heard.listener_gets) >= demand:
            self.meant = heard.listener_gets
            return self._pick("acceptances")
        if self._rounds == len(demands):
            self.has_left = True
            return self._pick("farewells")
        self._rounds += 1
        enough = [one for one in self.game.shares() if 0 <= self._points(one) - demand <= 1]
        self.meant = self.draws.choice([one for one in enough if sum(one.counts) <= 6])
        lead = "refusals" if heard.valid else None if self.manner.is_open else "evasions"
        return " ".join(filter(None, [lead and self._pick(lead), self._offer(self.meant)]))

    def _points(self, share: Share) -> int:
        return self.game.points(share, self.person.order)

    def _offer(self, takes: Share) -> str:
        mine, yours = self._spelled(takes), self._spelled(self.game.rest(takes))
        return self._pick("offers").format(mine=mine, yours=yours)

    def _spelled(self, share: Share) -> str:
        parts = []
        for issue, count in zip(self.game.scenario.issues, share.counts, strict=True):
            ways = [str(count), _WORDED.get(count, ""), *["all the"] * (count == issue.units)]
            parts += [f"{self.draws.choice(ways)} {issue.item}"] if count else []
        self.draws.shuffle(parts)
        return " and ".join(parts)

    def _pick(self, kind: str) -> str:
        return self.draws.choice(_words()[kind])


@cache
def _words() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("partner_words.toml").read_text("utf-8"))


class _Mirror:
    """The agent on the other side of the table, with its reading on."""

    def __init__(self, opponent: Opponent, chat: Negotiation) -> None:
        deal, swapped = chat.game.deal_priorities, chat.game.deal_priorities(chat.seed)[::-1]
        self._opponent = opponent
        self._chat = Negotiation(
            next(seed for seed in itertools.count(chat.seed) if deal(seed) == swapped)
        )
        self.meant: Share | None = None
        self.has_left = False

    def opening(self) -> str:
        return self.answer("Hi! What do you need most?")

    def answer(self, reply: str) -> str:
        """Where it would ask whether there is a deal, it says that there is: one side has to."""
        if not self._chat.ending:
            self._chat = self._opponent.answer(self._chat, reply, Controls())
        said = self._chat.turns[-1].text
        if gets := understand(said, self._chat.scenario).listener_gets:
            self.meant = self._chat.game.rest(gets)
        return "Deal!" if self._chat.acts[-1].is_closing else said


def play(
    opponent: Opponent, people: Sequence[Participant], number: int, insight: Insight
) -> pd.DataFrame:
    """A row for each exchange, with the game's outcome. Its `number` settles all but `insight`."""
    chat, draws, kind = Negotiation(number), random.Random(number), PARTNERS[number % len(PARTNERS)]
    person = draws.choice([one for one in people if one.order == chat.user_order])
    partner = (
        _Mirror(opponent, chat)
        if kind == ITSELF
        else Partner(chat.game, person, MANNERS[kind], draws)
    )
    controls, said, rows = Controls(insight=insight), partner.opening(), []
    while True:
        chat = opponent.answer(chat, said, controls)
        rows.append(_checked(chat, chat.talks[-1], person))
        if chat.ending or partner.has_left or len(rows) == _MOST_EXCHANGES:
            break
        said = partner.answer(chat.talks[-1].reply)
    takes = chat.ending and chat.ending.user_takes
    last = understand(chat.talks[-1].reply, chat.scenario)
    theirs, own = chat.points
    outcome = {
        "game": number,
        "insight": str(insight),
        "partner": kind,
        "participant": person.name if any(REASON in str(row["said"]) for row in rows) else "",
        "agent_order": in_words(chat.agent_order(controls)),
        "partner_order": in_words(chat.user_order),
        "deal": bool(takes),
        "deal_was_said": bool(
            takes and last.closes and takes == last.listener_gets == partner.meant
        ),
        "own_points": own,
        "partner_points": theirs,
        "optimal": is_optimal(chat),
        "worked_out_at": worked_out_at(chat) or 0,
    }
    return pd.DataFrame([outcome | row for row in rows])


def _checked(chat: Negotiation, talk: Talk, person: Participant) -> dict[str, object]:
    heard = understand(talk.reply, chat.scenario)
    return {
        "exchange": len(chat.exchanges),
        "said": talk.said.replace(person.reason, REASON),
        "reply": talk.reply,
        "own_words": talk.replies[talk.chosen].own,
        "offers": heard.listener_gets is not None and not heard.checks,
        "valid": heard.valid and heard.listener_gets == chat.on_the_table,
    }
