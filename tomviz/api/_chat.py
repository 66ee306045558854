"""A conversation with the agent."""

from collections.abc import Iterable
from pathlib import Path

from tomviz.agent import chat as game
from tomviz.agent.opponent import Opponent
from tomviz.agent.speech import ReplyKind
from tomviz.api._arguments import one_of
from tomviz.data.dialogues import Intent, Item
from tomviz.reports import chats
from tomviz.steering.vectors import DEFAULT_STRENGTH, SteeringSettings
from tomviz.storage import write_atomically


class Chat:
    """A conversation with the agent, from `Model.chat`."""

    def __init__(self, opponent: Opponent, chat: game.Chat) -> None:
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
    ) -> dict[str, str]:
        """The "plain", "steered" and "random" replies. With no dial set, autopilot steers."""
        wants, believes = (one_of(Item, own) if own else None for own in (desire, belief))
        dials = SteeringSettings(
            wants, believes, {one_of(Intent, own): 1.0 for own in intents}, strength
        )
        controls = game.Controls(dials, autopilot=not dials.levels, compare=ReplyKind.RANDOM)
        self._chat = self._opponent.answer(self._chat, text, controls)
        return {str(voice): said.text for voice, said in self._chat.talks[-1].replies.items()}

    def save(self, path: str | Path) -> None:
        content = chats.export_chat(self._chat, self._opponent.client.ready.model.short_name)
        write_atomically(Path(path).expanduser().absolute(), content)
