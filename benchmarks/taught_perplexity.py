"""How much the belief adapter changes a model's perplexity on ordinary text.

    python benchmarks/taught_perplexity.py [MODEL]

The texts are people's own: CaSiNo's test dialogues, and Python's reference manual.
"""

import sys
from pydoc_data.topics import topics

import numpy as np

from tomviz.core.intervals import mean
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Input
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.dialogues.corpus import published
from tomviz.negotiation.dialogues.dialogue import Split

TEXTS, TOKENS = 24, 192


def surprisals(client: Client, texts: list[str]) -> np.ndarray:
    """Each text's mean, in nats a token."""
    ids = [client.tokenise([text]).ids[:TOKENS] for text in texts]
    found = client.forward(Forward([Input(own[:1], [own[1:]]) for own in ids], cache=Cache.PREFIX))
    return np.array([-f.logprobs[0, 0] / (len(own) - 1) for f, own in zip(found, ids, strict=True)])


def main() -> None:
    dialogues = published("casino", Split.TEST, TEXTS)
    sources = {
        "CaSiNo": ["\n".join(turn.text for turn in own.turns) for own in dialogues],
        "Python's manual": [" ".join(own.split()[:TOKENS]) for own in topics.values()][:TEXTS],
    }
    stock, measured = ModelSpec(sys.argv[1] if sys.argv[1:] else DEFAULT_MODEL), []
    for spec in (stock, stock.with_adapter("belief")):
        with Worker(spec) as worker:
            measured.append([surprisals(Client(worker), texts) for texts in sources.values()])
    for name, before, after in zip(sources, *measured, strict=True):
        rise = mean(after - before)
        low, value, high = np.expm1([rise.low, rise.value, rise.high])
        print(
            f"{name}: {np.exp(before.mean()):.2f} stock, {np.exp(after.mean()):.2f} taught, "
            f"{value:+.1%} (95% interval {low:+.1%} to {high:+.1%}, n = {rise.n})"
        )


if __name__ == "__main__":
    main()
