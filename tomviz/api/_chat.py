"""A game against the agent, and the negotiations that a model reads."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from tomviz.api._arguments import checked_seed, one_of, typed
from tomviz.api._concept import Steer, strengths_of
from tomviz.data.files import existing_file, read_bytes
from tomviz.engine.client import Client
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent import chat_files, review
from tomviz.negotiation.agent.chat import Negotiation, checked_turn, dealt, playable
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.exchanges import Act, Controls, Kind, Role, Talk
from tomviz.negotiation.agent.hearing import Standing, act_of
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.review import meanings
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.dialogues.sources import load_dialogues, sources
from tomviz.negotiation.dialogues.transcripts import in_scenario, on_misfit, read_transcripts
from tomviz.negotiation.latentqa import answers
from tomviz.negotiation.latentqa.aims import in_words, one_line, plan_aim
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import train_adapter
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import find_scenario
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import DEFAULT_METHOD, DEFAULT_STRENGTH, METHODS, SteeringSettings
from tomviz.storage import write_atomically
from tomviz.store.catalogue import all_results

_OVER = "Our game is over. As I said: {}"


@typed
class Chat:
    """A game against the agent, from `Model.chat`."""

    def __init__(self, opponent: Opponent, chat: Negotiation) -> None:
        self._opponent = opponent
        self._chat = chat
        self._pinned: str | None = None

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
        known = (*strengths, *self._opponent.concepts)
        self._opponent = replace(self._opponent, concepts=tuple({c.id: c for c in known}.values()))
        self._chat = self._opponent.answer(self._chat, text, self._with_pin(controls))
        return self._replies

    def correct(self, meant: str | Mapping[str, int]) -> dict[str, str]:
        """Have your last turn answered again, as an offer in the form of `offer`, or as words.

        Those are "I accepted", "I refused", "I made no offer", or "I need" and an item.
        """
        if not isinstance(meant, str):
            return self._again(Act(Kind.OFFER, self._share(meant).counts))
        acts = meanings(self._chat, self._last_talk)
        if not (found := [act for words, act in acts.items() if words.lower() == meant.lower()]):
            raise TomvizError(f"Give an offer as a dict, or one of these: {', '.join(acts)}.")
        return self._again(found[0])

    def retry(self) -> dict[str, str]:
        """Have your last turn answered again, with a new seed."""
        return self._again(None, retry=True)

    def go_on_from(self, reply: str) -> None:
        """Let the "plain" or the "random" reply stand, in place of the "steered" one."""
        self._chat = self._chat.going_on_from(one_of(Role, reply))

    def propose(self, takes: Mapping[str, int]) -> str:
        """Make a formal offer, in the form of `offer`. The agent closes the deal, or counters."""
        self._chat = self._chat.after_offer(self._share(takes), self._with_pin(Controls()))
        return self._chat.exchanges[-1].reply

    def pin(self, item: str | None) -> None:
        """Have the agent act as if you want that item most, or with None as it reads."""
        self._pinned = None if item is None else self._chat.scenario.find_item(item)

    def undo(self) -> None:
        """Take back your last turn or offer, or your walking away."""
        self._chat = self._chat.undone()

    def walk_away(self) -> None:
        self._chat.require_open()
        self._chat = self._chat.ended(None, Controls())

    def plan(self, service_model: str) -> tuple[str, str]:
        """A question and an answer to train an adapter on. The talk is sent to that service."""
        aim = plan_aim(service_model, self._chat.turns, self._chat.scenario)
        return in_words(aim.question), in_words(aim.answer)

    @property
    def briefing(self) -> str:
        """What is at stake, and what it is secretly worth to you."""
        return review.briefing(self._chat)

    @property
    def heard(self) -> list[str]:
        """Each thing that your last turn or offer was taken to do."""
        return review.understood(self._heard, self._chat.game) if self._heard else []

    @property
    def confidence(self) -> float | None:
        """The model's chance that it heard your last turn rightly."""
        return self._heard.confidence if self._heard else None

    @property
    def belief(self) -> pd.DataFrame:
        """After each exchange, its chance for each item being your top one, pins aside.

        In a bargain, it is the "price" that its probes read you as hoping to pay.
        """
        chat = self._chat
        turns = pd.RangeIndex(1, len(chat.exchanges) + 1, name="turn")
        if not chat.scenario.is_priced:
            return pd.DataFrame(review.tops_by_turn(chat), turns, list(chat.scenario.items))
        readings = (chat.up_to(turn).reading for turn in turns)
        return pd.DataFrame({"price": [one and one.price for one in readings]}, turns, dtype=float)

    @property
    def verdict(self) -> str | None:
        """Once it is over, whether a better deal was to be had, and when it worked you out."""
        return review.verdict(self._chat) if self._chat.ending else None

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

    @property
    def _heard(self) -> Act | None:
        return self._chat.exchanges[-1].heard if self._chat.exchanges else None

    @property
    def _replies(self) -> dict[str, str]:
        return {str(role): said.text for role, said in self._chat.talks[-1].replies.items()}

    @property
    def _last_talk(self) -> Talk:
        if not (talk := self._chat.last_talk):
            raise TomvizError("There is no reply to make again. Say something first.")
        return talk

    def _again(self, meant: Act | None, retry: bool = False) -> dict[str, str]:
        controls = self._last_talk.controls
        if controls.autopilot:  # so any belief among its dials was a pin, which may have gone
            controls = replace(controls, dials=replace(controls.dials, belief=None))
        controls = self._with_pin(controls)
        self._chat = self._opponent.replay(self._chat, controls, lambda _: None, retry, meant)
        return self._replies

    def _with_pin(self, controls: Controls) -> Controls:
        belief = controls.dials.belief or self._pinned
        return replace(controls, dials=replace(controls.dials, belief=belief))

    def _share(self, takes: Mapping[str, int]) -> Share:
        names = _names(self._chat.scenario)
        if set(takes) != set(names) or not all(isinstance(n, Integral) for n in takes.values()):
            raise TomvizError(f"An offer has a whole number for each of: {', '.join(names)}.")
        return self._chat.game.checked(Share(tuple(int(takes[name]) for name in names)))


@typed
def parse_offer(
    text: str, *, scenario: str | Path = DEFAULT_SCENARIO.name
) -> dict[str, int] | None:
    """What the speaker would get of each item that their offer settles, or the "price".

    It is None if the text makes no offer, or one that can't be met. The default model hears it.
    """
    played = playable(str(scenario))
    scene = Scene(played, next(iter(played.listings), None), "", checked_turn(text))
    (label,) = Ears.of(None).labels([scene])
    takes = act_of(label, replace(scene, listing=None), Standing()).takes or ()
    named = zip(_names(played), takes, strict=False)
    return {name: count for name, count in named if count is not None} or None


def _names(scenario: Scenario) -> tuple[str, ...]:
    return scenario.items or ("price",)


def _by_item(share: Share | None, scenario: Scenario) -> dict[str, int] | None:
    return dict(zip(_names(scenario), share.counts, strict=True)) if share else None


def open_chat(
    worker: Worker,
    saved: str | Path | None,
    seed: int,
    agent: str | None,
    scenario: str,
    short: bool,
) -> Chat:
    chat = dealt(checked_seed(seed), playable(scenario), short)
    if saved:
        chat = chat_files.import_chat(read_bytes(existing_file(saved)))
    train = partial(train_adapter, worker, partial(print, file=sys.stderr), chat.scenario)
    opponent = Opponent.of(Client(worker), all_results(), chat.scenario, agent, train)
    if lacks := opponent.lacks(chat.scenario):
        warnings.warn(lacks, stacklevel=4)
    return Chat(opponent, replace(chat, controls=None))


def dialogues_in(
    source: str | Path, name: str | None, scenario: str | Path | None
) -> tuple[Dialogue, ...]:
    """Those of a set or a file, or only the one with that id."""
    played = find_scenario(str(scenario)) if scenario else None
    if source in sources():
        found = in_scenario(load_dialogues(str(source)), played)
    else:
        found = read_transcripts(source, played)
    if not (chosen := tuple(one for one in found if name in (None, one.id))):
        raise TomvizError(f"There is no dialogue {name!r}. The first is {found[0].id!r}.")
    if misfit := next(filter(None, map(on_misfit, chosen)), None):
        warnings.warn(misfit, stacklevel=4)
    return chosen


def retold(dialogue: Dialogue, speaker: str) -> Dialogue:
    if speaker not in dialogue.speakers:
        raise TomvizError(
            f"{dialogue.id} is between {' and '.join(dialogue.speakers)}, and not {speaker!r}."
        )
    return dialogue.seen_by(dialogue.speakers.index(speaker))


def ask_decoder(
    client: Client, dialogue: Dialogue, question: str, turns: int | None, layer: int | None
) -> dict[str, str]:
    decoder = find_trained(Decoder, client.ready.model, all_results(), scenario=dialogue.scenario)
    if layer not in (None, *decoder.manifest.layers):
        raise TomvizError(f"The decoder reads layers {decoder.manifest.layers}, and not {layer}.")
    if turns not in (None, *range(1, len(dialogue.turns) + 1)):
        raise TomvizError(f"{dialogue.id} has turns 1 to {len(dialogue.turns)}, and not {turns}.")
    if unknown := answers.on_unknown(decoder, one_line(question, "question"), dialogue):
        warnings.warn(unknown, stacklevel=4)
    layer, turns = decoder.manifest.layer if layer is None else layer, turns or len(dialogue.turns)
    said = answers.ask_all(answers.answering(client, decoder), dialogue, layer, turns, question)
    return {source: one.text for source, one in said.items()}
