"""How much an adapter, or a smaller precision, changes a model's perplexity on ordinary text.

    python benchmarks/perplexity.py --adapter belief
    python benchmarks/perplexity.py --dtype int8 --dtype 4bit --texts 12

Each is compared with the stock model in float32. The texts are people's own: CaSiNo's test
dialogues, and Python's reference manual.
"""

from argparse import ArgumentParser
from pydoc_data.topics import topics

import numpy as np

from tomviz.core.intervals import mean
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Input
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.engine.subject import subject
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.dialogues.corpus import published
from tomviz.negotiation.dialogues.dialogue import Split

TEXTS, TOKENS = 24, 192


def surprisals(client: Client, texts: list[str]) -> np.ndarray:
    """Each text's mean, in nats a token."""
    ids = [client.tokenise([text]).ids[:TOKENS] for text in texts]
    found = client.forward(Forward([Input(own[:1], [own[1:]]) for own in ids], cache=Cache.PREFIX))
    return np.array([-f.logprobs[0, 0] / (len(own) - 1) for f, own in zip(found, ids, strict=True)])


def measure(spec: ModelSpec, sources: dict[str, list[str]]) -> list[np.ndarray]:
    with Worker(spec) as worker:
        return [surprisals(Client(worker), texts) for texts in sources.values()]


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--texts", type=int, default=TEXTS, help="how many from each source")
    change = parser.add_mutually_exclusive_group(required=True)
    change.add_argument("--adapter", help="belief, such an adapter's id, or a PEFT folder")
    change.add_argument("--dtype", type=Dtype, choices=list(Dtype), nargs="+", action="extend")
    given = parser.parse_args()
    if given.texts < 2:
        parser.error("an interval needs at least 2 texts")
    dtypes = given.dtype or [Dtype.FLOAT32]
    changed = [subject(given.model, dtype, given.adapter) for dtype in dtypes]
    dialogues = published("casino", Split.TEST, given.texts)
    pages = [*topics.values()][: given.texts]
    sources = {
        "CaSiNo": ["\n".join(turn.text for turn in own.turns) for own in dialogues],
        "Python's manual": [" ".join(own.split()[:TOKENS]) for own in pages],
    }
    stock = measure(ModelSpec(given.model), sources)
    for spec in changed:
        how = f"with {given.adapter}" if given.adapter else f"in {spec.dtype}"
        for name, before, after in zip(sources, stock, measure(spec, sources), strict=True):
            rise = mean(after - before)
            low, value, high = np.expm1([rise.low, rise.value, rise.high])
            print(
                f"{name}: {np.exp(before.mean()):.2f} stock, {np.exp(after.mean()):.2f} {how}, "
                f"{value:+.1%} (95% interval {low:+.1%} to {high:+.1%}, n = {rise.n})",
                flush=True,
            )


if __name__ == "__main__":
    main()
