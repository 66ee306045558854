"""What a smaller precision does to a shipped study's answers and flips, and what it costs.

    python benchmarks/precisions.py STUDY DTYPE [number of stories]

The study's first stories are read again. Those that it kept are edited again too, at its headline
layer and α, if it carries that layer's activations.
"""

import sys
import time
from statistics import median

from tomviz.belief.result import Version
from tomviz.belief.study import live
from tomviz.belief.study.estimates import cell_stories, headline
from tomviz.belief.study.material import stories_of
from tomviz.belief.study.result import ANSWERED, TRUE_BELIEF, Study
from tomviz.cli.output import loaded
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.store.catalogue import find


def main(name: str, dtype: str, count: str = "20") -> None:
    study = find(Study, name=name)
    head, kind, stories = headline(study), study.projections[0], stories_of(study)
    pairs = study.pairs(head.layer)
    flipped = cell_stories(study, kind, head.layer, head.alpha).set_index("story")["flipped"]
    answers, flips, seconds = [], [], []
    with loaded(ModelSpec(study.manifest.model.name, Dtype(dtype))) as client:
        for row in study.stories[study.stories["status"].isin(ANSWERED)][: int(count)].iloc:
            story, start = stories[row["story"]], time.perf_counter()
            found = live.answers_to(study, client, story)
            seconds.append(time.perf_counter() - start)
            answers += [v.is_right(*found[v]) == v.is_right(*v.chances_in(row)) for v in Version]
            if pairs and story.id in flipped:
                curve = live.edit_curve(study, client, story, kind, head.layer, pairs, [head.alpha])
                flips.append(curve.at(head.alpha)[TRUE_BELIEF.edit]["flipped"] == flipped[story.id])
    print(f"Answers unchanged: {sum(answers)} of {len(answers)}")
    print(f"Flips unchanged: {sum(flips)} of {len(flips)}")
    print(f"Reading a story: {median(seconds):.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
