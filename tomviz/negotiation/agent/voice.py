"""The agent's words, spoken plainly, steered, or under a control.

In a game, a `Voice` puts a move into words: the model finishes its cue and picks its offer, and is
checked. To compare steering methods, `speak` has the model write a whole turn.
"""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import softmax

from tomviz.core.direction import Direction
from tomviz.core.text import listed
from tomviz.data.tables import tidy
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Generate, Rate, Reply, Sampling
from tomviz.negotiation.agent import phrases
from tomviz.negotiation.agent.autopilot import Move
from tomviz.negotiation.agent.exchanges import Act, Kind, Role, Speech
from tomviz.negotiation.agent.hearing.turns import hear
from tomviz.negotiation.agent.phrases import Cue
from tomviz.negotiation.agent.strategy import Position
from tomviz.negotiation.dialogues.dialogue import Turn
from tomviz.negotiation.parts.result import require_fit
from tomviz.negotiation.scenarios.game import Game, Share, game_of
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import (
    PLAIN,
    PROMPTING,
    Speaker,
    SteeringMethod,
    SteeringSettings,
    Treatment,
)

WatchDrafts = Callable[[Mapping[Role, str]], object]

SAMPLING = Sampling(temperature=0.7, min_p=0.1, max_tokens=56, longest_repeat=7)
_CUE_SAMPLING = replace(SAMPLING, max_tokens=24, complete=r"\S+\s+\S*[.!?]")
_TRIES = 4
_MOST_SPLITS = 32
_BINDING = r"deal|accept|agree|offer|give|take|trade|swap|split|exchange|half|both"
_COUNTING = r"one|two|three|four|five|six|seven|eight|nine|ten"
_DANGLING = re.compile(r"\b(of|an?|the|and|with|for|have|are|my|your|our)\W*$")
_ANY_OFFER = Act(Kind.OFFER)
_TWO_TO_NINE = ("two", "three", "four", "five", "six", "seven", "eight", "nine")
_FROM_TEN = (
    r"ten|eleven|twelve|\w+(?<!can)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|dozens?|hundreds?|thousands?"
)


def lineup(method: SteeringMethod) -> dict[Role, Treatment]:
    return dict(zip(Role, (PLAIN, method, PROMPTING, method.control), strict=True))


@dataclass(frozen=True)
class Voice:
    """One turn's speaking, in each role. With no `speaker`, the bare model speaks unsteered.

    `lines` is the script so far, up to the start of the agent's line. With `weighs_all`, the even
    splits are weighed too, so that they can be shown. `concepts` steer the steered reply too.
    """

    client: Client
    speaker: Speaker | None
    adapter: Path | None
    treatments: Mapping[Role, Treatment]
    lines: tuple[str, ...]
    position: Position
    seed: int
    weighs_all: bool
    concepts: Direction

    def speak(
        self, move: Move, dials: SteeringSettings, wish: SteeringSettings, watch: WatchDrafts
    ) -> dict[Role, Speech]:
        """`dials` steer the words, and `wish` the choice of an offer."""
        start = _joined(move.before, move.cue.lead if move.cue else "")
        watch(dict.fromkeys(self.treatments, start))
        written = self._finish(move.cue, start, dials, watch) if move.cue else {}
        opened = {role: _opening(move, start, written.get(role)) for role in self.treatments}
        if not move.options:
            return opened
        watch({role: speech.text for role, speech in opened.items()})
        splits, chances = self._weigh(move.options, wish)
        return {
            role: self._offering(opened[role], move.options, dict(zip(splits, own, strict=True)))
            for role, own in zip(self.treatments, chances.tolist(), strict=True)
        }

    def _finish(
        self, cue: Cue, start: str, dials: SteeringSettings, watch: WatchDrafts
    ) -> dict[Role, Reply]:
        """Each role's best try among those that pass the check, where any does."""
        scenario, roles = self.position.scenario, list(self.treatments)
        lines = (*self.lines[:-1], _joined(self.lines[-1], start))
        rated = lines if self.weighs_all else None
        tries = [Branch(lines, self.seed + n, rated_after=rated) for n in range(_TRIES)]
        branches = tuple(self._treated(one, role, dials) for role in roles for one in tries)
        sampling = replace(_CUE_SAMPLING, forbidden=_forbidden(cue, scenario))

        def show(texts: Sequence[str]) -> None:
            watch({role: _joined(start, texts[at * _TRIES]) for at, role in enumerate(roles)})

        def following(reply: Reply) -> int:
            found = re.findall(rf"\b(?:{cue.follows})\b", reply.text.lower()) if cue.follows else []
            return len(set(found))

        replies, best = self.client.generate(Generate(branches, sampling, self.adapter), show), {}
        for at, role in enumerate(roles):
            own = (_finished(one) for one in replies[at * _TRIES :][:_TRIES])
            passed = [one for one in own if one and self._passes(cue, one.text)]
            if passed := [one for one in passed if following(one) or not cue.strict]:
                best[role] = max(passed, key=following)
        return best

    def _passes(self, cue: Cue, words: str) -> bool:
        """Heard as the user would be, they bind it to nothing and don't disown its need."""
        if _goes_in_circles(words):
            return False
        act = hear(_joined(cue.lead, words), self.position.scenario, None, _ANY_OFFER)
        is_harmless = act.kind in (Kind.CHAT, Kind.GREET, Kind.ASK, Kind.TELL) and not act.rude
        return is_harmless and not {*self.position.order[:1]} & {*act.spares}

    def _weigh(
        self, options: Sequence[Share], wish: SteeringSettings
    ) -> tuple[list[Share], np.ndarray]:
        """Some splits, as what the user takes, and the chance that each role asks for each."""
        game = game_of(self.position.scenario)
        splits = list(dict.fromkeys([*options, *(even_splits(game) if self.weighs_all else ())]))
        if len(splits) == 1:
            return splits, np.ones((len(self.treatments), 1))
        plain = Branch(self.lines, self.seed)
        branches = tuple(self._treated(plain, role, wish) for role in self.treatments)
        asks = tuple(_asking_for(game, game.rest(split)) for split in splits)
        return splits, softmax(self.client.rate(Rate(branches, asks, self.adapter)), axis=1)

    def _offering(
        self, speech: Speech, options: Sequence[Share], chances: Mapping[Share, float]
    ) -> Speech:
        game = game_of(self.position.scenario)
        takes = game.rest(max(options, key=chances.__getitem__))
        text = _joined(speech.text, phrases.offer(game, takes, self.position.offered))
        splits = tuple((game.rest(share), round(chance, 4)) for share, chance in chances.items())
        act = speech.act and replace(speech.act, takes=takes.counts)
        return replace(speech, text=text, act=act, splits=splits, allowed=len(options))

    def _treated(self, plain: Branch, role: Role, dials: SteeringSettings) -> Branch:
        branch = plain
        if self.speaker and dials.strength:
            branch = self.treatments[role].apply(plain, dials, self.speaker)
        added = {Role.STEERED: self.concepts, Role.CONTROL: self.concepts.random_like(plain.seed)}
        return replace(branch, steering=branch.steering + added.get(role, Direction()))


def even_splits(game: Game) -> tuple[Share, ...]:
    """Those in which the agent takes half of the units, rounded up. Many are thinned out."""
    if game.scenario.is_priced:
        return ()
    even = [one for one in game.shares() if sum(one.counts) == sum(game.whole.counts) // 2]
    return tuple(random.Random(0).sample(even, min(len(even), _MOST_SPLITS)))


def _asking_for(game: Game, takes: Share) -> str:
    """The largest number comes first, as people say it, so that a desire can lead the sentence."""
    if game.scenario.is_priced:
        return f" I can do {game.in_words(takes)}."
    held = sorted(zip(game.scenario.issues, takes.counts, strict=True), key=lambda one: -one[1])
    return f" I need {listed([issue.counted(n) for issue, n in held if n]) or 'nothing'}."


def _goes_in_circles(words: str) -> bool:
    """As in "to cook my fire for my cooking fire", where a longer word comes twice."""
    stems = re.findall(r"\b(?!need)([a-z]{4})", words.lower())
    return len(set(stems)) < len(stems)


def _finished(reply: Reply) -> Reply | None:
    """With a full stop if it lacks one. One that ran out of tokens, or stops short, is given up."""
    if not (reply.ended and (text := tidy(reply.text))) or _DANGLING.search(text):
        return None
    return replace(reply, text=f"{text}." if text[-1].isalnum() else text)


def _opening(move: Move, start: str, reply: Reply | None) -> Speech:
    """The reply, but for any offer."""
    if reply and move.cue:
        own = reply.text if move.cue.lead else reply.text[0].upper() + reply.text[1:]
        return Speech(_joined(start, own, move.after), reply.surprisals, move.act, own)
    text = _joined(move.before, move.cue.fallback if move.cue else "", move.after)
    return Speech(text, (), move.act)


def _forbidden(cue: Cue, scenario: Scenario) -> str:
    """The model's own words never hold a number, so every offer is in the offer's sentence."""
    barred = [
        one for one in scenario.issues if cue.may_name is not None and one.item not in cue.may_name
    ]
    names = [own for one in barred for own in (f"{one.item}s?", one.aliases, one.cues)]
    words = "|".join(filter(None, [_BINDING, _COUNTING, cue.avoids, *names]))
    return rf"{names_in(scenario)}|[\d$½⅓]|\b(?i:{words})\b"


def _joined(*parts: str) -> str:
    return re.sub(r" (?=[,.!?'])", "", " ".join(filter(None, parts)))


@dataclass(frozen=True)
class ReplyRequest:
    """A turn to be spoken by whoever didn't speak last. A rated one is checked for fluency."""

    history: tuple[Turn, ...]
    treatment: Treatment
    settings: SteeringSettings
    seed: int
    rated: bool = True


def speak(
    client: Client,
    speaker: Speaker,
    requests: Sequence[ReplyRequest],
    watch: Callable[[tuple[str, ...]], object] = lambda _: None,
) -> list[Speech]:
    """Generate every reply in one batch. `watch` is shown the texts as they grow."""
    agent = speaker.agent
    require_fit(agent, client.ready.model)
    branches = tuple(_branch(speaker, request) for request in requests)
    sampling = replace(SAMPLING, forbidden=forbidden_in(agent.manifest.scenario))
    replies = client.generate(Generate(branches, sampling, agent.weights), watch)
    return [Speech(_whole(reply), reply.surprisals) for reply in replies]


def forbidden_in(scenario: Scenario) -> str:
    """A pattern for what no reply may have: a speaker's name, or more of an item than there is."""
    names = [names_in(scenario)]
    most = max(issue.units for issue in scenario.issues)
    words = "|".join([*_TWO_TO_NINE[most - 1 :], _FROM_TEN])
    too_many = [*map(str, range(most + 1, 10)), r"\d\d", rf"\b(?i:{words})\b"]
    return "|".join(names + too_many if most < 10 else names)


def names_in(scenario: Scenario) -> str:
    """A pattern for the start of another speaker's line."""
    return rf"\b(?:{'|'.join(['[A-Z]', *map(re.escape, scenario.script_names)])}):"


def _branch(speaker: Speaker, request: ReplyRequest) -> Branch:
    scenario, history, settings = speaker.agent.manifest.scenario, request.history, request.settings
    side = 1 - history[-1].speaker if history else 0
    lines = (*scenario.script(history), scenario.line_start(side))
    plain = Branch(lines, request.seed, rated_after=lines if request.rated else None)
    return request.treatment.apply(plain, settings, speaker) if settings.strength else plain


def _whole(reply: Reply) -> str:
    """A reply that ran out of tokens ends at its last full sentence, if it has one."""
    sentences = None if reply.ended else re.match(r".*[.!?]", reply.text)
    return tidy(sentences[0] if sentences else reply.text)
