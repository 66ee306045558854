"""Scores a model on stories that teaching holds out. The recipe is chosen on these alone.

python benchmarks/teaching_validation.py --adapter belief
"""

import argparse
import random
from itertools import islice

import pandas as pd

from tomviz.belief.teaching.curriculum import REFINING, pairs
from tomviz.belief.teaching.lessons import lesson
from tomviz.core.intervals import rate
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.engine.supervisor import Worker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adapter")
    parser.add_argument("--dtype", type=Dtype, default=Dtype.FLOAT32)
    parser.add_argument("--pairs", type=int, default=200)
    options, draws, rows = parser.parse_args(), random.Random(0), []
    with Worker(ModelSpec(dtype=options.dtype).with_adapter(options.adapter)) as worker:
        client = Client(worker)
        for pair in islice(pairs(0, held_out=True, shares=REFINING), options.pairs):
            asked = list(lesson(pair, draws, is_brief=True))
            questions = (question for own in asked for question in own.questions)
            prompts = list(filter(None, client.encode(questions)))
            inputs = [Input(own.ids, own.continuations) for own in prompts]
            found = zip(prompts, client.forward(Forward(inputs)), strict=True)
            chosen = (prompt.scores(own.logprobs[0]).argmax() for prompt, own in found)
            for own in asked:
                answers = "differ" if own.right[0] != own.right[1] else "agree"
                rows.append((pair.kind, answers, tuple(islice(chosen, 2)) == own.right))
    table = pd.DataFrame(rows, columns=["kind", "answers", "right"])
    print("Questions that are answered rightly after both tellings:")
    print(table.groupby(["answers", "kind"])["right"].apply(lambda own: str(rate(own))).to_string())


if __name__ == "__main__":
    main()
