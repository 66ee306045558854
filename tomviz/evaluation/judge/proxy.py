"""The stand-in for a judge: which reply's sentence embedding is nearer the human turn's."""

from collections.abc import Sequence

import numpy as np

from tomviz.engine.client import Client
from tomviz.evaluation.judge.verdicts import Outcome, Pair

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def similarities(client: Client, replies: Sequence[str], humans: Sequence[str]) -> np.ndarray:
    """The cosine of each reply and its human turn. Equal texts get exactly equal embeddings."""
    texts = sorted({*replies, *humans}, key=lambda text: (len(text), text))
    vectors = dict(zip(texts, client.embed(EMBEDDER, texts), strict=True))
    return np.array([vectors[a] @ vectors[b] for a, b in zip(replies, humans, strict=True)])


def judge_by_proxy(client: Client, pairs: Sequence[Pair]) -> list[Outcome]:
    replies = [text for pair in pairs for text in pair.texts]
    humans = [pair.turn.human for pair in pairs for _ in pair.texts]
    near = similarities(client, replies, humans).reshape(-1, 2)
    return [Outcome.of(own - other) for own, other in near]
