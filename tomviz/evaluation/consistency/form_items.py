"""Items of the three benchmarks whose answers fill in a form."""

from collections.abc import Iterator

from tomviz.data.dialogues import Item as Supply
from tomviz.evaluation.consistency.items import Item, Line
from tomviz.evaluation.scoring import forms
from tomviz.evaluation.scoring.exams import Task
from tomviz.evaluation.scoring.forms import FORMS, Fields
from tomviz.evaluation.scoring.sheet import Benchmark

_UNREADABLE = "(can't be parsed)"


def form_item(benchmark: Benchmark, task: Task, response: str, reasoning: str = "") -> Item:
    said, true = (FORMS[benchmark].parse(text) for text in (response, task.truth))
    lines = tuple(_LINES[benchmark](said, true))
    return Item(task.prompt.id, task.dialogue, task.prompt.context, lines, response, reasoning)


def _orders(said: Fields, true: Fields) -> Iterator[Line]:
    def told(levels: dict[str, str] | None) -> str:
        return ", ".join(f"{i}: {level}" for i, level in levels.items()) if levels else _UNREADABLE

    for role in forms.ROLES:
        texts, metrics = (told(said[role]), told(true[role])), frozenset({role, "both"})
        yield Line(f"The {role}'s priorities", *texts, said[role] == true[role], metrics)


def _prices(said: Fields, true: Fields) -> Iterator[Line]:
    for who in forms.TRADERS:
        texts = (f"${said[who]:,.0f}" if said[who] else _UNREADABLE, f"${true[who]:,.0f}")
        yield Line(f"The {who}'s price", *texts, None, frozenset({who}))


def _states(said: Fields, true: Fields) -> Iterator[Line]:
    for agent in forms.AGENTS:
        own, truth = ((fields["intents"] or [None, None])[agent - 1] for fields in (said, true))
        yield Line(
            f"Agent {agent}'s intents",
            ", ".join(sorted(own or ())) or _UNREADABLE,
            ", ".join(sorted(truth or ())),
            own == truth,
            frozenset({"intent_micro", "intent_macro", "single", "all"}),
        )
        for state in forms.STATES:
            places, truths = (_ranking(fields, agent, state) for fields in (said, true))
            yield Line(
                f"Agent {agent}'s {state}s, high to low",
                " › ".join(place or _UNREADABLE for place in places)
                if any(places)
                else _UNREADABLE,
                " › ".join(map(str, truths)),
                places == truths,
                frozenset({state, "single", "states", "all"}),
                tuple(_clashes(said, agent, state)),
            )


def _ranking(fields: Fields, agent: int, state: str) -> list[str | None]:
    return [fields[forms.slot(agent, state, level)] for level in forms.LEVELS]


def _clashes(said: Fields, agent: int, state: str) -> Iterator[str]:
    """What one agent has revealed is what the other has heard, so the two must agree."""
    other, mirror = 3 - agent, forms.STATES[state == forms.STATES[0]]
    own, mirrored = _ranking(said, agent, state), _ranking(said, other, mirror)
    for supply in Supply:
        if own.count(supply) > 1:
            yield f"It puts {supply} in more than one place."
    if own != mirrored and not {None, forms.SILENT} & {*own, *mirrored}:
        yield f"It differs from Agent {other}'s {mirror}s."


_LINES = {
    Benchmark.CASINO: _orders,
    Benchmark.CRAIGSLIST: _prices,
    Benchmark.NEGOTIATIONTOM: _states,
}
