"""Lessons for a negotiator: turns with their labels, and replies to them under outlines and dials.

A reply is put together from the turn's own reaction and the wordings of its other parts. What it
is steered to want and believe is drawn at random, so it can't be guessed from the turn.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, groupby

import numpy as np

from tomviz.core.text import listed
from tomviz.engine.protocol import Script
from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.hearing import Label, Standing, act_of
from tomviz.negotiation.agent.phrases import filled, phrase, ranked
from tomviz.negotiation.agent.script import Fact, Outline, Scene, Step, fact_for
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.game import game_of, round_price
from tomviz.negotiation.scenarios.scenario import Issue, Order, Payoffs, Scenario
from tomviz.negotiation.teaching.result import DIALS, line_of
from tomviz.negotiation.teaching.rows import Material, Row, Setting, fitted

Lesson = tuple[Script, ...]
Wanted = Callable[[Row], bool]

_CHARACTERS_A_LESSON = 1100
_DRILLS_FROM, _STEPS_A_DRILL = 650, 4
_TURNS_A_DRILL, _OUTLINES_A_TURN = 2, 4
_AT_THE_CAMPSITE, _SELLING = 0.2, 0.25  # of the rows that could be elsewhere
_SPOKEN = 0.5  # of the rows that have no reaction of their own

_BEFORE = {
    "start": [Step.TALK],
    "asked": [Step.ASK],
    "offered": [Step.OFFER, Step.OFFER, Step.COUNTER, Step.CONCEDE, Step.HOLD, Step.FINAL],
    "checking": [Step.CHECK, Step.AGREE],
}
_ANY = ["start", "asked", "offered", "offered"]
_OPEN = [Step.TALK, Step.TALK, Step.TALK, Step.ASK, Step.PROBE, Step.OFFER, Step.FINAL]
_AFTER = {
    Kind.OFFER: [
        *(Step.COUNTER, Step.COUNTER, Step.AGREE, Step.GRANT, Step.TRADE, Step.IMPROVE),
        *(Step.CONFIRM, Step.WAIT, Step.STANDS, Step.FINAL, Step.IMPOSSIBLE, Step.WARN),
    ],
    Kind.IMPOSSIBLE: [Step.IMPOSSIBLE],
    Kind.ACCEPT: [Step.DEAL, Step.DEAL, Step.CHECK, Step.CHECK, Step.NOTHING, Step.WARN],
    Kind.REFUSE: [Step.CONCEDE, Step.CONCEDE, Step.HOLD, Step.HOLD, Step.MISHEARD, Step.BYE],
    Kind.LEAVE: [Step.BYE],
    Kind.TELL: [Step.OFFER, Step.OFFER, Step.FINAL, Step.PROBE, Step.TALK, Step.REMIND],
    Kind.CHAT: [*_OPEN, Step.TALK, Step.ASK, Step.UNCLEAR],
}
_ONLY_FOR_ITEMS = {
    Step.PROBE,
    Step.GRANT,
    Step.TRADE,
    Step.IMPROVE,
    Step.WAIT,
    Step.FINAL,
    Step.STANDS,
}
_SETTLED = {Step.AGREE, Step.CHECK, Step.WARN, Step.CONFIRM, Step.DEAL, Step.BYE, Step.UNCLEAR}


@dataclass(frozen=True)
class Case:
    """A turn in its place."""

    row: Row
    setting: Setting
    scene: Scene
    standing: Standing

    @property
    def act(self) -> Act:
        return act_of(Label(self.row.label), self.scene, self.standing)


def lessons(
    material: Material, held_out: Sequence[Row], seed: int, drills_from: int = _DRILLS_FROM
) -> Iterator[Lesson]:
    """Without end. Drills come in once the model has found how to hear and to react."""
    left_out = {*map(id, held_out)}
    turns, drills = (
        kind(material, random.Random(seed + n), lambda row: id(row) not in left_out)
        for n, kind in enumerate((_on_turns, _drills))
    )
    for step in count(1):
        yield next(drills if step > drills_from and step % _STEPS_A_DRILL == 0 else turns)


def _drills(material: Material, draws: random.Random, wanted: Wanted) -> Iterator[Lesson]:
    """A few turns, each answered under several outlines that have nothing to do with it.

    A reaction takes most of an ordinary reply's loss, so these mostly have none.
    """

    def suits(row: Row) -> bool:
        return wanted(row) and not row.source and (not row.reaction or draws.random() < 0.25)

    while True:
        every = list(cases(material, draws, suits))
        starts = range(0, len(every), _TURNS_A_DRILL)
        for start in draws.sample(starts, len(starts)):
            some = every[start : start + _TURNS_A_DRILL] * _OUTLINES_A_TURN
            yield tuple(_reply(case, [], draws, is_drill=True) for case in some)


def _on_turns(material: Material, draws: random.Random, wanted: Wanted) -> Iterator[Lesson]:
    """A lesson's turns mostly share their scenario and the agent's last line."""
    while True:
        epoch, size, seen = [list[Script]()], 0, set[tuple[str, ...]]()
        for case in cases(material, draws, wanted):
            if size > _CHARACTERS_A_LESSON:
                epoch, size, seen = [*epoch, []], 0, set()
            for script in _scripts(case, draws):
                lines = (*script.lines, script.sequel)
                fresh = {lines[:n] for n in range(1, len(lines) + 1)} - seen
                size, seen = size + sum(len(own[-1]) for own in fresh), seen | fresh
                epoch[-1].append(script)
        yield from map(tuple, draws.sample(epoch, len(epoch)))


def cases(material: Material, draws: random.Random, wanted: Wanted) -> Iterator[Case]:
    """Each row once, grouped by where it is said."""
    for setting, rows in _dealt(material, draws).items():
        scenario = _scenario(setting, setting is material.sharing[0], draws)
        whens = [draws.choice(_ANY) if row.when not in _BEFORE else row.when for row in rows]
        placed = sorted(zip(whens, rows, strict=True), key=lambda own: (own[0], draws.random()))
        for when, group in groupby(placed, lambda own: own[0]):
            for at, row in enumerate(row for _, row in group if wanted(row)):
                if at % 8 == 0:
                    last, standing = _agents_line(setting, scenario, when, draws)
                own = fitted(row, setting, scenario, draws)
                scene = Scene(scenario, setting.listing, last, own.said)
                if own.when.startswith(">"):
                    scene = replace(scene, last=own.when[1:].strip())
                yield Case(own, setting, scene, standing)


def _dealt(material: Material, draws: random.Random) -> dict[Setting, list[Row]]:
    def sharing(row: Row) -> Setting:
        roomy = [own for own in material.sharing if len(own.names) >= row.items_needed]
        return roomy[0] if draws.random() < _AT_THE_CAMPSITE else draws.choice(roomy)

    dealt = {own: list(own.rows) for own in (*material.sharing, *material.selling)}
    for row in material.about_items:
        dealt[sharing(row)].append(row)
    for row in material.about_prices:
        dealt[draws.choice(material.selling)].append(row)
    for row in material.about_either:
        is_sold = draws.random() < _SELLING
        dealt[draws.choice(material.selling) if is_sold else sharing(row)].append(row)
    return dealt


def _scenario(setting: Setting, is_campsite: bool, draws: random.Random) -> Scenario:
    if is_campsite or setting.listing:
        return CAMPSITE if is_campsite else BARGAIN
    items = draws.sample(list(setting.names), len(setting.names))
    sizes = [2, 3, 3, 4, 4, 5, 6, *[8, 10, 12] * (len(items) <= 3)]
    issues = tuple(Issue(item, draws.choice(sizes), one=item.removesuffix("s")) for item in items)
    stock = listed([own.counted(own.units) for own in issues])
    heading = f"{setting.sentence} They split {stock}."
    heading = draws.choices([heading, f"Two people split some {listed(items)}."], [9, 1])[0]
    return Scenario("taught", heading, issues, Payoffs((1,) * len(issues)))


def _agents_line(
    setting: Setting, scenario: Scenario, when: str, draws: random.Random
) -> tuple[str, Standing]:
    step, game = draws.choice(_steps(_BEFORE[when], scenario)), game_of(scenario)
    takes = tuple(draws.randint(0, issue.units) for issue in scenario.issues)
    if sold := setting.listing:
        takes = (round_price(draws.uniform(0.85, 1) * sold.price, sold),)
    line = phrase(step, scenario.is_priced, draws.choice)
    if when != "start" and draws.random() < 0.4:
        line = f"{draws.choice([row.reaction for row in setting.rows])} {line}".strip()
    offer = Standing(Act(Kind.OFFER, game.turned(takes)), takes, sold.price // 2 if sold else None)
    return filled(line, game, takes), Standing() if step in (Step.TALK, Step.ASK) else offer


def _steps(steps: Sequence[Step], scenario: Scenario) -> list[Step]:
    barred = _ONLY_FOR_ITEMS if scenario.is_priced else {Step.WARN}
    return [step for step in steps if step not in barred]


def hearing_of(case: Case) -> Script:
    lines = case.scene.to_hear
    return Script(lines, f" {case.row.label}.", np.zeros((len(lines), len(DIALS)), np.float32))


def _scripts(case: Case, draws: random.Random) -> Iterator[Script]:
    """Its label, and then a reply or two: plain, and in one of its manners."""
    row = case.row
    yield hearing_of(case)
    if row.source:
        return
    manners = draws.sample(list(row.manners), len(row.manners))
    if draws.random() < (
        0.4 if manners else 0.85 if row.reaction else _SPOKEN + bool(case.act.asks) / 2
    ):
        yield _reply(case, [], draws)
    if manners:
        yield _reply(case, manners[: draws.choices([1, 2], [9, 1])[0]], draws)


def _reply(
    case: Case, manners: list[Intent], draws: random.Random, is_drill: bool = False
) -> Script:
    scenario, act, row = case.scene.scenario, case.act, case.row
    say = partial(phrase, is_priced=scenario.is_priced, choose=draws.choice)
    order = tuple(draws.sample(scenario.items, len(scenario.items)))
    top = next(iter(order), "")
    reaction = " ".join(row.manners[own] for own in manners) or row.reaction
    fact, about = fact_for(act, order)
    if is_drill and order and draws.random() < 0.2:
        asked = replace(act, asks=draws.choice(list(Topic)), about=draws.choice(order))
        fact, about = fact_for(asked, order)
    step = _step(None if is_drill else act, bool(reaction or fact), manners, scenario, draws)
    on: dict[str, str | None] = dict.fromkeys(manners)
    if order and step not in _SETTLED:
        on |= _drawn_dials(act, fact, order, draws)
    if fact is Fact.MOST and "desire" in on and draws.random() < 0.3:
        fact, about = None, ()  # as when the dials are set by hand
    if not on and step is not Step.TALK and reaction and draws.random() < 0.04:
        on, reaction = {Intent.NO_INTENTION: None}, ""
    reason = draws.choice(case.setting.reasons[top])
    need = "plea" if Intent.DESCRIBE_NEED in on else "worth" if scenario.is_priced else "most"
    tells_need = "desire" in on or fact in (Fact.MOST, Fact.WORTH)
    is_retold = draws.random() < (0.4 if tells_need else 0.02)
    story = say("worth" if scenario.is_priced else "most", mine=top, reason=reason) * is_retold
    is_said_already = fact in (None, Fact.MOST, Fact.WORTH) or (
        fact is Fact.GUESS and "belief" in on
    )
    parts = [
        reaction,
        say("belief", theirs=on["belief"] or "") if "belief" in on else "",
        "" if is_said_already else say(str(fact), item="".join(about[:1]), order=ranked(about)),
        say(need, mine=top, reason=reason) if tells_need else "",
        say("least", item=order[-1]) if Intent.NO_NEED in on else "",
        say(step),
    ]
    lines = case.scene.to_speak(Outline(step, fact, about, story))
    levels = _levels(on, lines, scenario.items) * draws.uniform(0.7, 1.2)
    return Script(lines, f" {' '.join(filter(None, parts))}\n", levels)


def _step(
    act: Act | None,
    has_words: bool,
    manners: Sequence[Intent],
    scenario: Scenario,
    draws: random.Random,
) -> Step:
    """One that could follow the act, or with none, any."""
    steps = _steps(_AFTER.get(act.kind, _OPEN) if act else list(Step), scenario)
    if act and act.asks is Topic.OFFER and act.kind is Kind.ASK:
        steps = _steps([Step.OFFER, Step.REMIND, Step.FINAL], scenario)
    if Intent.DISCOVER_PREFERENCE in manners:
        steps = [step for step in steps if step not in (Step.ASK, Step.PROBE)]
    return draws.choice([step for step in steps if has_words or step is not Step.TALK])


def _drawn_dials(
    act: Act, fact: Fact | None, order: Order, draws: random.Random
) -> dict[str, str | None]:
    """Those that are on, each with any item that it is about."""
    on: dict[str, str | None] = {}
    if draws.random() < (0.7 if fact is Fact.GUESS else 0.45 if act.needs else 0.18):
        on["belief"] = draws.choice([*order, *act.needs[:1]])
    if draws.random() < (0.7 if fact is Fact.MOST else 0.18):
        on["desire"] = order[0]
        on |= {Intent.DESCRIBE_NEED: None} if draws.random() < 0.4 else {}
    if fact is None and draws.random() < 0.06:
        on[Intent.NO_NEED] = order[-1]
    return on


def _levels(on: Mapping[str, str | None], lines: Sequence[str], items: Order) -> np.ndarray:
    levels = np.zeros((len(lines), len(DIALS)), np.float32)
    for dial, item in on.items():
        levels[-1, DIALS.index(dial)] = 1
        if item:
            levels[line_of(item, items), DIALS.index(f"{dial} at item")] = 1
    return levels
