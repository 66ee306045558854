"""The other side of a chat: it reads the user, chooses how to steer itself, and answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tomviz.agent import autopilot
from tomviz.agent.autopilot import Plan
from tomviz.agent.chat import USER, Controls, Negotiation, Reading, Talk, checked_turn
from tomviz.agent.speech import SAMPLING, ReplyRequest, Role, lineup, speak
from tomviz.artifacts.kinds.probes import Probes
from tomviz.artifacts.lookup import find_trained
from tomviz.data.dialogues import Dialogue, Intent, Turn
from tomviz.errors import TomvizError
from tomviz.probes.reading import read_states
from tomviz.runtime.client import Client
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.scenarios.scenario import Scenario
from tomviz.steering.method import METHODS
from tomviz.steering.speaker import Speaker, TrainAdapterFor, refuse_to_train

# Few of the dialogues that the agent and the probes learned from are longer than this.
CONTEXT_TOKENS = 768
_INSTRUCTION_TOKENS = 112
_KEPT = 2 / 3

WatchDrafts = Callable[[Mapping[Role, str]], object]


@dataclass(frozen=True)
class Opponent:
    client: Client
    speaker: Speaker
    probes: Probes

    @classmethod
    def of(
        cls,
        client: Client,
        artifacts: Sequence[object],
        scenario: Scenario = DEFAULT_SCENARIO,
        agent: str | None = None,
        train: TrainAdapterFor = refuse_to_train,
    ) -> "Opponent":
        model = client.ready.model
        speaker = Speaker.of(model, artifacts, scenario, agent, train)
        return cls(client, speaker, find_trained(Probes, model, artifacts, scenario=scenario))

    def answer(
        self, chat: Negotiation, said: str, controls: Controls, watch: WatchDrafts = lambda _: None
    ) -> Negotiation:
        said = checked_turn(said)
        reading = self._read(chat, said, controls)
        seed = _mixed(chat.seed, len(chat.exchanges))
        return self._reply(chat, said, reading, controls, seed, watch)

    def replay(
        self, chat: Negotiation, controls: Controls, watch: WatchDrafts, retry: bool
    ) -> Negotiation:
        """Answer the last turn again under `controls`. A retry also draws a new seed."""
        if not (talk := chat.last_talk):
            raise TomvizError("There is no reply to make again. Say something first.")
        reading = replace(talk.reading, pinned=controls.dials.belief)
        seed = _mixed(talk.seed, 1) if retry else talk.seed
        return self._reply(chat.undone(), talk.said, reading, controls, seed, watch)

    def _read(self, chat: Negotiation, said: str, controls: Controls) -> Reading:
        chat.require_open()
        dropped = chat.reading.dropped if chat.reading else 0
        dropped += self._turns_to_drop((*chat.turns[dropped:], Turn(USER, said)))
        heard = (*chat.talk_after(dropped), Turn(USER, said))
        states = read_states(
            self.client, self.probes, Dialogue("chat", heard, scenario=chat.scenario), growing=True
        )
        desire = states.desire(-1, USER)
        # Needs are stated early, so they are the first thing to be dropped.
        if dropped and chat.reading and not desire.revealed[0]:
            desire = chat.reading.desire
        return Reading(desire, states.intents_of(-1), controls.dials.belief, dropped)

    def _turns_to_drop(self, turns: tuple[Turn, ...]) -> int:
        """How many opening turns, in whole exchanges, must go for a reply to have room.

        Dropping any means reading the rest afresh, so it makes room for several more exchanges.
        """
        limit = min(CONTEXT_TOKENS, self.client.ready.max_tokens - _INSTRUCTION_TOKENS)
        heading, *lengths = np.bincount(
            self.client.tokenise(self.probes.manifest.scenario.script(turns)).lines
        )
        needs = {
            dropped: heading + sum(lengths[dropped:]) + SAMPLING.max_tokens
            for dropped in range(0, len(turns), 2)
        }
        if needs[0] <= limit:
            return 0
        if needs[max(needs)] > limit:
            raise TomvizError(
                "That turn takes more tokens than the model has room for. Shorten it."
            )
        return next((n for n, tokens in needs.items() if tokens <= _KEPT * limit), max(needs))

    def _reply(
        self,
        chat: Negotiation,
        said: str,
        reading: Reading,
        controls: Controls,
        seed: int,
        watch: WatchDrafts,
    ) -> Negotiation:
        plan, roles = _plan(chat, reading, controls), controls.roles
        history = (*chat.turns, Turn(USER, said))[reading.dropped :]
        treatments = lineup(METHODS.find(controls.steerer))
        requests = [ReplyRequest(history, treatments[role], plan.dials, seed) for role in roles]
        spoken = speak(
            self.client,
            replace(self.speaker, own=controls.own),
            requests,
            lambda texts: watch(dict(zip(roles, texts, strict=True))),
        )
        replies = dict(zip(roles, spoken, strict=True))
        chosen = next((v for v in (Role.STEERED, Role.PLAIN) if replies[v].text), None)
        if chosen is None:
            raise TomvizError("The agent said nothing. Try again, in other words if need be.")
        return chat.then(Talk(said, reading, controls, plan, seed, replies, chosen))


def _plan(chat: Negotiation, reading: Reading, controls: Controls) -> Plan:
    own, chosen = chat.agent_order(controls), controls.dials
    if not controls.autopilot:
        # The secret desire would only muddle sympathy, small talk or a concession.
        wanting = not chosen.intents or Intent.DESCRIBE_NEED in chosen.intents
        return Plan(replace(chosen, desire=chosen.desire or (own[0] if wanting else None)))
    earlier = [talk.plan.dials for talk in chat.talks if talk.chosen is Role.STEERED]
    plan = autopilot.plan(own, reading.top, reading.intents, earlier, chosen.strength)
    desire, belief = chosen.desire or plan.dials.desire, chosen.belief or plan.dials.belief
    return replace(plan, dials=replace(plan.dials, desire=desire, belief=belief))


def _mixed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
