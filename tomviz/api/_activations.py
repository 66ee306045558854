"""Any texts' activations, with their tokens and labels."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy

from tomviz.api._arguments import typed
from tomviz.concepts.activations import text_ids
from tomviz.core.sites import Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input
from tomviz.errors import TomvizError
from tomviz.storage import write_atomically

TOKENS = ("all", "last", "mean")
MAX_BYTES = 2_000_000_000


@typed
class Activations:
    """From `Model.activations`. `array` is [rows, layers, width], and `table` describes its rows.

    Each has its `text`'s number, its `label`, and its `position` and `token` unless it is a mean.
    """

    def __init__(self, array: np.ndarray, table: pd.DataFrame, layers: Sequence[int]) -> None:
        self.array, self.table, self.layers = array, table, list(layers)

    def __repr__(self) -> str:
        return f"<Activations of shape {self.array.shape}>"

    def _repr_html_(self) -> str:
        return str(self.table.to_html(max_rows=20))

    def save(self, path: str | Path) -> None:
        """As safetensors, with the `layers` and the `table` as JSON in its metadata."""
        table = self.table.to_json(orient="records")
        about = {"tomviz_format": "1", "layers": json.dumps(self.layers), "table": table}
        content = safetensors.numpy.save({"activations": np.ascontiguousarray(self.array)}, about)
        write_atomically(Path(path).expanduser().absolute(), content)


def read_texts(
    client: Client,
    texts: Sequence[str],
    layers: Sequence[int],
    tokens: str | Sequence[int],
    labels: Sequence[object] | None,
) -> Activations:
    if not (isinstance(texts, Sequence) and texts and all(isinstance(text, str) for text in texts)):
        raise TomvizError("Give a story, a text or a list of texts.")
    if labels is not None and len(labels) != len(texts):
        raise TomvizError(f"There are {len(texts)} texts and {len(labels)} labels.")
    places = [_places(client, text, tokens) for text in texts]
    check_bytes(sum(len(own) for _, own in places) * len(layers) * client.ready.model.width)
    arrays, rows = [], []
    for number, (ids, own) in enumerate(places):
        (found,) = client.forward(Forward([Input(ids)], Site(layers, own)))
        array = found.activations[0].swapaxes(0, 1)
        about = {"text": number, "label": None if labels is None else labels[number]}
        arrays.append(array.mean(0, keepdims=True) if tokens == "mean" else array)
        spelled = zip(own, client.decode(ids[at] for at in own), strict=True)
        each = [about | {"position": at, "token": token} for at, token in spelled]
        rows += [about] if tokens == "mean" else each
    return Activations(np.concatenate(arrays), pd.DataFrame(rows), layers)


def check_bytes(numbers: int) -> None:
    if 4 * numbers > MAX_BYTES:
        raise TomvizError(f"That is over {MAX_BYTES // 10**9} GB. Ask for fewer layers or texts.")


def _places(
    client: Client, text: str, tokens: str | Sequence[int]
) -> tuple[tuple[int, ...], list[int]]:
    """The text's tokens, and the positions that are wanted among them."""
    count, ids = len(text_ids(client, text)), client.tokenise([text]).ids
    own = list(range(len(ids) - count, len(ids)))
    if isinstance(tokens, str):
        if tokens not in TOKENS:
            raise TomvizError(f"`tokens` must be {', '.join(TOKENS)}, or a list of positions.")
        return ids, own[-1:] if tokens == "last" else own
    if not (tokens and all(at in range(-count, count) for at in tokens)):
        raise TomvizError(f"{text[:40]!r} has {count} tokens, so not those positions.")
    return ids, [own[at] for at in tokens]
