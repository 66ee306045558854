"""Checking each request, and handing it to the part of a loaded model that answers it."""

import os
import pkgutil
from collections.abc import Sequence

import numpy as np
import torch

from tomviz.backends.activation_cache import Caches, open_caches
from tomviz.backends.huggingface import prompts
from tomviz.backends.huggingface.agent_training import Teacher
from tomviz.backends.huggingface.completing import Completer
from tomviz.backends.huggingface.decoding import Grower
from tomviz.backends.huggingface.editing import Editor
from tomviz.backends.huggingface.embedding import embed
from tomviz.backends.huggingface.generation import Generator, Utterance
from tomviz.backends.huggingface.latentqa.engine import LatentEngine
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.packed import packed_tokens
from tomviz.backends.huggingface.prefix_cache import Prefixes
from tomviz.backends.huggingface.tracing import Tracer
from tomviz.backends.latentqa_protocol import Answer, TrainAdapter, TrainDecoder
from tomviz.backends.memory import Room
from tomviz.backends.protocol import (
    Call,
    Capture,
    Chat,
    Complete,
    Decode,
    Embed,
    Encode,
    Generate,
    GetUsage,
    Peek,
    Ready,
    Request,
    Score,
    Tokenise,
    Tokens,
    Trace,
    Traced,
    TrainAgent,
    Usage,
)
from tomviz.errors import TomvizError


class Engine:
    """It keeps the last text's keys and values, and earlier texts' up to `prefix_bytes`."""

    def __init__(self, loaded: Loaded, caches: Caches | None = None, prefix_bytes: int = 0) -> None:
        caches, config = caches or open_caches(), loaded.model.config.get_text_config()
        max_tokens = getattr(config, "max_position_embeddings", None) or np.inf
        packed = packed_tokens(loaded.model)
        self.ready = Ready(loaded.info, str(loaded.model.device), packed, max_tokens)
        self.room = Room()
        self._loaded, self._tokenizer = loaded, loaded.tokenizer
        self._editor = Editor(loaded, packed, caches, self.room)
        self._tracer = Tracer(loaded, caches.contexts)
        self._grower = Grower(loaded.model, packed, Prefixes(prefix_bytes), self.room)
        self._generator = Generator(loaded, self._grower, self.room)
        self._completer = Completer(loaded, self._grower, self.room)
        self._teacher = Teacher(loaded, self._tracer)
        self._latent = LatentEngine(loaded, self._tracer, self._tokens_of)
        self._passes = 0
        loaded.model.register_forward_pre_hook(self._count_pass)

    def answer(self, request: Request) -> object:
        match request:
            case Encode(questions):
                return [prompts.encode(self._tokenizer, question) for question in questions]
            case Decode(ids):
                return prompts.decode(self._tokenizer, ids)
            case Capture(asked):
                self._check_length("A story", max((len(one.ids) for one in asked), default=0))
                return self._editor.capture(request)
            case Score(prompt):
                self._check_length("A story", len(prompt.ids))
                return self._editor.score(request)
            case Tokenise(lines):
                return prompts.encode_lines(self._tokenizer, lines)
            case Trace():
                return self._trace(request)
            case Generate():
                utterance = self.begin(request)
                while not utterance.is_done:
                    self.advance([utterance])
                return utterance.replies
            case Complete(chats, max_tokens):
                return self._completer.complete(self._prompts_of(chats, max_tokens), max_tokens)
            case Peek(chats, layer):
                return self._completer.peek(self._prompts_of(chats), layer)
            case TrainAgent(_, lessons, steps):
                for step in steps:
                    self._tokens_of(lessons[step].lines)
                return self._teacher.teach(request)
            case Answer():
                return self._latent.answer(request)
            case TrainDecoder():
                return self._latent.teach_decoder(request)
            case TrainAdapter():
                return self._latent.teach_adapter(request)
            case Embed(embedder, texts):
                return embed(embedder, texts)
            case GetUsage():
                return Usage(self._passes, os.getpid())
            case Call(function, arguments):
                return pkgutil.resolve_name(function)(self._loaded, *arguments)

    def begin(self, request: Generate) -> Utterance:
        for lines in {branch.lines for branch in request.branches}:
            self._tokens_of(lines, request.sampling.max_tokens)
        return self._generator.begin(request)

    def advance(self, utterances: Sequence[Utterance]) -> None:
        self._generator.advance(utterances)

    def _count_pass(self, *_call: object) -> None:
        self._passes += 1

    def _trace(self, request: Trace) -> Traced:
        tokens = self._tokens_of(request.lines)
        if not (request.growing and self._grower.packs(len(tokens.ids))):
            return Traced(tokens, self._tracer.residuals(tokens.ids, request.layers))
        with torch.inference_mode():
            return Traced(tokens, self._grower.outputs(tokens.ids, request.layers).float().numpy())

    def _tokens_of(self, lines: Sequence[str], to_come: int = 0) -> Tokens:
        tokens = prompts.encode_lines(self._tokenizer, lines)
        self._check_length("A dialogue", len(tokens.ids) + to_come)
        return tokens

    def _prompts_of(self, chats: Sequence[Chat], to_come: int = 0) -> list[tuple[int, ...]]:
        encoded = [prompts.encode_chat(self._tokenizer, chat) for chat in chats]
        self._check_length("A prompt", max(map(len, encoded)) + to_come)
        return encoded

    def _check_length(self, what: str, tokens: int) -> None:
        if tokens > self.ready.max_tokens:
            raise TomvizError(
                f"{what} takes {tokens} tokens, and {self.ready.model.short_name} reads at most "
                f"{self.ready.max_tokens}. Shorten it, or choose another model."
            )
