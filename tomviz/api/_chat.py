"""A conversation with the agent."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tomviz.api._arguments import checked_seed, one_of, typed
from tomviz.api._concept import Steer, strengths_of
from tomviz.data.files import existing_file, read_bytes
from tomviz.engine.client import Client
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.agent import chat_files, review
from tomviz.negotiation.agent.chat import Negotiation, checked_turn, playable
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.hearing.turns import hear
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.parts.run import train_adapter
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import DEFAULT_METHOD, DEFAULT_STRENGTH, METHODS, SteeringSettings
from tomviz.storage import write_atomically
from tomviz.store.catalogue import all_results

_OVER = "Our game is over. As I said: {}"


@typed
class Chat:
    """A conversation with the agent, from `Model.chat`."""

    def __init__(self, opponent: Opponent, chat: Negotiation) -> None:
        self._opponent = opponent
        self._chat = chat

    def say(
        self,
        text: str,
        *,
        desire: str | None = None,
        belief: str | None = None,
        intents: str | Iterable[str] = (),
        strength: float = DEFAULT_STRENGTH,
        method: str = DEFAULT_METHOD,
        own: str | None = None,
        steer: Steer | None = None,
    ) -> dict[str, str]:
        """The "plain" and "steered" replies, and under "random" that of the method's control.

        With no desire, belief or intents, autopilot chooses them. The game goes on from the steered
        reply. Once the talk has ended it, further turns change nothing, and are told so.
        """
        names = [intents] if isinstance(intents, str) else intents
        wanted = [one_of(Intent, name) for name in names]
        settings = SteeringSettings.typed(self._chat.scenario, desire, belief, wanted, strength)
        strengths = strengths_of(self._opponent.client, steer)
        concepts = {one.id: level for one, level in strengths.items()}
        autopilot, steerer = not (settings.levels or own), METHODS.find(method).name
        controls = Controls(settings, autopilot, Role.CONTROL, steerer, concepts=concepts)
        controls = self._opponent.with_own(controls, own)
        if self._chat.ending and self._chat.last_talk:
            checked_turn(text)
            return dict.fromkeys(map(str, controls.roles), _OVER.format(self._chat.talks[-1].reply))
        opponent = replace(self._opponent, concepts=tuple(strengths))
        self._chat = opponent.answer(self._chat, text, controls)
        return {str(role): said.text for role, said in self._chat.talks[-1].replies.items()}

    @property
    def briefing(self) -> str:
        """What is at stake, and what it is secretly worth to you."""
        return review.briefing(self._chat)

    @property
    def offer(self) -> dict[str, int] | None:
        """What you would get of each item under the agent's standing offer, or the "price"."""
        return _by_item(self._chat.on_the_table, self._chat.scenario)

    @property
    def outcome(self) -> dict[str, Any] | None:
        """Once it is over, the "deal" in the form of `offer`, and each side's "points"."""
        if not (ending := self._chat.ending):
            return None
        points = dict(zip(("user", "agent"), self._chat.points, strict=True))
        return {"deal": _by_item(ending.user_takes, self._chat.scenario), "points": points}

    def save(self, path: str | Path) -> None:
        content = chat_files.export_chat(self._chat, self._opponent.client.ready.model.short_name)
        write_atomically(Path(path).expanduser().absolute(), content)


@typed
def parse_offer(
    text: str, *, scenario: str | Path = DEFAULT_SCENARIO.name
) -> dict[str, int] | None:
    """What the speaker would get of each item that their offer settles, or the "price".

    It is None if the text makes no offer, or one that can't be met.
    """
    played = playable(str(scenario))
    takes = hear(checked_turn(text), played).takes or ()
    named = zip(_names(played), takes, strict=False)
    return {name: count for name, count in named if count is not None} or None


def _names(scenario: Scenario) -> tuple[str, ...]:
    return scenario.items or ("price",)


def _by_item(share: Share | None, scenario: Scenario) -> dict[str, int] | None:
    return dict(zip(_names(scenario), share.counts, strict=True)) if share else None


def open_chat(
    worker: Worker, saved: str | Path | None, seed: int, agent: str | None, scenario: str
) -> Chat:
    chat = Negotiation(checked_seed(seed), scenario=playable(scenario))
    if saved:
        chat = chat_files.import_chat(read_bytes(existing_file(saved)))
    train = partial(train_adapter, worker, partial(print, file=sys.stderr), chat.scenario)
    opponent = Opponent.of(Client(worker), all_results(), chat.scenario, agent, train)
    if lacks := opponent.lacks(chat.scenario):
        warnings.warn(lacks, stacklevel=4)
    return Chat(opponent, replace(chat, controls=None))
