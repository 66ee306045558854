"""How often the model rewrites a story exactly, and how often it says so when it doesn't.

    python benchmarks/rewrites.py [blind] [validation] [bigtom] [timelines] [speed]

BigToM's stories took no part in teaching, and are checked against their shipped rewrites. The
timelines have structures and retellings that were held out, and only what is left out is checked.
"""

import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median

from tomviz.belief.rewrite.learned import missed_sentences, rewrite_by_model
from tomviz.belief.rewrite.lessons import timelines
from tomviz.belief.rewrite.marked import WORDS, read_marked
from tomviz.belief.rewrite.shipped import shipped_rewrite
from tomviz.belief.stories.sources import load_stories
from tomviz.cli.output import loaded
from tomviz.core.intervals import briefly, rate
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import ModelSpec

_MARKED = {
    "blind": Path(__file__).with_name("blind") / "stories.toml",
    "validation": WORDS / "validation.toml",
}
_TIMELINES, _TIMED = 100, 10


def outcomes(name: str) -> Iterator[tuple[bool, bool]]:
    """Whether each is right, and whether it is flagged."""
    if name in _MARKED:
        for marked in read_marked(_MARKED[name]):
            told = rewrite_by_model(marked.story)
            yield marked.is_retold_by(told), bool(told.doubts)
    elif name == "bigtom":
        for story in load_stories(name).stories:
            told, read = rewrite_by_model(story), shipped_rewrite(story)
            assert read
            is_same = (told.true_belief, told.false_belief) == (read.true_belief, read.false_belief)
            yield is_same, bool(told.doubts)
    else:
        for story, lines in islice(timelines(1, held_out=True), _TIMELINES):
            right, own = (
                "".join(w for w, is_cut in told if not is_cut)
                for told in (lines, missed_sentences(story))
            )
            yield (
                "".join(right.split()) == "".join(own.split()),
                bool(rewrite_by_model(story).doubts),
            )


def passes() -> float:
    """A rewrite's time, in plain passes of the default model over the same story."""
    ratios = []
    with loaded(ModelSpec()) as client:
        for story in load_stories("prose", limit=_TIMED).stories:
            ids, start = client.tokenise([story.true_belief.asked]).ids, time.perf_counter()
            client.forward(Forward([Input(ids)], top_k=1))
            between = time.perf_counter()
            rewrite_by_model(story)
            ratios.append((time.perf_counter() - between) / (between - start))
    return median(ratios)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*_MARKED, "bigtom", "timelines", "speed"]:
        if name == "speed":
            print(f"A rewrite takes {passes():.2f} plain passes.")
            continue
        right, flagged = zip(*outcomes(name), strict=True)
        silent = [not (own or doubt) for own, doubt in zip(right, flagged, strict=True)]
        named = {"right": right, "flagged": flagged, "wrong with no flag": silent}
        print(
            name, *(f"{n}: {sum(own)}, {briefly(rate(own))}" for n, own in named.items()), sep="; "
        )
