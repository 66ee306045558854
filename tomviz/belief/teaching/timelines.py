"""Timelines of people and a thing, drawn at random, each with a twin that differs in one way."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tomviz.belief.teaching.world import NOBODY, Event, Kind, World


@dataclass(frozen=True)
class Act:
    """One sentence of a timeline. `name` is a list of wordings in timelines.toml.

    `seed` chooses its words, so that it keeps them in a twin.
    """

    name: str
    people: tuple[str, ...] = ()
    state: int = 0
    seed: int = 0


Timeline = tuple[Act, ...]
Told = list[tuple[Event, ...]]
LABELLED, HELD = 0, 1
"""A container's states: what its label says, and what it holds at first."""

_AT_THE_SCENE = {"leave", "put", "move", "look", "stay", "open", "close", "swap", "saw", "missed"}
_FACE_TO_FACE = {"inform", "fib", "chat"}
_AWAY = {"enter", "return", "rejoin", "wander", "spy", "arrive"}
_ASIDES = {"idle", "stay", "wander", "locate", "furnish", "opaque", "lacks", "close", "chat"}
_OPPOSITES = {"saw": "missed", "missed": "saw", "leave": "stay"}
_OPPOSITES |= dict.fromkeys(("spy", "look", "tell", "claim", "confide", "return"), "idle")
_OPPOSITES |= dict.fromkeys(("inform", "fib"), "chat")
_SEQUELS = {"inform": 40, "fib": 15, "look": 5, "chat": 1, "move": 1, "leave": 1, "rejoin": 2}
_WEIGHTS = {"leave": 5, "move": 6, "return": 2.5, "tell": 1, "look": 0.4, "spy": 0.6}


def events_of(timeline: Sequence[Act]) -> Told | None:
    """Each act's events, or None if one of them can't happen when it does."""
    world, told, last_there = World(), Told(), dict[str, int]()
    for at, act in enumerate(timeline):
        before, after = timeline[max(at - 1, 0)], timeline[min(at + 1, len(timeline) - 1)]
        if not _is_possible(act, before, world):
            return None
        told.append(_events(act, after, world, last_there))
        for event in told[-1]:
            world.undergo(event)
        last_there |= dict.fromkeys(world.present | world.hidden, at)
    return told


def structure(timeline: Timeline) -> str:
    """What happens and to whom, whatever the words and the asides."""
    acts = [act for act in timeline if act.name not in _ASIDES]
    roles = list(dict.fromkeys(one for act in acts for one in act.people))
    return " ".join(f"{act.name}{[*map(roles.index, act.people)]}" for act in acts)


def transfer(draws: random.Random, people: Sequence[str], length: int, asides: float) -> Timeline:
    """People come and go, move the thing among three places, and speak of it."""
    late = people[-1:] if len(people) > 2 and draws.random() < 0.3 else ()
    early = tuple(people[: len(people) - len(late)])
    acts = (
        [Act("enter", (one,)) for one in early] if draws.random() < 0.4 else [Act("gather", early)]
    )
    acts += [Act("furnish")] * (draws.random() < asides)
    acts.append(Act(draws.choice(["put", "show"]), (draws.choice(early),)))
    wanted, places = len(acts) + length, draws.choice([2, 3])
    for name in draws.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=8 * length):
        who = tuple(draws.sample(people, 2))
        is_new = not any(who[0] in act.people for act in acts)
        name = "enter" if is_new else name
        more = [Act(name, who if name == "tell" else who[:1], draws.randrange(places))]
        if name == "move" and draws.random() < 0.15:
            more.append(Act(draws.choice(["saw", "missed"]), who[::-1]))
        if len(acts) < wanted and events_of(acts + more):
            acts += more
    return _with_asides(draws, acts, people, asides)


def reunion(draws: random.Random, people: Sequence[str], asides: float) -> Timeline:
    """The thing is moved while someone is away. They come back, and the story goes on."""
    absent, mover = draws.sample(people, 2)
    acts = [Act("gather", tuple(people)), Act("put", (draws.choice([absent, absent, mover]),))]
    acts += [Act("leave", (absent,)), Act("move", (mover,), 1)]
    acts.append(draws.choice([Act("return", (absent,)), Act("rejoin", (absent, mover))]))
    wanted = len(acts) + draws.choice([0, 1, 1, 1, 2, 3])
    for name in draws.choices(list(_SEQUELS), list(_SEQUELS.values()), k=60):
        who = tuple(draws.sample(people, 2))
        more = Act(name, who if name in {*_FACE_TO_FACE, "rejoin"} else who[:1], draws.randrange(3))
        acts += [more] * bool(len(acts) < wanted and events_of([*acts, more]))
    return _with_asides(draws, acts, people, asides / 2)


def procession(draws: random.Random, people: Sequence[str], asides: float) -> Timeline:
    """Everyone leaves in turn, and some move the thing first. Some return, and then they talk."""
    acts, state = list[Act](), 0
    for visit in range(draws.choice([1, 1, 2])):
        party = tuple(draws.sample(people, draws.randint(2, len(people)) if visit else len(people)))
        acts += [Act("gather", party), Act("show", party, state)]
        for one in party:
            if draws.random() < 0.55:
                state = draws.choice([own for own in range(4) if own != state])
                acts.append(Act("move", (one,), state))
            elif draws.random() < 0.7:
                acts.append(Act("stay", (one,)))
            acts.append(Act("leave", (one,)))
        acts.append(Act("regroup", party))
    for name in draws.choice([(), (), ("announce", "claim"), ("announce", "claim"), ("claim",)]):
        who = draws.sample(people, 2 if name == "claim" else len(people))
        acts.append(Act(name, tuple(who), draws.randrange(4)))
    return _with_asides(draws, acts, people, asides / 2)


def surprise(draws: random.Random, people: Sequence[str], asides: float) -> Timeline:
    """A container doesn't hold what its label says. One person finds it, and another comes by."""
    finder, visitor = people[:2]
    acts = [Act("find", (finder,)), Act("label", (finder,))]
    acts += [Act("opaque", (finder,))] * (draws.random() < 0.6)
    if draws.random() < 0.8:
        acts.append(Act("open", (finder,), HELD))
        acts += [Act("lacks")] * (draws.random() < 0.5) + [Act("close", (finder,))]
    else:
        acts.append(Act("holds", (), HELD))
    acts.append(Act("arrive", (visitor, finder)))
    for _ in range(draws.choice([0, 0, 1, 2, 3])):
        name, who = draws.choice(["leave", "swap", "confide", "open"]), draws.sample(people[:2], 2)
        more = Act(name, tuple(who if name == "confide" else who[:1]), draws.choice([HELD, 2]))
        acts += [more] * bool(events_of([*acts, more]))
    return _with_asides(draws, acts, people[:2], asides / 2)


def twins(draws: random.Random, timeline: Timeline) -> Iterator[tuple[str, Timeline]]:
    """Some timelines that differ from this in one way, with its name. Not all are possible."""
    people = sorted({one for act in timeline for one in act.people})
    for at in draws.sample(range(1, len(timeline)), len(timeline) - 1):
        act, rest = timeline[at], [*timeline[:at], *timeline[at + 1 :]]
        if act.name in _ASIDES:
            continue
        way = draws.random()
        if way < 0.55:
            rest.insert(max(1, at + draws.choice([-3, -2, -1, -1, 1, 1, 2, 3])), act)
            yield "the order of events", tuple(rest)
        elif way < 0.75 and act.people:
            other = draws.choice([one for one in people if one != act.people[0]])
            swap = {act.people[0]: other, other: act.people[0]}
            later = (
                replace(own, people=tuple(swap.get(one, one) for one in own.people))
                for own in timeline[at:]
            )
            yield "who it was", (*timeline[:at], *later)
        elif act.name in _OPPOSITES:
            rest.insert(at, replace(act, name=_OPPOSITES[act.name]))
            yield "whether it happened", tuple(rest)


def _is_possible(act: Act, before: Act, world: World) -> bool:
    who = act.people[0] if act.people else ""
    if act.name in _AT_THE_SCENE and who not in world.present:
        return False
    if act.name in _AWAY and who in world.present:
        return False
    if act.name in _FACE_TO_FACE and not world.present.issuperset(act.people):
        return False
    believed = world.beliefs.get((who,))
    match act.name:
        case "inform" | "fib":
            heard, is_true = world.beliefs.get(act.people[1:]), act.state == world.state
            has_news = believed == world.state != heard is not None and act.state != heard
            return has_news and is_true == (act.name == "inform") and len(world.present) == 2
        case "rejoin":
            return believed is not None and act.people[1] in world.present
        case "move" | "swap":
            return believed == world.state is not None and act.state != world.state
        case "put" | "show":
            return bool(world.present) and world.state in (None, act.state)
        case "saw" | "missed":
            return before.name == "move" and before.people == act.people[1:]
        case "look" | "confide":
            return act.state == world.state and (act.name == "look" or believed == world.state)
        case "open":
            return world.state in (None, act.state) and (who,) in world.beliefs
        case "tell":
            has_news = believed == act.state == world.state != world.beliefs.get(act.people[1:])
            is_away = act.people[1] not in world.present | world.hidden
            return is_away and (has_news or (who in world.present and believed is not None))
        case "claim" | "announce":
            return believed is not None and not world.present
        case "spy":
            return who not in world.hidden
        case "return":
            return believed is not None
        case "enter" | "arrive":
            return believed is None
        case "gather" | "regroup":
            return not world.present
        case "lacks" | "close":
            return world.state is not None
    return True


def _events(act: Act, after: Act, world: World, last_there: dict[str, int]) -> tuple[Event, ...]:
    who, state = act.people[:1], act.state
    match act.name:
        case "gather":
            return (Event(Kind.HERE, act.people),)
        case "enter" | "return" | "rejoin" | "find":
            return (Event(Kind.HERE, who),)
        case "leave" | "wander":
            return (Event(Kind.GONE, who),)
        case "spy":
            return (Event(Kind.HIDES, who),)
        case "move" if after.name == "missed":
            return (Event(Kind.SET, tuple(sorted(world.present - {after.people[0]})), state),)
        case "put" | "show" | "move" | "swap" | "open":
            return (Event(Kind.SET, (), state),)
        case "holds":
            return (Event(Kind.SET, NOBODY, state),)
        case "look":
            return (Event(Kind.SEES, tuple(sorted(world.present))),)
        case "label":
            return (Event(Kind.ASSUMES, tuple(sorted(world.present)), LABELLED),)
        case "arrive":
            return Event(Kind.HERE, who), Event(Kind.ASSUMES, who, LABELLED)
        case "tell" | "confide" | "inform" | "fib":
            return (Event(Kind.TELLS, act.people, state),)
        case "claim" | "announce":
            # People believe someone who was at the scene after them, and nobody else.
            since = {one: last_there.get(one, -1) for one in act.people}
            trusting = tuple(one for one in since if since[one] < since[who[0]])
            doubting = tuple(one for one in act.people[1:] if one not in trusting)
            return Event(Kind.TELLS, who + trusting, state), Event(Kind.INSISTS, who + doubting)
    return ()


def _with_asides(
    draws: random.Random, acts: list[Act], people: Sequence[str], share: float
) -> Timeline:
    for _ in range(sum(draws.random() < share for _ in acts)):
        name = draws.choice(["idle", "idle", "idle", "stay", "wander"])
        more = list(acts)
        more.insert(draws.randint(1, len(acts) + 1), Act(name, (draws.choice(people),)))
        acts = more if events_of(more) else acts
    return tuple(replace(act, seed=draws.getrandbits(32)) for act in acts)
