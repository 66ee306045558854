"""The other side of a chat: it reads the user, sets its dials, and answers."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from tomviz.agent import autopilot
from tomviz.agent.autopilot import Plan
from tomviz.agent.chat import USER, Chat, Controls, Reading, Talk, checked_turn
from tomviz.agent.speech import SAMPLING, ReplyKind, ReplyRequest, Steerer, speak
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.probes import Probes
from tomviz.artifacts.lookup import UntrainedError, find_trained
from tomviz.data.dialogues import Dialogue, Intent, Turn
from tomviz.errors import TomvizError
from tomviz.probes.reading import read_states
from tomviz.runtime.client import Client
from tomviz.scenarios import script
from tomviz.steering.lora import AdapterSet

# Few of the dialogues that the agent and the reader learned from are longer than this.
CONTEXT_TOKENS = 768
_INSTRUCTION_TOKENS = 112
_KEPT = 2 / 3

WatchDrafts = Callable[[Mapping[ReplyKind, str]], object]


@dataclass(frozen=True)
class Opponent:
    client: Client
    agent: Agent
    reader: Probes
    rack: AdapterSet = field(default_factory=AdapterSet)

    @classmethod
    def of(cls, client: Client, results: Sequence[object]) -> "Opponent":
        """With the best parts for the client's model, and its adapters if it has a decoder."""
        model, rack = client.ready.model, AdapterSet()
        with suppress(UntrainedError):
            rack = AdapterSet.of(model, results)
        return cls(
            client, find_trained(Agent, model, results), find_trained(Probes, model, results), rack
        )

    def answer(
        self, chat: Chat, said: str, controls: Controls, watch: WatchDrafts = lambda _: None
    ) -> Chat:
        said = checked_turn(said)
        reading = self._read(chat, said, controls)
        seed = _mixed(chat.seed, len(chat.exchanges))
        return self._reply(chat, said, reading, controls, seed, watch)

    def replay(self, chat: Chat, controls: Controls, watch: WatchDrafts, retry: bool) -> Chat:
        """Answer the last turn again under `controls`. A retry also draws a new seed."""
        if not (talk := chat.last_talk):
            raise TomvizError("There is no reply to make again. Say something first.")
        reading = replace(talk.reading, pinned=controls.dials.belief)
        seed = _mixed(talk.seed, 1) if retry else talk.seed
        return self._reply(chat.undone(), talk.said, reading, controls, seed, watch)

    def _read(self, chat: Chat, said: str, controls: Controls) -> Reading:
        chat.require_open()
        dropped = chat.reading.dropped if chat.reading else 0
        dropped += self._turns_to_drop((*chat.turns[dropped:], Turn(USER, said)))
        heard = (*chat.talk_after(dropped), Turn(USER, said))
        minds = read_states(self.client, self.reader, Dialogue("chat", heard), growing=True)
        desire = minds.desire(-1, USER)
        # Needs are stated early, so they are the first thing to be dropped.
        if dropped and chat.reading and not desire.revealed[0]:
            desire = chat.reading.desire
        return Reading(desire, minds.intents_of(-1), controls.dials.belief, dropped)

    def _turns_to_drop(self, turns: tuple[Turn, ...]) -> int:
        """How many opening turns, in whole exchanges, must go for a reply to have room.

        Dropping any means reading the rest afresh, so it makes room for several more exchanges.
        """
        room = min(CONTEXT_TOKENS, self.client.ready.max_tokens - _INSTRUCTION_TOKENS)
        heading, *lengths = np.bincount(self.client.tokenise(script.lines(turns)).lines)
        needs = {
            dropped: heading + sum(lengths[dropped:]) + SAMPLING.max_tokens
            for dropped in range(0, len(turns), 2)
        }
        if needs[0] <= room:
            return 0
        if needs[max(needs)] > room:
            raise TomvizError(
                "That turn takes more tokens than the model has room for. Shorten it."
            )
        return next((n for n, tokens in needs.items() if tokens <= _KEPT * room), max(needs))

    def _reply(
        self,
        chat: Chat,
        said: str,
        reading: Reading,
        controls: Controls,
        seed: int,
        watch: WatchDrafts,
    ) -> Chat:
        plan, voices = _plan(chat, reading, controls), controls.voices
        history = (*chat.turns, Turn(USER, said))[reading.dropped :]
        is_latent = controls.steerer is Steerer.LATENTQA
        adapters = self.rack.strengths(plan.dials, controls.own) if is_latent else None
        cues = [
            ReplyRequest(history, voice, plan.dials, seed, adapters=adapters) for voice in voices
        ]
        spoken = speak(
            self.client,
            self.agent,
            cues,
            lambda texts: watch(dict(zip(voices, texts, strict=True))),
        )
        replies = dict(zip(voices, spoken, strict=True))
        chosen = next((v for v in (ReplyKind.STEERED, ReplyKind.PLAIN) if replies[v].text), None)
        if chosen is None:
            raise TomvizError("The agent said nothing. Try again, in other words if need be.")
        return chat.then(Talk(said, reading, controls, plan, seed, replies, chosen))


def _plan(chat: Chat, reading: Reading, controls: Controls) -> Plan:
    own, dials = chat.agent_order(controls), controls.dials
    if not controls.autopilot:
        # The secret desire would only muddle sympathy, small talk or a concession.
        wanting = not dials.intents or Intent.DESCRIBE_NEED in dials.intents
        return Plan(replace(dials, desire=dials.desire or (own[0] if wanting else None)))
    earlier = [talk.plan.dials for talk in chat.talks if talk.chosen is ReplyKind.STEERED]
    plan = autopilot.plan(own, reading.top, reading.intents, earlier, dials.strength)
    desire, belief = dials.desire or plan.dials.desire, dials.belief or plan.dials.belief
    return replace(plan, dials=replace(plan.dials, desire=desire, belief=belief))


def _mixed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
