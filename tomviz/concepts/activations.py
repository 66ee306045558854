"""A text's activations, token by token, and what a concept's probe makes of them."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import expit

from tomviz.concepts.result import Concept
from tomviz.core.probe import Probe
from tomviz.core.sites import Index, Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Ids, Input
from tomviz.engine.protocol import ApplyTemplate
from tomviz.errors import TomvizError

MAX_CHARACTERS = 4_000
ANY_PROMPT = "Say something."
"""What a text that has no prompt of its own is taken to reply to."""

_ANY_REPLY = "Here is a plain sentence about nothing much."
_USUAL_SHARE = 0.4  # of an activation's length: the shipped concepts have from 0.3 to 0.5


class Pooling(StrEnum):
    """Which of a text's tokens stand for it."""

    MEAN = "mean"
    LAST = "last"

    def of(self, activations: np.ndarray) -> np.ndarray:
        """[layers, tokens, width] to [layers, width]"""
        return activations.mean(1) if self is Pooling.MEAN else activations[:, -1]


def prompt_ids(client: Client, prompts: Sequence[str]) -> list[Ids]:
    """Under the chat template, up to where the reply starts."""
    return client.call(ApplyTemplate(tuple((prompt or ANY_PROMPT,) for prompt in prompts)))


def text_ids(client: Client, text: str) -> Ids:
    """Without any token that the tokenizer puts before every text."""
    if len(text) > MAX_CHARACTERS:
        raise TomvizError(f"The text is over the limit of {MAX_CHARACTERS:,} characters.")
    if not text.strip():
        raise TomvizError("The text is empty. Write something first.")
    tokens = client.tokenise([text])
    return tuple(token for token, end in zip(tokens.ids, tokens.ends, strict=True) if end)


def read_tokens(client: Client, text: str, prompt: str | None, layers: Index) -> np.ndarray:
    """[layers, tokens, width], as a reply to the prompt, or with None as a text on its own."""
    own = text_ids(client, text)
    ids = client.tokenise([text]).ids if prompt is None else prompt_ids(client, [prompt])[0] + own
    site = Site(layers, slice(len(ids) - len(own), None))
    return client.forward(Forward([Input(ids)], site, cache=Cache.PREFIX))[0].activations[0]


def read_pooled(
    client: Client, text: str, prompt: str, layers: Index, pooling: Pooling
) -> np.ndarray:
    """[layers, width]. A last token with no prompt is read bare, as other libraries read it.

    A mean is always of a reply, since a bare text's first token has an enormous activation.
    """
    is_bare = pooling is Pooling.LAST and not prompt
    return pooling.of(read_tokens(client, text, None if is_bare else prompt, layers))


def usual_scale(client: Client, layers: Sequence[int]) -> float:
    """What makes vectors of length 1 at those layers, together, push as hard as a fitted one.

    Different layers' vectors point different ways, so their shares add in quadrature.
    """
    lengths = np.linalg.norm(read_tokens(client, _ANY_REPLY, "", layers), axis=-1).mean(1)
    return float(f"{_USUAL_SHARE / np.linalg.norm(1 / lengths):.2g}")


def score(client: Client, concept: Concept, text: str) -> float:
    """The chance that the text has the concept."""
    probe, layer, pooling = _reader_of(concept)
    return float(expit(probe(read_pooled(client, text, "", [layer], pooling)[0])))


def by_token(client: Client, concept: Concept, text: str) -> pd.DataFrame:
    """The same for each token alone."""
    probe, layer, _ = _reader_of(concept)
    chances = expit(probe(read_tokens(client, text, "", [layer])[0]))
    tokens = client.tokenise([text])
    ends = tokens.ends[tokens.ends > 0].tolist()
    spelled = [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    return pd.DataFrame({"token": spelled, "score": chances})


def _reader_of(concept: Concept) -> tuple[Probe, int, Pooling]:
    probe, fitting = concept.probe, concept.manifest.fitting
    assert fitting
    return probe, fitting.probe_layer, Pooling(fitting.tokens)
