"""One tab's game. Moves run in a thread, so a rerun of the page can't cut one short."""

import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import Negotiation, dealt
from tomviz.negotiation.agent.chat_files import game_in, game_link
from tomviz.negotiation.agent.exchanges import Act, Role
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.voice import WatchDrafts
from tomviz.negotiation.parts.run import train_adapter
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.negotiation.scenarios.scenario import SCENARIOS, Scenario
from tomviz.negotiation.steering import refuse_to_train
from tomviz.store.progress import Progress
from tomviz.ui import library, models, selection, tab_state, view
from tomviz.ui.hosting import is_public
from tomviz.ui.negotiation import controls

Move = Callable[[Opponent, WatchDrafts], Negotiation]
OWN = "own"
"""What a link calls a scenario that the user defined."""

SHORT, FULL = "short", "full"

_SEED_DIGITS = 10
_STOPPED = "The connection was lost, so the reply was stopped. Send it again."


@dataclass(frozen=True)
class Underway:
    """A move that isn't over: the chat that it goes on from, the user's turn and the method."""

    before: Negotiation
    said: str
    heard: Act | None
    method: str


@dataclass
class Table:
    """`chat` changes only when a move succeeds. `unsent` is text to hand back to the user.

    `previous` is the game that this one replaced.
    """

    chat: Negotiation
    previous: Negotiation | None = None
    replayed_alike: bool = False
    underway: Underway | None = None
    drafts: Mapping[Role, str] = field(default_factory=dict)
    training: Progress | None = None
    failure: str | None = None
    unsent: str | None = None

    def __copy__(self) -> "Table":
        """For a reloaded tab, which gets back any turn that was still being answered."""
        if (underway := self.underway) and underway.before is self.chat:
            return Table(self.chat, self.previous, failure=_STOPPED, unsent=underway.said)
        return Table(
            self.chat, self.previous, failure=self.unsent and self.failure, unsent=self.unsent
        )

    def play(
        self, model: ModelSpec, underway: Underway, move: Move, typed: str | None = None
    ) -> None:
        if self.underway:
            self._hand_back(typed)
            return
        self.underway, self.drafts, self.failure = underway, {}, None
        steered = bool(controls.current(self.chat.scenario).concepts)
        arguments = (model, selection.stock_model(), move, typed, steered, _while_the_tab_is_open())
        threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def change(self, shown: Negotiation, chat: Negotiation, unsent: str | None = None) -> None:
        """Put `chat` in place of `shown`, unless the click came from a page that is out of date."""
        if self.chat is shown and not self.underway:
            self.chat, self.failure, self.unsent, self.replayed_alike = chat, None, unsent, False

    def undo(self, shown: Negotiation) -> None:
        """The turn that is taken back returns to the user's box."""
        undone, talk = shown.undone(), shown.last_talk
        self.change(shown, undone, talk.said if talk else None)

    def open(self, chat: Negotiation) -> None:
        """In place of the game in hand, which can be had back."""
        if self.underway:
            raise TomvizError("Wait for the reply, and then try again.")
        if self.chat.exchanges:
            self.previous = replace(self.chat, controls=controls.current(self.chat.scenario))
        if dials := chat.controls or (chat.talks[-1].controls if chat.talks else None):
            controls.restore(dials)
        self.change(self.chat, replace(chat, controls=None))

    def go_back(self) -> None:
        if self.previous and not self.underway:
            last, self.previous = self.previous, None
            self.open(last)

    def restart(self, scenario: Scenario | None = None) -> None:
        if not self.underway:
            self.open(_game(secrets.randbits(32), scenario or self.chat.scenario))
            view.remember(belief=None, desire=None)  # they were about the last game's priorities

    def _run(
        self,
        model: ModelSpec,
        pages_model: ModelSpec,
        move: Move,
        typed: str | None,
        steered: bool,
        pulse: Callable[[], None],
    ) -> None:
        def watch_training(progress: Progress) -> None:
            pulse()
            self.training = progress

        def borrow(spec: ModelSpec) -> Client:
            loaded = pages_model if pages_model.name == spec.name else spec  # in any precision
            return Client(afterwards.enter_context(models.POOL.holding(loaded)), pulse=pulse)

        with ExitStack() as afterwards:
            try:
                worker = afterwards.enter_context(models.POOL.holding(model))
                client, scenario = Client(worker, pulse=pulse), self.chat.scenario
                train = partial(train_adapter, worker, watch_training, scenario)
                allowed = refuse_to_train if is_public() else train
                opponent = Opponent.of(
                    client, library.results(), scenario, train=allowed, lend=borrow
                )
                roles = () if opponent.speaker or steered else (Role.STEERED,)  # else all are alike
                chat = move(replace(opponent, roles=roles), self._watch)
                self.chat, self.replayed_alike = chat, chat.turns == self.chat.turns
                if not is_public():  # with many visitors, the model has no time to spare
                    afterwards.callback(opponent.read_ahead, chat)
            except TomvizError as error:
                self.failure = str(error)
                self._hand_back(typed)
            except Exception:
                self.failure = "The reply failed unexpectedly. The server's log has the details."
                self._hand_back(typed)
                raise
            finally:
                self.underway = self.training = None

    def _hand_back(self, typed: str | None) -> None:
        self.unsent = " ".join(filter(None, (self.unsent, typed))) or None

    def _watch(self, drafts: Mapping[Role, str]) -> None:
        self.drafts, self.training = drafts, None


def own_table() -> Table:
    """The game that a link brings or deals, or else the one that this tab was playing."""
    has_scenario = view.receive("toml", lambda toml: _deal(defined(toml)))
    if has_turns := view.receive("turns", lambda turns: _sit_down_to(game_in(turns))):
        st.toast("The turns so far are from the link.")
    if view.receive("game", str) and not has_turns:
        st.info("This server no longer has that game's turns. Here is the same deal afresh.")
    if not (has_turns or has_scenario or st.session_state.get("is_seated")):
        _follow_the_address()
    st.session_state["is_seated"] = True
    table: Table = st.session_state["table"]
    view.remember(**_address_of(table.chat))
    return table


def offer_link(table: Table) -> None:
    chat = table.chat
    if chat.exchanges:
        view.offer_link("this game's turns", "turns", partial(game_link, chat))
    elif toml := chat.scenario.definition:
        view.offer_link("your scenario", "toml", lambda: toml)


def playable_scenarios() -> list[Scenario]:
    return [scenario for scenario in SCENARIOS.values() if scenario.is_playable]


def _address_of(chat: Negotiation) -> dict[str, str]:
    scenario = chat.scenario
    address = {"seed": str(chat.seed), "scenario": OWN if scenario.definition else scenario.name}
    kept = view.text("rules") or SHORT  # a haggle over a price leaves the choice as it was
    return address | {"rules": kept if scenario.is_priced else SHORT if chat.talk_turns else FULL}


def _follow_the_address() -> None:
    """The tab's own game goes on, unless the address names another deal."""
    kept: Table | None = st.session_state.get("table")
    if kept and all(view.text(name) in ("", own) for name, own in _address_of(kept.chat).items()):
        return
    if view.text("scenario") == OWN:
        st.info("This link doesn't hold its sender's scenario, so here is the example.")
        _deal(defined(EXAMPLE))
    else:
        _deal(view.chosen("scenario", playable_scenarios(), DEFAULT_SCENARIO))


def _deal(scenario: Scenario) -> None:
    """With the same `seed`, the same turns get the same replies."""
    linked = view.text("seed")
    is_dealt = linked.isdecimal() and len(linked) <= _SEED_DIGITS
    _sit_down_to(_game(int(linked) if is_dealt else secrets.randbits(32), scenario))


def _game(seed: int, scenario: Scenario) -> Negotiation:
    return dealt(seed, scenario, view.text("rules") != FULL and not scenario.is_priced)


def _sit_down_to(chat: Negotiation) -> None:
    """Any game that the tab was playing can be had back."""
    kept: Table = st.session_state.get("table") or Table(chat.up_to(0))
    tab_state.keep("table", Table(chat, kept.chat if kept.chat.exchanges else kept.previous))


def _while_the_tab_is_open() -> Callable[[], None]:
    """A check, for any thread, that fails once this session's browser has gone."""
    context = get_script_run_ctx()
    runtime = Runtime.instance() if Runtime.exists() else None

    def check() -> None:
        if context and runtime and not runtime.is_active_session(context.session_id):
            raise TomvizError(_STOPPED)

    return check
