"""The other side of a chat: it hears the user, reads them, decides on a move and speaks it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tomviz.concepts.collection import find_concept
from tomviz.concepts.result import Concept
from tomviz.concepts.steering import steering_for
from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Generate
from tomviz.errors import MissingError, TomvizError
from tomviz.negotiation.agent.autopilot import Situation, move_for
from tomviz.negotiation.agent.cast import probes_of, reader_of
from tomviz.negotiation.agent.chat import Negotiation, checked_turn
from tomviz.negotiation.agent.ears import Ears, Lend, lend
from tomviz.negotiation.agent.exchanges import Act, Controls, Reading, Role, Talk
from tomviz.negotiation.agent.hearing import act_of
from tomviz.negotiation.agent.plans import plan_for
from tomviz.negotiation.agent.reading import read_user
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.script import Fact
from tomviz.negotiation.agent.voice import SAMPLING, Voice, WatchDrafts, lineup
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import LORA, METHODS, Speaker, TrainAdapterFor, refuse_to_train
from tomviz.negotiation.teaching.result import Negotiator
from tomviz.store.catalogue import ranked


@dataclass(frozen=True)
class Opponent:
    """It plays without a `speaker` or `probes` too, but then has no dials or goes by words alone.

    `client` speaks, and the probes read the activations of `reader`. It replies in each of its
    `roles`, or if it has none in those that the controls ask for.
    """

    client: Client
    reader: Client
    ears: Ears
    speaker: Speaker | None
    probes: Probes | PriceProbes | None
    roles: tuple[Role, ...] = ()
    concepts: tuple[Concept, ...] = ()

    @classmethod
    def of(
        cls,
        client: Client,
        results: Sequence[object],
        scenario: Scenario = DEFAULT_SCENARIO,
        agent: str | None = None,
        train: TrainAdapterFor = refuse_to_train,
        lend: Lend = lend,
    ) -> "Opponent":
        model, speaker = client.ready.model, None
        with suppress(*() if agent else [MissingError]):
            voice = voice_of(model, results, scenario, agent)
            speaker = Speaker.of(voice, results, scenario, train)
        probes = probes_of(model, results, scenario)
        reader, ears = reader_of(probes, client, lend), Ears.of(client, results, lend)
        concepts = tuple(ranked(Concept, model.name, among=results))
        return cls(client, reader, ears, speaker, probes, concepts=concepts)

    def lacks(self, scenario: Scenario) -> str | None:
        return lacking(scenario, self.speaker.agent if self.speaker else None, bool(self.probes))

    def with_own(self, controls: Controls, adapter: str | None) -> Controls:
        """With one of the user's own adapters turned on, and so with LatentQA as the method."""
        if adapter is None:
            return controls
        if not self.speaker:
            raise MissingError("This model has no agent, and so no adapters of your own.")
        return replace(controls, steerer=LORA.name, own=(self.speaker.own_adapter(adapter),))

    def remembering(self) -> "Opponent":
        """One that hears, reads and speaks nothing twice."""
        client, reader, hearer = (
            own.remembering() for own in (self.client, self.reader, self.ears.connect())
        )
        ears = replace(self.ears, connect=lambda: hearer)
        return replace(self, client=client, reader=reader, ears=ears)

    def hears(self, chat: Negotiation, said: str) -> Act:
        (label,) = self.ears.labels([scene := chat.scene(said)])
        return act_of(label, scene, chat.standing)

    def answer(
        self, chat: Negotiation, said: str, controls: Controls, watch: WatchDrafts = lambda _: None
    ) -> Negotiation:
        said = checked_turn(said)
        chat.require_open()
        reading = read_user(self.reader, self.probes, chat, said, controls)
        seed = _mixed(chat.seed, len(chat.exchanges))
        return self._reply(chat, said, self.hears(chat, said), reading, controls, seed, watch)

    def replay(
        self,
        chat: Negotiation,
        controls: Controls,
        watch: WatchDrafts,
        retry: bool,
        meant: Act | None = None,
    ) -> Negotiation:
        """Answer the last turn again under `controls`, as what the user `meant` if they say so.

        A retry also draws a new seed.
        """
        if not (talk := chat.last_talk):
            raise TomvizError("There is no reply to make again. Say something first.")
        reading, before = replace(talk.reading, pinned=controls.dials.belief), chat.undone()
        seed = _mixed(talk.seed, 1) if retry else talk.seed
        heard = meant or talk.heard or self.hears(before, talk.said)
        return self._reply(before, talk.said, heard, reading, controls, seed, watch)

    def read_ahead(self, chat: Negotiation) -> None:
        """Put the last reply in the prefix cache, for which there is time while the user types."""
        if chat.ending or not (talk := chat.last_talk):
            return
        with suppress(TomvizError):  # the next turn drops what doesn't fit, or reports the fault
            if self.probes and talk.controls.insight.uses_probes:
                read = chat.scenario.script(chat.talk_after(talk.reading.dropped))
                self.reader.trace(read, self.probes.manifest.layers, growing=True)
            branch, one_token = Branch(chat.scene("").to_hear, 0), replace(SAMPLING, max_tokens=1)
            self.ears.connect().generate(Generate((branch,), one_token, self.ears.adapter))

    def _reply(
        self,
        chat: Negotiation,
        said: str,
        heard: Act,
        reading: Reading,
        controls: Controls,
        seed: int,
        watch: WatchDrafts,
    ) -> Negotiation:
        if not (self.speaker or controls.autopilot):
            raise untaught(self.client.ready.model.name)
        position, left = chat.position(controls, reading, heard), chat.turns_left
        now = Situation(position, heard, chat.acts, left and left - 1, bool(controls.dials.desire))
        move = move_for(now)
        outline, plan = plan_for(chat, said, now, move, controls)
        tells_its_need = plan.dials.desire or outline.fact is Fact.MOST
        act = replace(move.act, needs=position.order[:1] if tells_its_need else ())
        treatments, least = lineup(METHODS.find(controls.steerer)), position.order[-1:] or [None]
        voice = Voice(
            self.client,
            self.speaker and replace(self.speaker, own=controls.own, least=least[0]),
            {role: treatments[role] for role in self.roles or controls.roles},
            chat.scene(said),
            seed,
            steering_for(self.client, self._strengths(controls)),
        )
        replies = voice.speak(outline, act, plan.dials, watch)
        talk = Talk(said, reading, controls, plan, seed, replies, Role.STEERED, heard)
        return chat.then(talk, controls)

    def _strengths(self, controls: Controls) -> dict[Concept, float]:
        model, named = self.client.ready.model.name, controls.concepts.items()
        return {find_concept(name, model, self.concepts): strength for name, strength in named}


def voice_of(
    model: str | ModelInfo, results: Sequence[object], scenario: Scenario, name: str | None = None
) -> Agent | Negotiator:
    """The model's negotiator, or else its agent. With a `name`, the one whose id contains that."""
    for one in ranked(Negotiator, model, among=results):
        if (name or "").lower() in one.id and (
            isinstance(model, str) or one.manifest.model.fits(model)
        ):
            return one
    return find_trained(Agent, model, results, name, scenario)


def untaught(model: str) -> MissingError:
    return MissingError(f"This model has no dials. Run `tomviz train negotiator --model {model}`.")


def lacking(scenario: Scenario, voice: Agent | Negotiator | None, has_probes: bool) -> str | None:
    """What a person should know of a model that is missing some of its training."""
    dials = "" if voice else ", and it has no dials"
    notes = [
        f"This speaker hasn't been taught to negotiate, so it rewords a plain draft{dials}."
        * (not isinstance(voice, Negotiator)),
        f"For the {scenario} scenario it has no probes, so it goes by what it hears alone."
        * (not has_probes),
    ]
    return " ".join(filter(None, notes)) or None


def _mixed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
