"""Putting a dialogue and questions about it in the form that the decoder takes."""

from collections.abc import Iterable

from tomviz.engine.latentqa import DecoderExample, Query
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.scenarios.scenario import Scenario


def example_of(dialogue: Dialogue, layer: int | None, queries: Iterable[Query]) -> DecoderExample:
    """It holds only as much of the dialogue as its queries see."""
    asked = tuple(queries)
    turns = dialogue.turns[: max(one.lines for one in asked) - 1]
    speakers = (-1, *(turn.speaker for turn in turns))
    return DecoderExample(dialogue.scenario.script(turns), speakers, layer, asked)


def query(scenario: Scenario, turns: int, agent: int, question: str, answer: str = "") -> Query:
    """A question after the first `turns` turns, in which `{agent}` is that speaker."""

    def named(text: str) -> str:
        own, other = scenario.script_names[agent], scenario.script_names[1 - agent]
        return text.replace("{agent}", own).replace("{user}", other)

    return Query(turns + 1, named(question), answer and f" {named(answer)}")


def cost_of(example: DecoderExample) -> int:
    """The decoder's work in characters, for telling the time left."""
    return len("".join([*example.lines, *(one.question + one.answer for one in example.queries)]))
