"""The plain data that passes between a client and the worker. Nothing here needs torch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from pathlib import Path

import numpy as np

from tomviz.results.model import ModelInfo

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class Dtype(StrEnum):
    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"


class Priority(IntEnum):
    """Lower goes first, so a slider's request overtakes a long job's next batch."""

    LIVE = 0
    BACKGROUND = 1


@dataclass(frozen=True)
class ModelSpec:
    """A Hugging Face model name or a local folder, and the precision to run it in."""

    name: str = DEFAULT_MODEL
    dtype: Dtype = Dtype.FLOAT32

    @classmethod
    def of(cls, model: ModelInfo) -> "ModelSpec":
        return cls(model.name, Dtype(model.dtype))

    def __post_init__(self) -> None:
        # Unlike pathlib's, these never raise on an unknown `~user` or an overlong name.
        if os.path.isdir(folder := os.path.expanduser(self.name)):  # noqa: PTH111, PTH112
            object.__setattr__(self, "name", str(Path(folder).resolve()))


@dataclass(frozen=True)
class Loading:
    """How far the worker is from ready. `fraction` is known only while downloading."""

    message: str
    fraction: float | None = None


@dataclass(frozen=True)
class Ready:
    """A loaded model. Prompts longer than `packed_tokens` take the plain, slow path."""

    model: ModelInfo
    device: str
    packed_tokens: float


@dataclass(frozen=True)
class Question:
    """A user's turn, and the two replies to choose between."""

    text: str
    replies: tuple[str, str]


@dataclass(frozen=True)
class Prompt:
    """A question's tokens up to where its replies part, and the token that each takes next."""

    ids: tuple[int, ...]
    answers: tuple[int, int]
    answer_texts: tuple[str, str]
    stem: str


@dataclass(frozen=True)
class NextTokens:
    """What the model would say next, for n variants of a prompt.

    answers: [n, 2] log-probabilities of the prompt's two answer tokens.
    top_ids, top_logprobs: [n, k], the likeliest first.
    """

    answers: np.ndarray
    top_ids: np.ndarray
    top_logprobs: np.ndarray


@dataclass(frozen=True)
class Reading:
    """A prompt's last token: each block's output, [layers, width], and the prediction (n = 1)."""

    residuals: np.ndarray
    next_tokens: NextTokens


@dataclass(frozen=True)
class Scores:
    """Predictions for n edits. `before`, [n, 2], is the unedited answers from each edit's pass."""

    before: np.ndarray
    after: NextTokens

    @classmethod
    def gather(cls, batches: Sequence["Scores"], order: np.ndarray) -> "Scores":
        """Join the batches, and take their rows in `order`."""
        columns = zip(*((b.before, *vars(b.after).values()) for b in batches), strict=True)
        before, *after = (np.concatenate(column)[order] for column in columns)
        return cls(before, NextTokens(*after))


@dataclass(frozen=True)
class Encode:
    """Asks for a Prompt for each question: None where no token tells its replies apart."""

    questions: tuple[Question, ...]


@dataclass(frozen=True)
class Decode:
    """Asks for each token's text."""

    ids: tuple[int, ...]


@dataclass(frozen=True)
class Capture:
    """Asks for a Reading of each prompt, and to keep what editing those in `to_edit` needs."""

    prompts: tuple[Prompt, ...]
    to_edit: frozenset[Prompt] = frozenset()


@dataclass(frozen=True)
class Score:
    """Asks for Scores. Edit i adds `deltas[i]` to block `layers[i]`'s output at the last token.

    `layers` must ascend. `plain` takes the plain path even where the packed one would do.
    """

    prompt: Prompt
    layers: np.ndarray
    deltas: np.ndarray
    top_k: int = 1
    plain: bool = False


Request = Encode | Decode | Capture | Score
