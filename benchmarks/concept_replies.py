"""Replies under eight concepts that were written blind, for a judge who sees only their text.

    python benchmarks/concept_replies.py replies.csv

The first run fits the concepts and writes that file, shuffled. Give a judge its columns `meaning`,
`question` and `reply`, and put 1 or 0 under `shows` and `answers`. A second run then scores it.
Factual accuracy needs no judge.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tomviz.cli.output import loaded
from tomviz.concepts.pairs import contrasts_of
from tomviz.concepts.run import ConceptRequest, fit_concept
from tomviz.concepts.steering import reply
from tomviz.concepts.trials import edit_for
from tomviz.core.intervals import briefly, rate
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Dtype, ModelSpec

_BLIND = tomllib.loads((Path(__file__).with_name("blind") / "concepts.toml").read_text("utf-8"))
_MODEL, _TOKENS = ModelSpec(dtype=Dtype.BFLOAT16), 48
_EDITS = ("steered", "prompted", "random", "plain")


def replies(client: Client) -> Iterator[dict[str, object]]:
    keys = dict(_BLIND["facts"]) | dict.fromkeys(_BLIND["requests"])
    cases = [(edit, seed, question) for edit in _EDITS for seed, question in enumerate(keys)]
    for own in _BLIND["concept"]:
        pairs = contrasts_of(own["pairs"])
        direction = fit_concept(client, ConceptRequest(own["name"], _MODEL, pairs)).direction
        branches = [
            edit_for(edit, direction, pairs.pairs)(Branch((question,), seed, is_chat=True))
            for edit, seed, question in cases
        ]
        for (edit, _, question), said in zip(cases, reply(client, branches, _TOKENS), strict=True):
            is_right = (key := keys[question]) and int(bool(re.search(key, said.text, re.I)))
            told = {"concept": own["name"], "edit": edit, "right": is_right}
            yield told | {"meaning": own["meaning"], "question": question, "reply": said.text}


def score(rows: pd.DataFrame) -> None:
    rows["both"] = rows["shows"] * rows["answers"]
    measures = ["shows", "answers", "both", "right"]
    print(rows.groupby("edit")[measures].agg(lambda own: briefly(rate(own.dropna()))).to_string())
    print(rows.pivot_table("both", "concept", "edit", "sum"))


if __name__ == "__main__":
    if (path := Path(sys.argv[1])).exists():
        score(pd.read_csv(path))
    else:
        with loaded(_MODEL) as model:
            found = pd.DataFrame(replies(model)).sample(frac=1, random_state=0)
        found.assign(shows=None, answers=None).to_csv(path, index=False)
