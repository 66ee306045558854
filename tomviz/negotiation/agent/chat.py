"""A game against the agent, as a value: every move returns a new one, so none can break it."""

from dataclasses import dataclass, replace

import numpy as np

from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.exchanges import Act, Bid, Controls, Ending, Kind, Reading, Role, Talk
from tomviz.negotiation.agent.hearing import Standing
from tomviz.negotiation.agent.script import Scene, sentences_of
from tomviz.negotiation.agent.strategy import Position, chances_of_orders, decide, pinned_to
from tomviz.negotiation.dialogues.dialogue import Turn
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import StoredScenario, find_scenario
from tomviz.negotiation.scenarios.game import Game, Haggle, Share, Stakes, game_of, with_top
from tomviz.negotiation.scenarios.scenario import Order, Scenario, items_in

MAX_TURN_CHARACTERS = 400
MAX_EXCHANGES = 1_000
TALK_TURNS = 3  # of a short game
USER, AGENT = 0, 1
_OFFERING = (Kind.OFFER, Kind.ACCEPT)


@dataclass(frozen=True)
class Negotiation:
    """Its fields' names are a saved chat's keys. Only a saved one has `controls`, as they stood.

    In a short game the user has so many `talk_turns`, and then one offer to take or leave.
    """

    seed: int
    exchanges: tuple[Talk | Bid, ...] = ()
    ending: Ending | None = None
    scenario: StoredScenario = DEFAULT_SCENARIO
    controls: Controls | None = None
    talk_turns: int | None = None

    @property
    def game(self) -> Game:
        return game_of(self.scenario)

    @property
    def stakes(self) -> Stakes:
        """Of a haggle."""
        return Haggle(self.scenario).deal_stakes(self.seed)

    @property
    def points(self) -> tuple[int, int]:
        """The user's and the agent's. Without a deal, they are those for walking away."""
        if not (self.ending and (takes := self.ending.user_takes)):
            return self.scenario.payoffs.walk_away, self.scenario.payoffs.walk_away
        if self.scenario.is_priced:
            return self.points_for(takes), takes.counts[0] - self.stakes.floor
        its = self.game.points(self.game.rest(takes), self.ending.agent_order)
        return self.points_for(takes), its

    def points_for(self, takes: Share) -> int:
        """The user's, if they took that."""
        if self.scenario.is_priced:
            return self.stakes.ceiling - takes.counts[0]
        return self.game.points(takes, self.user_order)

    @property
    def user_order(self) -> Order:
        return self.game.deal_priorities(self.seed)[USER]

    def agent_order(self, controls: Controls) -> Order:
        """The desire last chosen goes to the top, until an offer in the form settles the order."""
        settled = (bid.agent_order for bid in self.exchanges if isinstance(bid, Bid))
        desires = (own.dials.desire for own in (controls, *(t.controls for t in self.talks[::-1])))
        dealt = self.game.deal_priorities(self.seed)[AGENT]
        return next(settled, with_top(dealt, next(filter(None, desires), None)))

    @property
    def turns(self) -> tuple[Turn, ...]:
        pairs = ((Turn(USER, one.said), Turn(AGENT, one.reply)) for one in self.exchanges)
        return tuple(turn for pair in pairs for turn in pair)

    def talk_after(self, dropped: int) -> tuple[Turn, ...]:
        """The turns after the first `dropped`, as the probes read them."""
        turns = []
        for talk in replace(self, exchanges=self.exchanges[dropped // 2 :]).talks:
            turns += [Turn(USER, talk.said), Turn(AGENT, without_terms(talk.reply, self.scenario))]
        return tuple(turn for turn in turns if turn.text)

    @property
    def talks(self) -> tuple[Talk, ...]:
        return tuple(exchange for exchange in self.exchanges if isinstance(exchange, Talk))

    @property
    def reading(self) -> Reading | None:
        """The agent's latest reading of the user."""
        return self.talks[-1].reading if self.talks else None

    @property
    def last_talk(self) -> Talk | None:
        """The last exchange, if it is one that can be retried."""
        last = self.exchanges[-1] if self.exchanges else None
        is_open = not self.ending or (self._ends_itself and self.ending.guess is None)
        return last if isinstance(last, Talk) and is_open else None

    @property
    def _last_act(self) -> Act | None:
        return self.exchanges[-1].act if self.exchanges else None

    @property
    def _ends_itself(self) -> bool:
        return bool(self._last_act and self._last_act.kind in (Kind.ACCEPT, Kind.LEAVE))

    @property
    def awaits_a_yes(self) -> bool:
        """Whether the agent has just asked if it heard rightly, or if there is a deal."""
        last = self._last_act
        return bool(last and (last.is_closing or last.kind is Kind.CONFIRM))

    @property
    def acts(self) -> tuple[Act, ...]:
        """The agent's."""
        return tuple(filter(None, (exchange.act for exchange in self.exchanges)))

    @property
    def offers(self) -> tuple[Act, ...]:
        """The agent's acts that put a split on the table."""
        return tuple(act for act in self.acts if act.kind in _OFFERING)

    @property
    def on_the_table(self) -> Share | None:
        """The agent's latest offer, or the deal, as what the user takes."""
        return self._standing_offers()[-1]

    def _standing_offers(self) -> list[Share | None]:
        """What was on the table before each exchange, and after the last."""
        game = self.game
        standing: list[Share | None] = [None]
        for act in (one.act for one in self.exchanges):
            if act and act.kind in _OFFERING:
                standing.append(act.share and game.rest(act.share))
            else:
                standing.append(standing[-1])
        return standing

    def up_to(self, exchanges: int) -> "Negotiation":
        return replace(self, exchanges=self.exchanges[:exchanges], ending=None)

    def scene(self, said: str) -> Scene:
        """What the model sees of a new turn of the user's."""
        listing = self.stakes.listing if self.scenario.is_priced else None
        return Scene(
            self.scenario, listing, self.exchanges[-1].reply if self.exchanges else "", said
        )

    @property
    def standing(self) -> Standing:
        heard = (one.heard for one in self.exchanges[::-1])
        bids = (act.takes[0] for act in heard if act and act.sure and act.takes)
        table = self.on_the_table
        return Standing(self._last_act, table.counts if table else None, next(bids, None))

    @property
    def turns_left(self) -> int | None:
        """In a short game, those that the user still has before the agent's offer."""
        if self.talk_turns is None:
            return None
        return 0 if self.offers else max(self.talk_turns - len(self.exchanges), 0)

    @property
    def is_locked(self) -> bool:
        """Whether an offer in the form has settled the agent's priorities."""
        return any(isinstance(one, Bid) for one in self.exchanges)

    def _moves(self, heard: Act | None) -> list[Act | None]:
        """The user's, and then the new one. A no to "Do you mean...?" refuses no offer."""
        acts = [*(one.heard for one in self.exchanges), heard]
        before = [None, *(one.act for one in self.exchanges)]
        return [
            replace(act, kind=Kind.TELL)
            if act and last and (last.kind, act.kind) == (Kind.CONFIRM, Kind.REFUSE)
            else act
            for last, act in zip(before, acts, strict=True)
        ]

    def belief(
        self, controls: Controls, reading: Reading | None = None, heard: Act | None = None
    ) -> np.ndarray:
        """The chance of each order being the user's, after any new turn that is given."""
        desire = now.desire if (now := reading or self.reading) else None
        answers = zip(self._moves(heard), self._standing_offers(), strict=True)
        moves = [(act, standing) for act, standing in answers if act]
        probed = desire.orders if desire else None
        return chances_of_orders(self.scenario, moves, probed, controls.insight, self.user_order)

    def position(self, controls: Controls, reading: Reading | None, heard: Act) -> Position:
        """Where the game stands once a new turn has been heard."""
        chances = np.ones(1)
        if not self.scenario.is_priced:
            read = self.belief(controls, reading, heard)
            chances = pinned_to(controls.dials.belief, self.scenario, read)
        acts = self._moves(heard)
        answers, offers = [one.act for one in self.exchanges], self.offers
        first = next((at for at, act in enumerate(answers) if act in offers), len(acts))
        refusals = (
            act and act.sure and act.kind in (Kind.OFFER, Kind.REFUSE) for act in acts[first + 1 :]
        )
        return Position(
            self.scenario,
            self.seed,
            self.agent_order(controls),
            chances,
            reading.price if reading else None,
            tuple(self.game.rest(act.share) for act in offers if act.share),
            tuple(act.share for act in acts[:-1] if act and act.sure and act.share),
            sum(map(bool, refusals)),
        )

    def then(self, exchange: Talk | Bid, controls: Controls) -> "Negotiation":
        """An exchange in which the agent closes the deal, or the user leaves, ends the game."""
        chat = replace(self, exchanges=(*self.exchanges, exchange))
        if not (chat._ends_itself and exchange.act):
            return chat
        return chat.ended(chat.on_the_table if exchange.act.kind is Kind.ACCEPT else None, controls)

    def undone(self) -> "Negotiation":
        """Without its last exchange, or if a button ended it, without just that ending."""
        keeps_all = self.ending and not self._ends_itself
        return replace(self, exchanges=self.exchanges[: None if keeps_all else -1], ending=None)

    def going_on_from(self, role: Role) -> "Negotiation":
        talk = self.last_talk
        if not (talk and role in talk.replies and talk.replies[role].text):
            raise TomvizError(f"There is no {role} reply to go on from.")
        return self.undone().then(replace(talk, chosen=role), talk.controls)

    def after_offer(self, asked: Share, controls: Controls) -> "Negotiation":
        """The agent accepts a formal offer, which ends the game, or counters it."""
        self.require_open()
        position = self.position(
            controls, self.reading, Act(Kind.OFFER, self.game.checked(asked).counts)
        )
        if self.talk_turns and asked != self.on_the_table:
            raise TomvizError("In a short game only the agent makes an offer. Take it or leave it.")
        granted = asked if self.talk_turns else decide(position, asked.counts).options[0]
        return self.then(Bid(asked, granted, position.order, self.scenario), controls)

    @property
    def is_full(self) -> bool:
        """Whether one more exchange would make it too long to be saved and opened again."""
        return len(self.exchanges) >= MAX_EXCHANGES

    def require_open(self) -> None:
        if self.ending:
            raise TomvizError("This game is over. Start a new one.")
        if self.is_full:
            raise TomvizError(
                f"This game has reached the limit of {MAX_EXCHANGES:,} exchanges. Start a new one."
            )

    def ended(self, user_takes: Share | None, controls: Controls) -> "Negotiation":
        return replace(self, ending=Ending(user_takes, self.agent_order(controls)))

    def guessing(self, order: Order) -> "Negotiation":
        """With the user's guess at the agent's priorities, once the game is over."""
        return replace(self, ending=self.ending and replace(self.ending, guess=order))


def without_terms(reply: str, scenario: Scenario) -> str:
    """Its items and prices would mislead the probes, and the agent would read its guess back."""
    sentences = sentences_of(reply)
    return " ".join(own for own in sentences if not ("$" in own or items_in(own, scenario)))


def dealt(seed: int, scenario: Scenario, short: bool) -> Negotiation:
    if short and scenario.is_priced:
        raise TomvizError("A short game shares out items. Choose a scenario that has some.")
    return Negotiation(seed, scenario=scenario, talk_turns=TALK_TURNS if short else None)


def playable(name: str) -> Scenario:
    if not (scenario := find_scenario(name)).is_playable:
        raise TomvizError(f"The agent can't play the {scenario} scenario, which has no listings.")
    return scenario


def checked_turn(text: str) -> str:
    """One line of text, since a line break would let it pass for another speaker's turn."""
    if len(text) > MAX_TURN_CHARACTERS:
        raise TomvizError(
            f"That turn has {len(text):,} characters, and the limit is {MAX_TURN_CHARACTERS}. "
            "Shorten it and send it again."
        )
    if not (tidied := tidy(text)):
        raise TomvizError("That turn is empty. Say something first.")
    return tidied
