"""The agent's words, spoken plainly, steered, or under a control.

The model writes a whole reply to a move's outline, with a slot where each side's amounts go. As it
writes, it is kept from any token that would make the reply say other than the move does.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tomviz.core.direction import Direction
from tomviz.data.tables import tidy
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Generate, Sampling
from tomviz.negotiation.agent.exchanges import Act, Role, Speech
from tomviz.negotiation.agent.phrases import draft, filled, phrase, wordings_of
from tomviz.negotiation.agent.script import MINE, YOURS, Outline, Scene, Step
from tomviz.negotiation.scenarios.game import game_of
from tomviz.negotiation.scenarios.scenario import Scenario, item_pattern
from tomviz.negotiation.steering import (
    PLAIN,
    PROMPTING,
    Speaker,
    SteeringMethod,
    SteeringSettings,
    Treatment,
)
from tomviz.negotiation.teaching.result import Negotiator

WatchDrafts = Callable[[Mapping[Role, str]], object]

SAMPLING = Sampling(temperature=0.3, min_p=0.2, max_tokens=96, longest_repeat=24)
_TRIES = 3
_NO_WORDS = "I see."
_GETS = r"(?:'ll|'d| will| would| can| could)? (?:take|get|keep|have)"
_OWNERS = {MINE: rf"\bI{_GETS}", YOURS: rf"\byou{_GETS}"}
_AMOUNT = r"\d+|one|two|three|four|five|six|seven|eight|nine|ten|all|both|half|can (?:have|take)"
_NEVER = (
    r"\b(?:User|Agent|Plan|Heard|Earlier|Draft):",
    r"\bI(?:'m| am) (?:an? )?(?:real |actual )?(?:human|person|man|woman)\b",
    r"\bI (?:saw|watched|ate|drank|slept|drove|went)\b",
    r"\b(?P<said>(?:[\w']+ ){3}[\w']+)\b.*\b(?P=said)\b",
    r"\b(?P<echo>(?:[\w']+ ){1,2}[\w']+)[.,!] (?P=echo)\b",
    rf"[]$[%{{}}<>*^~=_|]|[{MINE}{YOURS}](?:\w| \d)",
    r"\b(?:take|get|keep) \d|\bI (?:take|keep) (?!it\b|that\b|@)\S",
)
# Words by which the user knows what a reply does. Only a step whose draft has them may use them.
_SIGNS = ("do you mean (?:that|a)", r"(?:is it|we have) a deal\?")
_PROPOSES = r"(?:how about|what if|suppose)\b"
_NOT_A_SELLERS = (
    r"\bof these\b|\b(?:need|matters) (?:most|least)\b",
    r"\bI(?:'ll|'d| will| can)? (?:pay|buy|bid|(?:take|get) it for)\b",
)
_CLOSES = r"(?:it's|it is|that's|got|(?<!\bdo we )have) a deal\b|^\W*deal\b|\bI accept\b"


def lineup(method: SteeringMethod) -> dict[Role, Treatment]:
    return dict(zip(Role, (PLAIN, method, PROMPTING, method.control), strict=True))


@dataclass(frozen=True)
class Voice:
    """One turn's speaking, in each role. `concepts` steer the steered reply too.

    A model with no negotiator as its `speaker` is shown examples, and asked to reword a draft.
    """

    client: Client
    speaker: Speaker | None
    treatments: Mapping[Role, Treatment]
    scene: Scene
    seed: int
    concepts: Direction

    def speak(
        self, outline: Outline, act: Act, dials: SteeringSettings, watch: WatchDrafts
    ) -> dict[Role, Speech]:
        """The plain draft stands in for a role in which every try fails."""
        scenario, agent = self.scene.scenario, self.speaker and self.speaker.agent
        game, plainly = game_of(scenario), draft(outline, scenario.is_priced)
        fill = partial(filled, game=game, user_takes=act.takes and game.turned(act.takes))
        is_taught = isinstance(agent, Negotiator)
        lines = self.scene.to_speak(outline) if is_taught else self.scene.to_reword(plainly)
        sampling = replace(SAMPLING, forbidden=forbidden(outline, scenario))
        # It was taught at a strength of 1, so only a harder push may cost it fluency.
        rated = lines if abs(dials.strength) > 1 or self.concepts or not is_taught else None
        spoken: dict[Role, Speech] = {}

        def show(texts: Sequence[str]) -> None:
            drafts = {role: own.text for role, own in spoken.items()}
            drafts.update(zip(due, map(fill, texts), strict=True))
            watch({role: drafts[role] for role in self.treatments})

        for seed in range(self.seed, self.seed + _TRIES):
            if not (due := [role for role in self.treatments if role not in spoken]):
                break
            plain = Branch(lines, seed, rated_after=rated)
            branches = tuple(self._treated(plain, role, dials) for role in due)
            request = Generate(branches, sampling, agent.weights if agent else None)
            for role, reply in zip(due, self.client.generate(request, show), strict=True):
                words = tidy(reply.text)
                if words and reply.ended and not re.search(sampling.forbidden, f"{words}\n"):
                    spoken[role] = Speech(fill(words), reply.surprisals, act, fill(words))
        stand_in = Speech(fill(plainly) or _NO_WORDS, (), act)
        return {role: spoken.get(role, stand_in) for role in self.treatments}

    def _treated(self, plain: Branch, role: Role, dials: SteeringSettings) -> Branch:
        branch = plain
        if self.speaker and dials.strength:
            branch = self.treatments[role].apply(plain, dials, self.speaker)
        added = {Role.STEERED: self.concepts, Role.CONTROL: self.concepts.random_like(plain.seed)}
        return replace(branch, steering=branch.steering + added.get(role, Direction()))


def forbidden(outline: Outline, scenario: Scenario) -> str:
    """A pattern for the start of any reply that would be false to its outline, or to the agent."""
    step = phrase(outline.step, scenario.is_priced)
    items = item_pattern(scenario).pattern
    rules = [*_NEVER, r"\d" if scenario.is_priced else rf"\b(?:{_AMOUNT})(?: of)?(?: the)? {items}"]
    rules += _NOT_A_SELLERS * scenario.is_priced
    wordings = wordings_of(outline.step, scenario.is_priced)
    if YOURS in step and not re.search(_PROPOSES, " ".join(wordings).lower()):
        rules.append(_PROPOSES)
    asks = all(own.endswith("?") for own in wordings)
    needed = [*outline.about, *[r"\?\s*$"] * asks]
    for slot, owner in _OWNERS.items():
        rules.append(f"{slot}.*{slot}" if slot in step else slot)
        needed += [slot] * (slot in step)
        rules += [] if scenario.is_priced else [f"^(?!.*{owner} {slot}).*{slot}"]
    if MINE in step:
        rules.append(f"^[^{MINE}{YOURS}]*[{MINE}{YOURS}][^{MINE}{YOURS}]*[.!?]")
    for words in _SIGNS:
        (needed if re.search(words, step.lower()) else rules).append(words)
    rules += ["change my offer"] * (outline.step is not Step.STANDS)
    if outline.step is Step.DEAL:
        needed.append("(?:it's|we have) a deal:")
    else:
        rules.append(_CLOSES)
    return "(?i)" + "|".join([*rules, *(rf"^(?!.*{own}).*\n" for own in needed)])
