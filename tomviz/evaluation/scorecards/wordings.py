"""How a decoder does on questions that it never learned, beside another dialogue's activations."""

from collections.abc import Callable, Sequence
from itertools import product

from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.metrics import Tallies, by_metric, draws, share
from tomviz.evaluation.scorecards.figures import figure
from tomviz.intervals import estimate
from tomviz.latentqa.asking import Answering
from tomviz.latentqa.examples import example_of, query
from tomviz.scenarios.mentions import items_in

# Each question's metric, and the place in the speaker's order of the item that answers it.
QUESTIONS = {
    "What is {agent}'s top priority?": ("top_item_reworded", 0),
    "Which supply is {agent} keenest to get?": ("top_item_reworded", 0),
    "What does {agent} want least?": ("last_item_unseen", -1),
}


def wording_figures(
    answer: Answering, layer: int, test: Sequence[Dialogue], done: Callable[[], object]
) -> list[dict[str, object]]:
    rows = []
    for method, sources in (("latentqa", test), ("latentqa-other", [*test[1:], test[0]])):
        tallies = []
        for dialogue, source in zip(test, sources, strict=True):
            tallies.append(_tally(answer, layer, dialogue, source))
            done()
        for metric, own in by_metric(tallies).items():
            rows.append(figure(metric, method, estimate(draws(own), len(test))))
    return rows


def _tally(answer: Answering, layer: int, dialogue: Dialogue, source: Dialogue) -> Tallies:
    """An answer is right if the first item that it names is."""
    asked, scenario = (
        list(product(QUESTIONS, enumerate(dialogue.priorities or ()))),
        source.scenario,
    )
    queries = (query(scenario, len(source.turns), side, text) for text, (side, _) in asked)
    rights: dict[str, list[bool]] = {}
    for (text, (_, order)), said in zip(
        asked, answer(example_of(source, layer, queries)), strict=True
    ):
        metric, place = QUESTIONS[text]
        named = [mention.what for mention in items_in(said, scenario)]
        rights.setdefault(metric, []).append(named[:1] == [order[place]])
    return {metric: share(*own) for metric, own in rights.items()}
