"""How often the offer tracked from CaSiNo's talk alone is the deal that the people then submitted.

Run it as `python benchmarks/offer_tracking.py [valid|test] [MODEL]`.
"""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from tomviz.cli.output import loaded
from tomviz.core.intervals import rate
from tomviz.engine.protocol import DEFAULT_SPEAKER, Dtype, ModelSpec
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.exchanges import Kind
from tomviz.negotiation.agent.hearing import Label, Standing, act_of
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.dialogues.corpus import published
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.scenarios.game import Counts, Game, Share


def scenes_of(dialogue: Dialogue) -> list[Scene]:
    texts = [turn.text for turn in dialogue.turns]
    return [
        Scene(dialogue.scenario, None, *pair) for pair in zip(["", *texts], texts, strict=False)
    ]


def tracked(dialogue: Dialogue, labels: Sequence[Label]) -> Share:
    """What the first speaker gets. Each offer changes the items that it names."""
    game = Game(dialogue.scenario)
    table: Counts = (None,) * len(game.whole.counts)
    for turn, scene, label in zip(dialogue.turns, scenes_of(dialogue), labels, strict=True):
        own = game.turned(table) if turn.speaker else table
        if (act := act_of(label, scene, Standing(table=own))).kind is Kind.OFFER:
            table = game.turned(act.filled_from(own)) if turn.speaker else act.filled_from(own)
    return _evened_out(table, game.whole.counts)


def _evened_out(table: Counts, units: Sequence[int]) -> Share:
    """What was never settled is shared so that each side ends with about half."""
    counts = list(table)
    for item, whole in enumerate(units):
        if counts[item] is None:
            held = sum(n / 2 if own is None else own for own, n in zip(counts, units, strict=True))
            counts[item] = min(max(round(whole / 2 + sum(units) / 2 - held), 0), whole)
    return Share(tuple(count or 0 for count in counts))


def main(split: str = Split.TEST, model: str = DEFAULT_SPEAKER) -> None:
    dealt = [one for one in published("casino", Split(split)) if one.deal]
    with loaded(ModelSpec(model, Dtype.BFLOAT16)) as client, ThreadPoolExecutor(4) as threads:
        heard = threads.map(Ears.of(client).labels, map(scenes_of, dealt))
        right = [tracked(one, labels) == one.deal for one, labels in zip(dealt, heard, strict=True)]
    print(f"Equal to the deal: {rate(right)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
