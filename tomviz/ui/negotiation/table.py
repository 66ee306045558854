"""One browser session's game. Moves run in a thread, so a rerun of the page can't cut one short."""

import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tomviz.agent.chat import Chat
from tomviz.agent.opponent import Opponent, WatchDrafts
from tomviz.agent.speech import ReplyKind
from tomviz.backends.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.runtime.client import Client
from tomviz.ui import library, models, view

Move = Callable[[Opponent, WatchDrafts], Chat]
_SEED_DIGITS = 10


def _new_chat() -> Chat:
    return Chat(secrets.randbits(32))


@dataclass(frozen=True)
class Underway:
    """A move that isn't over: the chat that it goes on from, and the user's turn."""

    before: Chat
    said: str


@dataclass
class Table:
    """`chat` changes only when a move succeeds. `unsent` is text to hand back to the user."""

    chat: Chat = field(default_factory=_new_chat)
    underway: Underway | None = None
    drafts: Mapping[ReplyKind, str] = field(default_factory=dict)
    failure: str | None = None
    unsent: str | None = None

    def play(
        self, model: ModelSpec, underway: Underway, move: Move, typed: str | None = None
    ) -> None:
        if self.underway:
            self.unsent = typed
            return
        self.underway, self.drafts, self.failure = underway, {}, None
        arguments = (model, move, typed, _while_the_tab_is_open())
        threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def change(self, shown: Chat, chat: Chat, unsent: str | None = None) -> None:
        """Put `chat` in place of `shown`, unless the click came from a page that is out of date."""
        if self.chat is shown and not self.underway:
            self.chat, self.failure, self.unsent = chat, None, unsent

    def restart(self) -> None:
        self.change(self.chat, _new_chat())
        view.remember(belief=None)  # the pin was about the last game's priorities

    def _run(
        self, model: ModelSpec, move: Move, typed: str | None, pulse: Callable[[], None]
    ) -> None:
        try:
            with models.POOL.holding(model) as worker:
                opponent = Opponent.of(Client(worker, pulse=pulse), library.results())
                self.chat = move(opponent, self._watch)
        except TomvizError as error:
            self.failure, self.unsent = str(error), typed
        except Exception:
            self.failure = "The reply failed unexpectedly. The server's log has the details."
            self.unsent = typed
            raise
        finally:
            self.underway = None

    def _watch(self, drafts: Mapping[ReplyKind, str]) -> None:
        self.drafts = drafts


def own_table() -> Table:
    """A link's `seed` deals the first game, so that the same turns get the same replies."""
    if "table" not in st.session_state:
        seed = view.text("seed")
        dealt = seed.isdecimal() and len(seed) <= _SEED_DIGITS
        st.session_state["table"] = Table(Chat(int(seed))) if dealt else Table()
    view.remember(seed=st.session_state["table"].chat.seed)
    return st.session_state["table"]


def _while_the_tab_is_open() -> Callable[[], None]:
    """A check, for any thread, that fails once this session's browser has gone."""
    context = get_script_run_ctx()
    runtime = Runtime.instance() if Runtime.exists() else None

    def check() -> None:
        if context and runtime and not runtime.is_active_session(context.session_id):
            raise TomvizError("The connection was lost, so the reply was stopped. Send it again.")

    return check
