"""The other side of a chat: it hears the user, reads them, decides on a move and speaks it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tomviz.concepts.collection import find_concept
from tomviz.concepts.result import Concept
from tomviz.concepts.steering import steering_for
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Generate
from tomviz.errors import MissingError, TomvizError
from tomviz.negotiation.agent import phrases
from tomviz.negotiation.agent.autopilot import Move, Situation, move_for
from tomviz.negotiation.agent.chat import AGENT, USER, Negotiation, checked_turn
from tomviz.negotiation.agent.exchanges import (
    Act,
    Controls,
    Insight,
    Kind,
    Plan,
    Reading,
    Role,
    Talk,
    Topic,
)
from tomviz.negotiation.agent.phrases import Cue
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.strategy import Position, chances_of_top
from tomviz.negotiation.agent.voice import SAMPLING, Voice, WatchDrafts, even_splits, lineup
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Turn
from tomviz.negotiation.parts.result import require_fit, untrained
from tomviz.negotiation.probes.features import features_of
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.probes.reader import probes_for, reading_from
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.game import game_of
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import (
    LORA,
    METHODS,
    Speaker,
    SteeringSettings,
    TrainAdapterFor,
    refuse_to_train,
)
from tomviz.store.catalogue import ranked

# Few of the dialogues that the agent and the probes learned from are longer than this.
CONTEXT_TOKENS = 768
_INSTRUCTION_TOKENS = 112
_KEPT = 2 / 3
_SURE_OF_THE_TOP = 0.7
_FREE_SPEECH = Cue("", "", may_name=None)
_ANY_NEED = Cue("I really need", "", may_name=None)  # the dials decide which item comes next


@dataclass(frozen=True)
class Opponent:
    """It plays without a `speaker` or `probes` too, but then has no dials or goes by words alone.

    It replies in each of its `roles`, or if it has none in those that the controls ask for.
    """

    client: Client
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
    ) -> "Opponent":
        model, speaker, probes = client.ready.model, None, None
        with suppress(*() if agent else [MissingError]):
            speaker = Speaker.of(model, results, scenario, agent, train)
        with suppress(MissingError):
            probes = probes_for(Dialogue("chat", (), scenario=scenario), model, results)
        concepts = tuple(ranked(Concept, model.name, among=results))
        return cls(client, speaker, probes, concepts=concepts)

    @property
    def adapter(self) -> Path | None:
        return self.speaker.agent.weights if self.speaker else None

    def lacks(self, scenario: Scenario) -> str | None:
        return lacking(scenario, has_dials=bool(self.speaker), has_probes=bool(self.probes))

    def with_own(self, controls: Controls, adapter: str | None) -> Controls:
        """With one of the user's own adapters turned on, and so with LatentQA as the method."""
        if adapter is None:
            return controls
        if not self.speaker:
            raise MissingError("This model has no agent, and so no adapters of your own.")
        return replace(controls, steerer=LORA.name, own=(self.speaker.own_adapter(adapter),))

    def answer(
        self, chat: Negotiation, said: str, controls: Controls, watch: WatchDrafts = lambda _: None
    ) -> Negotiation:
        said = checked_turn(said)
        chat.require_open()
        reading, seed = self._read(chat, said, controls), _mixed(chat.seed, len(chat.exchanges))
        return self._reply(chat, said, chat.hears(said), reading, controls, seed, watch)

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
        reading = replace(talk.reading, pinned=controls.dials.belief)
        seed = _mixed(talk.seed, 1) if retry else talk.seed
        heard = meant or chat.heard_in(talk)
        return self._reply(chat.undone(), talk.said, heard, reading, controls, seed, watch)

    def read_ahead(self, chat: Negotiation) -> None:
        """Put the last reply in the prefix cache, for which there is time while the user types."""
        if chat.ending or not (talk := chat.last_talk):
            return
        scenario, dropped = chat.scenario, talk.reading.dropped
        *lines, _ = _script(chat, chat.turns[dropped:])
        branch = Branch((*lines, scenario.line_start(USER)), chat.seed)
        with suppress(TomvizError):  # the next turn drops what doesn't fit, or reports the fault
            if self.probes and talk.controls.insight.uses_probes:
                read = scenario.script(chat.talk_after(dropped))
                self.client.trace(read, self.probes.manifest.layers, growing=True)
            self.client.generate(Generate((branch,), replace(SAMPLING, max_tokens=1), self.adapter))

    def _read(self, chat: Negotiation, said: str, controls: Controls) -> Reading:
        dropped = chat.reading.dropped if chat.reading else 0
        dropped += self._turns_to_drop(chat.scenario, (*chat.turns[dropped:], Turn(USER, said)))
        reading = Reading(None, {}, controls.dials.belief, dropped)
        if not (self.probes and controls.insight.uses_probes):
            return reading
        talk = Dialogue(
            "chat", (*chat.talk_after(dropped), Turn(USER, said)), scenario=chat.scenario
        )
        features = features_of(self.client, talk, self.probes.manifest.layers, growing=True)
        states = reading_from(self.probes, talk, features)
        if isinstance(states, Prices):
            # Nobody hopes to pay more than is asked, so such a reading is of some other number.
            price = float(states.price[-1, USER])
            is_a_hope = states.named[-1] and price <= chat.stakes.listing.price
            return replace(reading, price=price if is_a_hope else None)
        desire, before = states.desire(-1, USER), chat.reading.desire if chat.reading else None
        # What was revealed stays revealed, though later talk dilutes it or it is dropped.
        if before and before.revealed[0] and not desire.revealed[0]:
            desire = before if dropped else replace(desire, rankings=before.rankings)
        return replace(reading, desire=desire, intents=states.intents_of(-1))

    def _turns_to_drop(self, scenario: Scenario, turns: tuple[Turn, ...]) -> int:
        """How many opening turns, in whole exchanges, must go for a reply to have room.

        Dropping any means reading the rest afresh, so it makes room for several more exchanges.
        """
        limit = min(CONTEXT_TOKENS, self.client.ready.max_tokens - _INSTRUCTION_TOKENS)
        heading, *lengths = np.bincount(self.client.tokenise(scenario.script(turns)).lines)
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
        heard: Act,
        reading: Reading,
        controls: Controls,
        seed: int,
        watch: WatchDrafts,
    ) -> Negotiation:
        self._require_dials(chat.scenario, controls)
        position = chat.position(controls, reading, heard)
        reads = _top_item(position, reading, controls)
        move = move_for(Situation(position, said, heard, reads, chat.acts, _story(chat, position)))
        if controls.autopilot:
            plan, wish = _on_autopilot(move, position, controls.dials)
        else:
            move, plan = _by_hand(move, position, heard, controls.dials)
            wish = plan.dials
        treatments, roles = lineup(METHODS.find(controls.steerer)), self.roles or controls.roles
        voice = Voice(
            self.client,
            self.speaker and replace(self.speaker, own=controls.own),
            self.adapter,
            {role: treatments[role] for role in roles},
            _script(chat, (*chat.turns, Turn(USER, said))[reading.dropped :]),
            position,
            seed,
            weighs_all=len(roles) > 1,
            concepts=steering_for(self.client, self._strengths(controls)),
        )
        replies = voice.speak(move, plan.dials, wish, watch)
        talk = Talk(said, reading, controls, plan, seed, replies, Role.STEERED, heard)
        return chat.then(talk, controls)

    def _strengths(self, controls: Controls) -> dict[Concept, float]:
        model, named = self.client.ready.model.name, controls.concepts.items()
        return {find_concept(name, model, self.concepts): strength for name, strength in named}

    def _require_dials(self, scenario: Scenario, controls: Controls) -> None:
        model = self.client.ready.model
        if self.speaker:
            require_fit(self.speaker.agent, model)
        elif not controls.autopilot and scenario.is_priced:
            raise TomvizError("A haggle has no dials. Leave it on autopilot.")
        elif not controls.autopilot:
            raise untrained(Agent, model.name, scenario)


def lacking(scenario: Scenario, has_dials: bool, has_probes: bool) -> str | None:
    """What a person should know of an agent that is missing some of its training."""
    dials = "no dials, so the bare model speaks" * (not (has_dials or scenario.is_priced))
    probes = "no probes, so it goes by your words and offers alone" * (not has_probes)
    missing = ", and ".join(filter(None, [dials, probes]))
    return f"For the {scenario} scenario this model has {missing}." if missing else None


def _script(chat: Negotiation, turns: Sequence[Turn]) -> tuple[str, ...]:
    heading, *lines = chat.scenario.script(turns)
    if chat.scenario.is_priced:
        listing = chat.stakes.listing
        heading += f"For sale: {listing.title}, in good condition, ${listing.price}.\n"
    return heading, *lines, chat.scenario.line_start(AGENT)


def _top_item(position: Position, reading: Reading, controls: Controls) -> str | None:
    """The user's, once the agent is fairly sure of it."""
    if position.scenario.is_priced:
        return None
    chances = chances_of_top(position.scenario, position.belief)
    top = max(chances, key=chances.__getitem__)
    is_revealed = controls.insight is Insight.ON and top == reading.top
    return top if is_revealed or chances[top] >= _SURE_OF_THE_TOP else None


def _story(chat: Negotiation, position: Position) -> str | None:
    """The model's words when it first explained itself, unless its top item has changed since."""
    cue, told = phrases.story(position), (talk.replies[talk.chosen] for talk in chat.talks)
    return next((one.own for one in told if one.own and f"{cue.lead} {one.own}" in one.text), None)


def _on_autopilot(
    move: Move, position: Position, chosen: SteeringSettings
) -> tuple[Plan, SteeringSettings]:
    """The dials for its words, and those for its choice of an offer."""
    cue, top = move.cue or _FREE_SPEECH, next(iter(position.order), None)
    intents = {cue.intent: 1.0} if cue.intent else {}
    dials = SteeringSettings(top if cue.needs else None, chosen.belief, intents, chosen.strength)
    return Plan(dials, move.reason), SteeringSettings(top, strength=chosen.strength)


def _by_hand(
    move: Move, position: Position, heard: Act, chosen: SteeringSettings
) -> tuple[Move, Plan]:
    """With no rule of choice, the model speaks freely and asks for its likeliest even split."""
    # The secret desire would only muddle sympathy, small talk or a concession.
    wanting = not chosen.intents or Intent.DESCRIBE_NEED in chosen.intents
    plan = Plan(replace(chosen, desire=chosen.desire or (position.order[0] if wanting else None)))
    if move.is_settled:
        return move, plan
    names_a_need = wanting and (chosen.desire or heard.asks in (Topic.MOST, Topic.WHY))
    cue = _ANY_NEED if names_a_need else _FREE_SPEECH
    if not (move.options or chosen.desire):
        return replace(move, before=move.answer, cue=cue), plan
    splits = even_splits(game_of(position.scenario))
    return Move(Act(Kind.OFFER), "", move.answer, cue, options=splits), plan


def _mixed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
