"""Partners that speak in words, each with the priorities and reasons of a CaSiNo participant."""

import random
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.scenarios.game import Game, Share
from tomviz.negotiation.scenarios.scenario import Order
from tomviz.negotiation.tournament.listener import understand

_WORDED = {1: "one", 2: "two", 3: "three"}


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
