"""A conversation with the agent."""

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tomviz.agent.chat import Controls, Negotiation, playable
from tomviz.agent.opponent import Opponent
from tomviz.agent.speech import Role
from tomviz.api._arguments import one_of
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.data.dialogues import Intent
from tomviz.data.files import existing_file, read_bytes
from tomviz.errors import TomvizError
from tomviz.reports import chats
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.steering.method import DEFAULT_METHOD, METHODS
from tomviz.steering.settings import DEFAULT_STRENGTH, SteeringSettings
from tomviz.storage import write_atomically
from tomviz.training.on_demand import train_adapter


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
        intents: Iterable[str] = (),
        strength: float = DEFAULT_STRENGTH,
        method: str = DEFAULT_METHOD,
    ) -> dict[str, str]:
        """The "plain" and "steered" replies, and under "random" that of the method's control.

        With no desire, belief or intents, autopilot chooses them.
        """
        wanted = [one_of(Intent, name) for name in intents]
        settings = SteeringSettings.typed(self._chat.scenario, desire, belief, wanted, strength)
        controls = Controls(settings, not settings.levels, Role.CONTROL, METHODS.find(method).name)
        self._chat = self._opponent.answer(self._chat, text, controls)
        return {str(role): said.text for role, said in self._chat.talks[-1].replies.items()}

    def save(self, path: str | Path) -> None:
        content = chats.export_chat(self._chat, self._opponent.client.ready.model.short_name)
        write_atomically(Path(path).expanduser().absolute(), content)


def open_chat(
    worker: Worker, saved: str | Path | None, seed: int, agent: str | None, scenario: str
) -> Chat:
    if not 0 <= seed < 2**32:
        raise TomvizError(f"The seed must be from 0 to {2**32 - 1}.")
    chat = Negotiation(seed, scenario=playable(scenario))
    if saved:
        chat = chats.import_chat(read_bytes(existing_file(saved)))
    train = partial(train_adapter, worker, partial(print, file=sys.stderr), chat.scenario)
    return Chat(Opponent.of(Client(worker), all_artifacts()[0], chat.scenario, agent, train), chat)
