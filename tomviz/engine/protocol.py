"""The plain data that passes between a client and the worker. Nothing here needs torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path

import numpy as np

from tomviz.core.direction import Direction
from tomviz.core.model import PEFT, ModelInfo, split_name
from tomviz.core.recipes import Recipe, Schedule
from tomviz.core.text import Messages
from tomviz.data.files import existing_folder
from tomviz.engine.forward import Differentiate, Forward, Ids
from tomviz.engine.latentqa import Answer, TrainAdapter, TrainDecoder
from tomviz.errors import TomvizError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_SPEAKER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"  # of a game
VECTORS = "dials"  # the steering vectors' name in a checkpoint


class Dtype(StrEnum):
    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"
    INT8 = "int8"
    FOUR_BIT = "4bit"

    @property
    def bits(self) -> int | None:
        """Of each weight, where they are quantised."""
        return {Dtype.INT8: 8, Dtype.FOUR_BIT: 4}.get(self)


class Priority(IntEnum):
    """A background request pauses, between two blocks, for as long as there is live work."""

    LIVE = 0
    BACKGROUND = 1


@dataclass(frozen=True)
class ModelSpec:
    """A Hugging Face model name or a local folder, and the precision to run it in.

    A taught model's name ends in a plus sign and its adapter, so it never passes for the stock one.
    """

    name: str = DEFAULT_MODEL
    dtype: Dtype = Dtype.FLOAT32

    @classmethod
    def of(cls, model: ModelInfo) -> "ModelSpec":
        return cls(model.name, Dtype(model.dtype))

    @property
    def stock(self) -> "ModelSpec":
        return ModelSpec(split_name(self.name)[0], self.dtype)

    @property
    def adapter(self) -> str | None:
        return split_name(self.name)[1]

    @property
    def peft_folder(self) -> Path | None:
        adapter = self.adapter or ""
        return Path(adapter.removeprefix(PEFT)) if adapter.startswith(PEFT) else None

    def with_adapter(self, adapter: str | None) -> "ModelSpec":
        """`adapter` is "belief" for the model's best, the id of one, or a PEFT LoRA's folder."""
        if adapter is None:
            return self
        if adapter.lower() != "belief" and (folder := _as_folder(adapter)):
            return ModelSpec(f"{self.stock.name}+{PEFT}{folder}", self.dtype)
        taught = ModelSpec(f"{self.stock.name}+{adapter.lower()}", self.dtype)
        if not taught.adapter:
            raise TomvizError(
                f"There is no adapter {adapter!r}. Give belief, such a result's id, or the "
                "folder of a PEFT LoRA."
            )
        return taught

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", _as_folder(self.name) or self.name)


@dataclass(frozen=True)
class EncoderSpec(ModelSpec):
    """A model that reads both ways. Its worker answers only `Tag` and `TrainTags`."""

    name: str = "FacebookAI/roberta-base"


def _as_folder(name: str) -> str | None:
    return str(folder.resolve()) if (folder := existing_folder(name)) else None


@dataclass(frozen=True)
class Loading:
    """How far the worker is from ready. `fraction` is known only while downloading."""

    message: str
    fraction: float | None = None


@dataclass(frozen=True)
class Ready:
    """A loaded model. Prompts longer than `packed_tokens` take the plain, slow path.

    `head_layers` are those whose heads can be read and edited together, and `mlp_layers` those
    whose MLPs can.
    """

    model: ModelInfo
    device: str
    packed_tokens: float
    max_tokens: float
    n_heads: int = 0
    head_layers: tuple[int, ...] = ()
    mlp_layers: tuple[int, ...] = ()

    def check_length(self, what: str, tokens: int) -> None:
        if tokens > self.max_tokens:
            raise TomvizError(
                f"{what} takes {tokens} tokens, and {self.model.short_name} reads at most "
                f"{self.max_tokens}. Shorten it, or choose another model."
            )


@dataclass(frozen=True)
class Question:
    """A user's turn, and the replies to choose between: `whole`, or by one token each."""

    text: str
    replies: tuple[str, ...]
    whole: bool = False


@dataclass(frozen=True)
class Prompt:
    """A question's tokens up to where its replies part, and the token that each takes next.

    Whole replies also have all their remaining tokens in `tails`. Each of `ids` spells `text` up to
    its offset in `ends`, and the reply starts at the token `reply_at`.
    """

    ids: Ids
    answers: Ids
    answer_texts: tuple[str, ...]
    stem: str
    tails: tuple[Ids, ...] = ()
    text: str = field(default="", compare=False, repr=False)
    ends: Ids = field(default=(), compare=False, repr=False)
    reply_at: int = field(default=0, compare=False, repr=False)

    @property
    def continuations(self) -> list[Ids]:
        return list(self.tails) or self.firsts

    @property
    def firsts(self) -> list[Ids]:
        """Each reply's next token alone."""
        return [(token,) for token in self.answers]

    def scores(self, logprobs: np.ndarray) -> np.ndarray:
        """Each reply's log-probability, from its continuation's along the last axis.

        A sum over tokens favours a short reply, so whole replies are each stretched to their mean
        length, and scaled to probabilities that add up to 1. Equally long ones keep their odds.
        """
        if not self.tails:
            return logprobs
        lengths = np.array([len(tail) for tail in self.tails], logprobs.dtype)
        even = logprobs * lengths.mean() / lengths
        return even - np.logaddexp.reduce(even, axis=-1, keepdims=True)


@dataclass(frozen=True)
class NextTokens:
    """What the model would say next, for n variants of a prompt.

    answers: [n, replies], as `Prompt.scores` gives them.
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
    """Predictions for n edits. `before`, [n, replies], is unedited, from each edit's own pass."""

    before: np.ndarray
    after: NextTokens


@dataclass(frozen=True)
class Tokens:
    """A text's tokens. Each has its line's number, and the offset in that line at which it ends."""

    ids: tuple[int, ...]
    lines: np.ndarray
    ends: np.ndarray


@dataclass(frozen=True)
class Encode:
    """Asks for a Prompt for each question: None where no token tells its replies apart."""

    questions: tuple[Question, ...]


@dataclass(frozen=True)
class Decode:
    """Asks for each token's text."""

    ids: tuple[int, ...]


@dataclass(frozen=True)
class Tokenise:
    """Asks for the Tokens of a text."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class Spell:
    """Asks for each prompt's Text. A string stays as it is, and messages get the chat template."""

    prompts: tuple[str | Messages, ...]
    answers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Traced:
    """`residuals` is [layers, tokens, width]."""

    tokens: Tokens
    residuals: np.ndarray


@dataclass(frozen=True)
class Lora:
    """The adapter in that file. With a `scramble` seed, it writes in random directions instead."""

    path: Path
    scramble: int | None = None

    def control(self, seed: int) -> "Lora":
        return Lora(self.path, seed)


@dataclass(frozen=True)
class Branch:
    """A text whose last line is to be finished.

    `steering`, and `loras` each at its strength, act on the text's last token and all new ones.
    With `rated_after`, the reply's tokens are also rated as a sequel to those lines, unsteered.
    If it `is_chat`, lines are a Conversation's turns, and the reply is the assistant's next one.
    `ids` are the text's tokens if they are known, and `prompt_steering` acts on all but the last.
    `marks` act on single lines near the end, which are counted from there: -2 is the last but one.
    """

    lines: tuple[str, ...]
    seed: int
    steering: Direction = field(default_factory=Direction)
    rated_after: tuple[str, ...] | None = None
    loras: Mapping[Lora, float] = field(default_factory=dict)
    is_chat: bool = False
    ids: Ids = ()
    prompt_steering: Direction = field(default_factory=Direction)
    marks: Mapping[int, Direction] = field(default_factory=dict)

    @property
    def key(self) -> object:
        vectors = tuple((layer, vector.tobytes()) for layer, vector in self.steering.items())
        edits = vectors, self.prompt_steering, tuple(self.loras.items()), tuple(self.marks.items())
        return self.lines, self.ids, self.is_chat, self.seed, self.rated_after, edits


@dataclass(frozen=True)
class Sampling:
    """A token is passed over if it is under `min_p` times as likely as the best, if it would
    make the reply match the pattern `forbidden`, or if it would repeat too long a run of tokens.

    A reply ends with its line or chat turn, or as soon as it matches the pattern `complete`. Once
    it has `enough_tokens`, it breaks off at the end of a sentence.
    """

    temperature: float
    min_p: float
    max_tokens: int
    longest_repeat: int
    forbidden: str = ""
    complete: str = ""
    enough_tokens: int | None = None


@dataclass(frozen=True)
class Generate:
    """Asks for a Reply on each branch, under the adapter in that file. Drafts come meanwhile."""

    branches: tuple[Branch, ...]
    sampling: Sampling
    adapter: Path | None = None


@dataclass(frozen=True)
class Drafts:
    """Each branch's text so far."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class Reply:
    """`ended` is false if it ran out of tokens. `surprisals` are in nats, if it was rated.

    `gap` is the white space between its prompt and its `text`.
    """

    text: str
    ended: bool
    tokens: tuple[int, ...]
    surprisals: tuple[float, ...]
    gap: str = ""


@dataclass(frozen=True)
class AgentExample:
    """A text to learn. Line i's first `unspoken[i]` characters are given, and the rest is
    predicted with the steering vectors that `labels`, [lines, vectors], turns on."""

    lines: tuple[str, ...]
    unspoken: tuple[int, ...]
    labels: np.ndarray


@dataclass(frozen=True)
class TrainAgent:
    """Asks for `steps` of a run that takes one example a step, from a Checkpoint's `state` on.

    The weights are an adapter's, and under VECTORS, [steering vectors, the recipe's layers, width].
    """

    recipe: Recipe
    examples: tuple[AgentExample, ...]
    steps: range
    state: bytes | None


@dataclass(frozen=True)
class Script:
    """Lines, and the `sequel` to learn after them, with some steering vectors turned on.

    `levels`, [lines, vectors], says how far. The last line's act from its last token on.
    """

    lines: tuple[str, ...]
    sequel: str
    levels: np.ndarray


@dataclass(frozen=True)
class TrainScripts:
    """Asks for `steps` of a run that has `total`, one of `batches` each, from `state` on.

    The weights are as TrainAgent's, with so many `dials`. `start` has them before the first step,
    unless they are new.
    """

    recipe: Recipe
    dials: int
    batches: tuple[tuple[Script, ...], ...]
    steps: range
    total: int
    state: bytes | None
    start: dict[str, np.ndarray] | None = None


@dataclass(frozen=True)
class ContrastPair:
    """One question after each telling of a story, and the index of the right reply to each."""

    questions: tuple[Question, Question]
    right: tuple[int, int]


@dataclass(frozen=True)
class TrainChoices:
    """Asks for `steps` of training a LoRA on `layers`, one of `batches` each, from `state` on.

    Every few steps, it is held to the stock model on one of `passages`. `start` has its weights
    before the first step, unless it is new.
    """

    schedule: Schedule
    layers: tuple[int, ...]
    batches: tuple[tuple[ContrastPair, ...], ...]
    steps: range
    state: bytes | None
    passages: tuple[str, ...] = ()
    start: dict[str, np.ndarray] | None = None


Sequel = tuple[tuple[int, float], ...]
"""Each token, and how much it counts."""


@dataclass(frozen=True)
class Contrasted:
    """A prompt, a sequel that a vector should make likely, and any for its opposite."""

    prompt: Ids
    positive: Sequel
    negative: Sequel = ()


@dataclass(frozen=True)
class TrainVector:
    """Asks for `start`, trained as an addition to block `layer`, a contrast a step."""

    layer: int
    start: np.ndarray
    contrasts: tuple[Contrasted, ...]


@dataclass(frozen=True)
class Nudge:
    """Questions on one story, each with two replies, and each one's `tokens` for a direction.

    With that `sign`, it should bring the first reply to the `changed`, and leave the `held` alone.
    """

    sign: int
    changed: tuple[Question, ...]
    held: tuple[Question, ...]
    tokens: tuple[Ids, ...]


@dataclass(frozen=True)
class TrainDirection:
    """Asks for `steps` of a run that has `total`, one of `batches` each, from `state` on.

    The weights are a vector for each layer of `lengths`, which it never grows longer than.
    """

    lengths: Mapping[int, float]
    batches: tuple[tuple[Nudge, ...], ...]
    steps: range
    total: int
    state: bytes | None


@dataclass(frozen=True)
class Tag:
    """Asks what the adapter in that file makes of the words that begin at `starts` in a `text`.

    The text is read after its `heading`. The answer has log-odds, [words, the adapter's outputs].
    """

    heading: str
    text: str
    starts: tuple[int, ...]
    adapter: Path | None = None


@dataclass(frozen=True)
class TrainTags:
    """Asks for `steps` of training a tagger, one of `batches` each, from `state` on.

    It makes several choices for each word, among so many `options`. Each text comes with the right
    ones, [words, choices], where -1 teaches nothing.
    """

    schedule: Schedule
    options: tuple[int, ...]
    batches: tuple[tuple[tuple[Tag, np.ndarray], ...], ...]
    steps: range
    state: bytes | None


@dataclass(frozen=True)
class ExportAdapter:
    """Asks for the files, by name, of a PEFT folder that has the adapter in that file."""

    path: Path


@dataclass(frozen=True)
class Checkpoint:
    """A run's whole state, the loss at each step just taken, and the weights so far."""

    state: bytes
    losses: tuple[float, ...]
    weights: dict[str, np.ndarray]


@dataclass(frozen=True)
class Embed:
    """Asks for a unit vector for each text, from the sentence embedder of that name."""

    embedder: str
    texts: tuple[str, ...]


Conversation = tuple[str, ...]
"""A user's turns, and the assistant's between them. The user has the first and the last."""


@dataclass(frozen=True)
class Complete:
    """Asks for the bare model's likeliest reply to each conversation."""

    conversations: tuple[Conversation, ...]
    max_tokens: int


@dataclass(frozen=True)
class ApplyTemplate:
    """Asks for each conversation's tokens under the chat template, up to where a reply starts."""

    conversations: tuple[Conversation, ...]


@dataclass(frozen=True)
class Examine:
    """Asks for a Check of each thing that depends on the model."""


@dataclass(frozen=True)
class Check:
    """Whether something works in full, and a sentence or two on how or why not."""

    topic: str
    ok: bool
    finding: str


@dataclass(frozen=True)
class GetUsage:
    """Asks for the worker's Usage."""


@dataclass(frozen=True)
class Usage:
    """The worker's process, and how many forward passes it has made at this priority."""

    passes: int
    pid: int


@dataclass(frozen=True)
class Call:
    """Asks what the function named `module:name` returns, given the loaded model and `arguments`.

    This lets `tomviz bench` time its baselines in the same process as the paths that it compares.
    """

    function: str
    arguments: tuple[object, ...]


def messages_of(conversation: Conversation) -> list[dict[str, str]]:
    return [
        {"role": ("user", "assistant")[i % 2], "content": text}
        for i, text in enumerate(conversation)
    ]


_TrainLatent = TrainDecoder | TrainAdapter
Training = TrainAgent | TrainScripts | TrainChoices | TrainDirection | TrainTags | _TrainLatent
Tokenising = Encode | Decode | Tokenise | Spell | ApplyTemplate
Speaking = Generate | Complete
_Others = Answer | Embed | Tag | TrainVector | ExportAdapter | Examine | GetUsage | Call
Request = Tokenising | Forward | Differentiate | Speaking | Training | _Others
