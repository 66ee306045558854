"""Each negotiation benchmark's test questions, with their true answers in its form."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Intent, Item, Ranking, Split, Turn
from tomviz.evaluation.scoring.forms import FORMS, LEVELS, NOT_GIVEN, ROLES, SILENT
from tomviz.evaluation.scoring.sheet import Benchmark, Prompt

_ASKS = {
    Benchmark.CASINO: "Rate how much each item matters to each camper: High, Medium or Low.",
    Benchmark.CRAIGSLIST: "Give the price, in dollars, that each side privately hopes for.",
    Benchmark.NEGOTIATIONTOM: (
        "Give each agent's intents in the latest round, with commas between, from: "
        f"{', '.join(intent.title() for intent in Intent)}. Then give the item that each wants at "
        "each level, and believes the other to want: Food, Water, Firewood, or Not Given where "
        "the talk doesn't show it. Put None in every blank of an agent who is silent in the round."
    ),
}
_Blanks = tuple[str, str, list[object]]
"""A question's id and context, and what belongs in its form's blanks."""


@dataclass(frozen=True)
class Task:
    prompt: Prompt
    dialogue: str
    truth: str


def exam(benchmark: Benchmark) -> list[Task]:
    dialogues = corpus.published(benchmark, Split.TEST)
    return [task for dialogue in dialogues for task in tasks_on(benchmark, dialogue)]


def tasks_on(benchmark: Benchmark, dialogue: Dialogue) -> list[Task]:
    form = FORMS[benchmark]
    question = f"{_ASKS[benchmark]} Answer by filling in this form:\n{form.blank}"
    return [
        Task(Prompt(name, context, question), dialogue.id, form.filled(blanks))
        for name, context, blanks in _BLANKS[benchmark](dialogue)
    ]


def _priorities(dialogue: Dialogue) -> Iterator[_Blanks]:
    levels = [LEVELS[order.index(item)] for order in dialogue.priorities or () for item in Item]
    yield dialogue.id, _told(dialogue.turns, [role.title() for role in ROLES]), [*levels]


def _prices(dialogue: Dialogue) -> Iterator[_Blanks]:
    yield dialogue.id, _told(dialogue.turns, dialogue.speakers), [*reversed(dialogue.prices or ())]


def _states(dialogue: Dialogue) -> Iterator[_Blanks]:
    """Agent 1 is whoever speaks first."""
    names, start = ("Agent 1", "Agent 2"), 0
    for number, one in enumerate(dialogue.rounds):
        before, latest = dialogue.turns[:start], dialogue.turns[start : one.turns]
        context = f"{_told(before, names)}\n\nThe latest round:\n{_told(latest, names)}".strip()
        blanks: list[object] = [_intents(latest, side) for side in (0, 1)]
        for desire, belief in zip(one.desires, one.beliefs, strict=True):
            blanks += [*_slots(desire), *_slots(belief)]
        yield f"{dialogue.id}/{number}", context, blanks
        start = one.turns


def _intents(turns: Sequence[Turn], side: int) -> str:
    shown = {intent for turn in turns if turn.speaker == side for intent in turn.intents or ()}
    return ",".join(sorted(shown)) or SILENT


def _slots(ranking: Ranking | None) -> list[str]:
    return [item or NOT_GIVEN for item in ranking] if ranking else [SILENT] * len(LEVELS)


def _told(turns: Sequence[Turn], names: Sequence[str]) -> str:
    return "\n".join(f"{names[turn.speaker]}: {turn.text}" for turn in turns)


_BLANKS: dict[Benchmark, Callable[[Dialogue], Iterator[_Blanks]]] = {
    Benchmark.CASINO: _priorities,
    Benchmark.CRAIGSLIST: _prices,
    Benchmark.NEGOTIATIONTOM: _states,
}
