"""Steering an agent: what it can be steered toward, the ways to do it, and the control of each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from tomviz.core.direction import MAX_STRENGTH, Direction
from tomviz.core.model import ModelInfo
from tomviz.engine.protocol import Branch
from tomviz.errors import MissingError, TomvizError
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.latentqa.result import AimAdapter, Decoder
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.scenarios.scenario import Order, Scenario
from tomviz.negotiation.teaching.result import Negotiator, line_of
from tomviz.registry import Registry
from tomviz.store.catalogue import ranked
from tomviz.store.migrations import RERUN

METHODS: Registry["SteeringMethod"] = Registry("steering method")
DEFAULT_METHOD = "dials"
DEFAULT_STRENGTH = 1.0

INTENT_PHRASES = {
    Intent.BUILD_RAPPORT: "make friendly small talk",
    Intent.CALLOUT_FAIRNESS: "call out what is unfair",
    Intent.DESCRIBE_NEED: "explain a need",
    Intent.DISCOVER_PREFERENCE: "ask what the other wants",
    Intent.NO_INTENTION: "just offer or agree",
    Intent.NO_NEED: "say what isn't needed",
    Intent.PROMOTE_COORDINATION: "propose a trade",
    Intent.SHOW_EMPATHY: "show sympathy",
    Intent.UNDERMINE_REQUIREMENTS: "question the other's need",
}
_MANNERS = {
    "Kind": Intent.SHOW_EMPATHY,
    "Curious": Intent.DISCOVER_PREFERENCE,
    "Deal-maker": Intent.PROMOTE_COORDINATION,
    "Sceptical": Intent.UNDERMINE_REQUIREMENTS,
}

TrainAdapterFor = Callable[[str], AimAdapter]


def labels_of(scenario: Scenario, intents: Iterable[Intent] = Intent) -> tuple[str, ...]:
    """All that an agent can be steered toward, each spelled like "intent:no-need"."""
    states = (f"{state}:{item}" for state in ("desire", "belief") for item in scenario.items)
    return (*states, *(f"intent:{intent}" for intent in intents))


@dataclass(frozen=True)
class SteeringSettings:
    """`belief` is the item that the agent takes the user to want most. Intents run from 0 to 1.

    A `strength` below 0 reverses every dial, which serves as a control.
    """

    desire: str | None = None
    belief: str | None = None
    intents: Mapping[Intent, float] = field(default_factory=dict)
    strength: float = DEFAULT_STRENGTH

    def __post_init__(self) -> None:
        if not abs(self.strength) <= MAX_STRENGTH:
            raise TomvizError(
                f"The strength must be from -{MAX_STRENGTH:g} to {MAX_STRENGTH:g}, "
                f"not {self.strength:g}."
            )

    @classmethod
    def of(cls, label: str, strength: float = DEFAULT_STRENGTH) -> "SteeringSettings":
        """With one label turned on."""
        kind, _, name = label.partition(":")
        if kind == "intent":
            return cls(intents={Intent(name): 1.0}, strength=strength)
        desire, belief = (name, None) if kind == "desire" else (None, name)
        return cls(desire, belief, strength=strength)

    @classmethod
    def typed(
        cls,
        scenario: Scenario,
        desire: str | None,
        belief: str | None,
        intents: Iterable[Intent],
        strength: float = DEFAULT_STRENGTH,
    ) -> "SteeringSettings":
        """From the items' names as a person typed them."""
        desire, belief = (scenario.find_item(name) if name else None for name in (desire, belief))
        return cls(desire, belief, dict.fromkeys(intents, 1.0), strength)

    @property
    def levels(self) -> dict[str, float]:
        """How far each label is turned on, for those that are."""
        levels = {f"intent:{intent}": level for intent, level in self.intents.items()}
        levels |= {f"desire:{self.desire}": 1.0} if self.desire else {}
        return levels | ({f"belief:{self.belief}": 1.0} if self.belief else {})


def presets_for(scenario: Scenario) -> dict[str, SteeringSettings]:
    needs = {
        word.capitalize(): SteeringSettings(item, intents={Intent.DESCRIBE_NEED: 1})
        for word, item in scenario.needs.items()
    }
    return needs | {name: SteeringSettings(intents={own: 1}) for name, own in _MANNERS.items()}


def refuse_to_train(label: str) -> AimAdapter:
    """For callers that mustn't train, such as a public dashboard."""
    raise MissingError(
        f"There is no adapter for {label} yet. Ask the host to run `tomviz train adapter`."
    )


@dataclass(frozen=True)
class Speaker:
    """`own` has the ids of those of the user's own `adapters` that are turned on.

    A negotiator's dials point at one of the scenario's `items`, of which it needs `least` least.
    """

    agent: Agent | Negotiator
    adapters: dict[str, AimAdapter] = field(default_factory=dict)
    train: TrainAdapterFor = refuse_to_train
    own: tuple[str, ...] = ()
    items: Order = ()
    least: str | None = None

    @classmethod
    def of(
        cls,
        agent: Agent | Negotiator,
        results: Sequence[object],
        scenario: Scenario,
        train: TrainAdapterFor = refuse_to_train,
    ) -> Self:
        """With any adapters that its model has."""
        speaker = cls(agent, train=train, items=scenario.items)
        with suppress(MissingError):
            speaker.adapters.update(find_adapters(agent.manifest.model, results, scenario))
        return speaker

    def own_adapter(self, name: str) -> str:
        """The id of the one adapter for a person's own question whose id contains `name`."""
        own = [key for key, one in self.adapters.items() if not one.manifest.aim.label]
        if len(found := [key for key in own if name.lower() in key]) != 1:
            known = ", ".join(own) or "none"
            raise TomvizError(f"{name!r} must fit the id of one adapter of your own: {known}.")
        return found[0]

    def adapter(self, label: str) -> AimAdapter:
        """The one that steers toward `label`, which is trained now if there is none."""
        if label not in self.adapters:
            self.adapters[label] = self.train(label)
        return self.adapters[label]


def find_adapters(
    model: str | ModelInfo, results: Sequence[object], scenario: Scenario
) -> dict[str, AimAdapter]:
    """Its decoder's: for each label the one that trained most, and people's own by their ids.

    Those that were trained through an earlier shipped decoder still serve.
    """
    decoder = find_trained(Decoder, model, results, scenario=scenario)
    ids = {decoder.id, *(was for was, now in RERUN.items() if now == decoder.id)}
    found = ranked(AimAdapter, among=results, where=lambda one: one.manifest.decoder in ids)
    return {adapter.manifest.aim.label or adapter.id: adapter for adapter in reversed(found)}


@dataclass(frozen=True)
class Treatment:
    """One way to generate a reply. Its `name` is stored, and its `phrase` fits in a sentence.

    `apply` is given the plain reply's branch, and returns it with other lines, vectors or LoRAs.
    """

    name: str
    title: str
    phrase: str
    apply: Callable[[Branch, SteeringSettings, Speaker], Branch]


@dataclass(frozen=True, kw_only=True)
class SteeringMethod(Treatment):
    """Its `control` disturbs the model as much, with nothing of the settings' meaning.

    If it `has_strength`, a comparison chooses one on validation turns. If it `needs_adapters`, it
    is offered only on models with a LatentQA decoder. `about` is for a tooltip.
    """

    control: Treatment
    has_strength: bool = True
    needs_adapters: bool = False
    about: str = ""
    order: int = 99


PLAIN = Treatment("plain", "Plain", "the plain agent", lambda plain, *_: plain)


def treatments() -> dict[str, Treatment]:
    """Every method, then every control, and last the plain agent."""
    controls = sorted((method.control for method in METHODS.values()), key=lambda one: one.name)
    named: dict[str, Treatment] = {}
    for one in (*METHODS.values(), *controls, PLAIN):
        if named.setdefault(one.name, one) is not one:
            raise TomvizError(f"Two steering methods or controls are called {one.name!r}.")
    return named


def title_of(name: str) -> str:
    """A stored name stands for itself if the plugin that gave it a title isn't loaded."""
    return found.title if (found := treatments().get(name)) else name


def phrase_of(name: str) -> str:
    return found.phrase if (found := treatments().get(name)) else name


def vectors_for(settings: SteeringSettings, agent: Agent) -> Direction:
    """What to add to the residual stream at each of the agent's layers."""
    gains = agent.manifest.gains
    if settings.desire and not settings.intents:
        settings = replace(settings, intents=gains.with_desire)
    levels = settings.levels.items()
    dials = (gains.of(label) * level * agent.dial(label) for label, level in levels)
    return settings.strength * sum(dials, Direction())


def add_vectors(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    if isinstance(agent := speaker.agent, Agent):
        return replace(plain, steering=vectors_for(settings, agent))
    steering, marks = Direction(), defaultdict[int, Direction](Direction)
    for label, level in settings.levels.items():
        kind, _, name = label.partition(":")
        spared = speaker.least if name == Intent.NO_NEED else None
        dial, item = (name, spared) if kind == "intent" else (kind, name)
        steering += settings.strength * level * agent.dial(dial)
        if item:
            mark = settings.strength * level * agent.dial(f"{dial} at item")
            marks[line_of(item, speaker.items)] += mark
    return replace(plain, steering=steering, marks=dict(marks))


def add_random(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    steered = add_vectors(plain, settings, speaker)
    marks = {at: own.random_like(plain.seed - at) for at, own in steered.marks.items()}
    return replace(plain, steering=steered.steering.random_like(plain.seed), marks=marks)


RANDOM_DIRECTION = Treatment("random", "Random direction", "a random direction", add_random)
VECTORS = SteeringMethod(
    DEFAULT_METHOD,
    "Dials",
    "dial steering",
    add_vectors,
    control=RANDOM_DIRECTION,
    about="Dials add learned vectors to the activations.",
    order=1,
)
METHODS.add(VECTORS)


def add_adapters(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    levels = {speaker.adapter(label): level for label, level in settings.levels.items() if level}
    levels |= {adapter: 1.0 for name, adapter in speaker.adapters.items() if name in speaker.own}
    loras = {adapter.lora: settings.strength * level for adapter, level in levels.items()}
    return replace(plain, loras=loras)


def add_scrambled(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    """The same adapters, with the directions that they write in scrambled."""
    loras = add_adapters(plain, settings, speaker).loras
    return replace(plain, loras={one.control(plain.seed): s for one, s in loras.items()})


LORA = SteeringMethod(
    "latentqa",
    "LatentQA",
    "LatentQA",
    add_adapters,
    control=Treatment("scrambled", "Scrambled adapter", "a scrambled adapter", add_scrambled),
    needs_adapters=True,
    about="LatentQA turns on adapters, each trained until a decoder reading the activations gives "
    "the wanted answer.",
    order=0,
)
METHODS.add(LORA)


def add_instruction(plain: Branch, settings: SteeringSettings, _speaker: Speaker) -> Branch:
    """A stage direction in the script, which leaves the activations alone."""
    *said, line_start = plain.lines
    aims = [f"needs {settings.desire} most and will ask for it"] if settings.desire else []
    aims += [f"thinks the other needs {settings.belief} most"] if settings.belief else []
    aims += [f"will {INTENT_PHRASES[i]}" for i, level in settings.intents.items() if level]
    instruction = f"({line_start.partition(':')[0]} {' and '.join(aims)}.)\n"
    return replace(plain, lines=(*said, instruction, line_start)) if aims else plain


PROMPTING = SteeringMethod(
    "prompted",
    "Prompting",
    "prompting",
    add_instruction,
    control=RANDOM_DIRECTION,
    has_strength=False,
    about="Prompting adds the dials to the script as words, and pushes on nothing.",
    order=2,
)
METHODS.add(PROMPTING)
