"""One browser session's game. Moves run in a thread, so a rerun of the page can't cut one short."""

import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tomviz.agent.chat import Negotiation
from tomviz.agent.opponent import Opponent, WatchDrafts
from tomviz.agent.speech import Role
from tomviz.artifacts.progress import Progress
from tomviz.backends.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.runtime.client import Client
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.scenarios.scenario import SCENARIOS, Scenario
from tomviz.steering.speaker import refuse_to_train
from tomviz.training.on_demand import train_adapter
from tomviz.ui import library, models, view
from tomviz.ui.hosting import is_public

Move = Callable[[Opponent, WatchDrafts], Negotiation]
_SEED_DIGITS = 10


@dataclass(frozen=True)
class Underway:
    """A move that isn't over: the chat that it goes on from, the user's turn and the method."""

    before: Negotiation
    said: str
    method: str


@dataclass
class Table:
    """`chat` changes only when a move succeeds. `unsent` is text to hand back to the user."""

    chat: Negotiation
    underway: Underway | None = None
    drafts: Mapping[Role, str] = field(default_factory=dict)
    training: Progress | None = None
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

    def change(self, shown: Negotiation, chat: Negotiation, unsent: str | None = None) -> None:
        """Put `chat` in place of `shown`, unless the click came from a page that is out of date."""
        if self.chat is shown and not self.underway:
            self.chat, self.failure, self.unsent = chat, None, unsent

    def restart(self, scenario: Scenario | None = None) -> None:
        dealt = Negotiation(secrets.randbits(32), scenario=scenario or self.chat.scenario)
        self.change(self.chat, dealt)
        view.remember(belief=None)  # the pin was about the last game's priorities

    def _run(
        self, model: ModelSpec, move: Move, typed: str | None, pulse: Callable[[], None]
    ) -> None:
        def watch_training(progress: Progress) -> None:
            pulse()
            self.training = progress

        try:
            with models.POOL.holding(model) as worker:
                client, scenario = Client(worker, pulse=pulse), self.chat.scenario
                train = partial(train_adapter, worker, watch_training, scenario)
                allowed = refuse_to_train if is_public() else train
                opponent = Opponent.of(client, library.results(), scenario, train=allowed)
                self.chat = move(opponent, self._watch)
        except TomvizError as error:
            self.failure, self.unsent = str(error), typed
        except Exception:
            self.failure = "The reply failed unexpectedly. The server's log has the details."
            self.unsent = typed
            raise
        finally:
            self.underway = self.training = None

    def _watch(self, drafts: Mapping[Role, str]) -> None:
        self.drafts = drafts


def own_table() -> Table:
    """A link's `seed` deals the first game, so that the same turns get the same replies."""
    if "table" not in st.session_state:
        linked, scenario = view.text("seed"), view.chosen("scenario", _playable(), DEFAULT_SCENARIO)
        is_dealt = linked.isdecimal() and len(linked) <= _SEED_DIGITS
        seed = int(linked) if is_dealt else secrets.randbits(32)
        st.session_state["table"] = Table(Negotiation(seed, scenario=scenario))
    table = st.session_state["table"]
    view.remember(seed=table.chat.seed)
    return table


def pick_scenario(table: Table) -> None:
    """Only a plugin gives a choice. Another scenario starts another game."""
    if len(playable := _playable()) > 1:
        st.session_state["played"] = table.chat.scenario.name
        view.remember(scenario=table.chat.scenario)
        st.selectbox(
            "Scenario",
            [scenario.name for scenario in playable],
            key="played",
            on_change=lambda: table.restart(SCENARIOS[st.session_state["played"]]),
            width=240,
        )


def _playable() -> list[Scenario]:
    return [scenario for scenario in SCENARIOS.values() if not scenario.is_priced]


def _while_the_tab_is_open() -> Callable[[], None]:
    """A check, for any thread, that fails once this session's browser has gone."""
    context = get_script_run_ctx()
    runtime = Runtime.instance() if Runtime.exists() else None

    def check() -> None:
        if context and runtime and not runtime.is_active_session(context.session_id):
            raise TomvizError("The connection was lost, so the reply was stopped. Send it again.")

    return check
