"""Playing one game to its end, and checking the agent's words as a partner heard them."""

import random
from collections.abc import Sequence
from itertools import count

import pandas as pd

from tomviz.negotiation.agent.belief import Insight
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Talk
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.review import is_optimal, worked_out_at
from tomviz.negotiation.probes.rankings import in_words
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.tournament.listener import understand
from tomviz.negotiation.tournament.partners import ITSELF, MANNERS, PARTNERS, Participant, Partner

REASON = "<reason>"
"""Stands in a stored turn for a participant's own sentence, which stays in the dataset."""

_MOST_EXCHANGES = 8


class _Mirror:
    """The agent on the other side of the table, with its reading on."""

    def __init__(self, opponent: Opponent, chat: Negotiation) -> None:
        deal, swapped = chat.game.deal_priorities, chat.game.deal_priorities(chat.seed)[::-1]
        self._opponent = opponent
        self._chat = Negotiation(next(seed for seed in count(chat.seed) if deal(seed) == swapped))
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
