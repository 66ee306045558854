"""What a smaller precision does to a shipped study's answers and flips, and what it costs.

    python benchmarks/precisions.py STUDY DTYPE [number of stories]

The study's first kept stories are read and edited again, at its headline layer and α.
"""

import sys
import time
from statistics import median

import psutil

from tomviz.artifacts.catalogue import find_study
from tomviz.artifacts.kinds.study import TRUE_BELIEF, Version
from tomviz.backends.protocol import Dtype, ModelSpec
from tomviz.cli.output import loaded
from tomviz.perspective import live
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.analysis.tables import cell_stories
from tomviz.perspective.material import stories_of


def main(name: str, dtype: str, count: str = "20") -> None:
    study = find_study(name)
    head, kind, stories = headline(study), study.projections[0], stories_of(study)
    pairs, stored = study.pairs(head.layer), study.kept.set_index("story")[: int(count)]
    assert pairs
    flipped = cell_stories(study, kind, head.layer, head.alpha).set_index("story")["flipped"]
    answers, flips, seconds = [], [], []
    with loaded(ModelSpec(study.manifest.model.name, Dtype(dtype))) as client:
        for story, row in stored.iterrows():
            start = time.perf_counter()
            curve = live.edit_curve(
                study, client, stories[story], kind, head.layer, pairs, [head.alpha]
            )
            seconds.append(time.perf_counter() - start)
            flips.append(curve.at(head.alpha)[TRUE_BELIEF.edit]["flipped"] == flipped[story])
            answers += [
                own.is_right(*curve.answers[own]) == own.is_right(*own.chances_in(row))
                for own in Version
            ]
        memory = max(child.memory_info().rss for child in psutil.Process().children(True))
    print(f"Answers unchanged: {sum(answers)} of {len(answers)}")
    print(f"Flips unchanged: {sum(flips)} of {len(flips)}")
    print(f"A new story takes {median(seconds):.1f} s, and the worker holds {memory / 1e9:.1f} GB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
