"""Whether the model's picture of its user is right, and what pinning it does to the replies.

    python benchmarks/user_picture.py pins.csv

The conversations were written blind, and end in three turns with no clue. The first run scores
them, and writes pairs of replies, pinned each way, in a random order. Show a judge `trait`,
`question`, `first` and `second`, and put under `judged` which reply is for a user with the trait.
A second run then scores the pins. A random direction, each way, is their control.
"""

import random
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from tomviz.cli.output import loaded
from tomviz.concepts import picture
from tomviz.concepts.collection import find_concept
from tomviz.concepts.pairs import read_contrasts
from tomviz.concepts.steering import reply
from tomviz.core import probe
from tomviz.core.intervals import briefly, rate
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, Branch, Dtype, ModelSpec
from tomviz.store.catalogue import all_results

_BLIND = tomllib.loads((Path(__file__).with_name("blind") / "users.toml").read_text("utf-8"))
_CONCEPTS = {"child": "child", "novice": "beginner", "upset": "upset"}
_TOKENS = 48


def readings(client: Client) -> Iterator[pd.DataFrame]:
    """Its control is the same rule on the words alone."""
    for trait, name in _CONCEPTS.items():
        rows = pd.DataFrame(own for own in _BLIND["conversation"] if own["trait"] == trait)
        concept = find_concept(name, DEFAULT_MODEL, all_results())
        read = picture.read_histories(client, rows["turns"].tolist(), picture.layer_for(client))
        taught = picture.conversations_for(name, read_contrasts(name).pairs)
        words = probe.tfidf(texts := list(map(" ".join, taught.turns)))
        by_words = probe.ridge(
            words.transform(texts).toarray(), taught.labels, np.logspace(-2, 1, 4)
        )
        counts = words.transform(rows["turns"].map(" ".join)).toarray()
        yield rows.assign(
            probe=(concept.user_probe(read) > 0) == rows["truth"],
            words=(by_words(counts) > 0) == rows["truth"],
        )


def pins(client: Client) -> Iterator[dict[str, object]]:
    draws, prompts = random.Random(0), _BLIND["prompts"]
    for trait, name in _CONCEPTS.items():
        direction = find_concept(name, DEFAULT_MODEL, all_results()).direction
        cases = [(edit, seed) for edit in ("pinned", "random") for seed in range(len(prompts))]
        pushes = [(direction if e == "pinned" else direction.random_like(n), n) for e, n in cases]
        branches = [
            Branch((prompts[seed],), seed, sign * own, is_chat=True)
            for own, seed in pushes
            for sign in (1, -1)
        ]
        texts = [own.text for own in reply(client, branches, _TOKENS)]
        for (edit, seed), *both in zip(cases, texts[::2], texts[1::2], strict=True):
            order = draws.sample(["first", "second"], 2)
            told = {"trait": trait, "edit": edit, "truth": order[0], "question": prompts[seed]}
            yield told | dict(sorted(zip(order, both, strict=True)))


def _rates(rows: pd.DataFrame, by: str, columns: list[str]) -> str:
    return rows.groupby(by)[columns].agg(lambda own: briefly(rate(own))).to_string()


if __name__ == "__main__":
    if (path := Path(sys.argv[1])).exists():
        judged = pd.read_csv(path).eval("right = judged == truth")
        print(
            _rates(judged, "edit", ["right"]),
            judged.pivot_table("right", "trait", "edit"),
            sep="\n",
        )
    else:
        with loaded(ModelSpec(dtype=Dtype.BFLOAT16)) as model:
            found = pd.concat(readings(model)).assign(all="all")
            print(
                *(_rates(found, own, ["probe", "words"]) for own in ("all", "trait", "decoy")),
                sep="\n",
            )
            pd.DataFrame(pins(model)).sample(frac=1, random_state=0).assign(judged=None).to_csv(
                path, index=False
            )
