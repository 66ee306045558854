"""Answering requests on one loaded model, from the cache where it can."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import lru_cache

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch import Tensor

from tomviz.errors import TomvizError
from tomviz.serving import prompts
from tomviz.serving.cache import open_caches
from tomviz.serving.completing import Completer
from tomviz.serving.embedding import embed
from tomviz.serving.generation import Generator
from tomviz.serving.latentqa.engine import LatentEngine
from tomviz.serving.latentqa.protocol import Answer, TeachAdapter, TeachDecoder
from tomviz.serving.loading import Loaded
from tomviz.serving.packed import Context, packed_path_for
from tomviz.serving.plain import PlainPath
from tomviz.serving.protocol import (
    Capture,
    Chat,
    Complete,
    Decode,
    Drafts,
    Embed,
    Encode,
    Generate,
    NextTokens,
    Peek,
    Prompt,
    Reading,
    Ready,
    Request,
    Score,
    Scores,
    Teach,
    Tokenise,
    Tokens,
    Trace,
    Traced,
)
from tomviz.serving.teaching import Teacher
from tomviz.serving.tracing import Tracer
from tomviz.serving.trie import pack

_ROWS = 768  # of one reading pass: enough to keep its matrix products efficient
_TOP_K = 5


class Engine:
    def __init__(self, loaded: Loaded) -> None:
        self._tokenizer = loaded.tokenizer
        self._plain = PlainPath(loaded.model)
        self._packed = packed_path_for(loaded.model)
        self._readings, self._contexts = open_caches()
        self._identity = astuple(loaded.info)
        self._context = lru_cache(maxsize=4)(self._load_context)
        config = loaded.model.config.get_text_config()
        max_tokens = getattr(config, "max_position_embeddings", None) or np.inf
        # Packed rows see their whole prompt, which is right only while it fits every window.
        windows = (
            getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size")
        )
        packed_tokens = min(filter(None, windows), default=np.inf) if self._packed else 0
        self.ready = Ready(loaded.info, str(loaded.model.device), packed_tokens, max_tokens)
        self._tracer = Tracer(loaded, self._contexts)
        self._generator = Generator(loaded, packed_tokens)
        self._completer = Completer(loaded, self._tracer, packed_tokens)
        self._teacher = Teacher(loaded, self._tracer)
        self._latent = LatentEngine(loaded, self._tracer, self._tokens_of)

    def answer(
        self, request: Request, report: Callable[[Drafts], object] = lambda _: None
    ) -> object:
        match request:
            case Encode(questions):
                return [prompts.encode(self._tokenizer, question) for question in questions]
            case Decode(ids):
                return prompts.decode(self._tokenizer, ids)
            case Capture():
                return self.capture(request)
            case Score():
                return self.score(request)
            case Tokenise(lines):
                return prompts.encode_lines(self._tokenizer, lines)
            case Trace(lines, layers):
                tokens = self._tokens_of(lines)
                return Traced(tokens, self._tracer.residuals(tokens.ids, layers))
            case Generate(branches, sampling):
                for lines in {branch.lines for branch in branches}:
                    self._tokens_of(lines, sampling.max_tokens)
                return self._generator.generate(request, report)
            case Complete(chats, max_tokens):
                return self._completer.complete(self._prompts_of(chats, max_tokens), max_tokens)
            case Peek(chats, layer):
                return self._completer.peek(self._prompts_of(chats), layer)
            case Teach(_, lessons, steps):
                for step in steps:
                    self._tokens_of(lessons[step].lines)
                return self._teacher.teach(request)
            case Answer():
                return self._latent.answer(request)
            case TeachDecoder():
                return self._latent.teach_decoder(request)
            case TeachAdapter():
                return self._latent.teach_adapter(request)
            case Embed(embedder, texts):
                return embed(embedder, texts)

    def capture(self, request: Capture) -> list[Reading]:
        stored = {
            prompt: self._readings.get(self._reading_key(prompt)) for prompt in request.prompts
        }
        missing = [prompt for prompt, content in stored.items() if content is None]
        for prompt, residuals, logits in self._read(missing, request.to_edit):
            next_tokens = _summarise(logits[None], prompt, _TOP_K)
            arrays = {"residuals": residuals.float().numpy(), **vars(next_tokens)}
            stored[prompt] = content = safetensors.numpy.save(arrays)
            self._readings.put(self._reading_key(prompt), content)
        loaded = (safetensors.numpy.load(stored[prompt] or b"") for prompt in request.prompts)
        return [Reading(arrays.pop("residuals"), NextTokens(**arrays)) for arrays in loaded]

    def score(self, request: Score) -> Scores:
        self._check_length("A story", len(request.prompt.ids))
        layers, deltas = torch.from_numpy(request.layers), torch.from_numpy(request.deltas).float()
        logits = self._edit(request.prompt, layers, deltas, request.plain)
        rows = _summarise(logits, request.prompt, request.top_k)
        after = NextTokens(*(array[1:] for array in vars(rows).values()))
        return Scores(rows.answers[:1].repeat(len(layers), axis=0), after)

    def _read(
        self, missing: Sequence[Prompt], to_edit: frozenset[Prompt]
    ) -> Iterator[tuple[Prompt, Tensor, Tensor]]:
        """Each prompt with its residuals and logits, in any order."""
        for prompt in missing:
            self._check_length("A story", len(prompt.ids))
            if not self._packs(prompt):
                yield prompt, *self._plain.read(prompt.ids)
        packable = [prompt for prompt in missing if self._packs(prompt)]
        waiting = iter(packable)
        for trie in pack((prompt.ids for prompt in packable), _ROWS):
            assert self._packed
            for context, logits in zip(*self._packed.read(trie), strict=True):
                prompt = next(waiting)
                if prompt in to_edit:
                    self._store_context(prompt.ids, context)
                yield prompt, context.residuals, logits

    def _edit(self, prompt: Prompt, layers: Tensor, deltas: Tensor, plain: bool) -> Tensor:
        if self._packed and self._packs(prompt) and not plain:
            return self._packed.edit(prompt.ids[-1], self._context(prompt.ids), layers, deltas)
        edits = zip(layers.tolist(), deltas, strict=True)
        edited = [self._plain.edit(prompt.ids, layer, delta) for layer, delta in edits]
        return torch.stack([self._plain.logits(prompt.ids), *edited])

    def _load_context(self, ids: tuple[int, ...]) -> Context:
        if content := self._contexts.get((self._identity, ids)):
            return Context(**safetensors.torch.load(content))
        assert self._packed
        (context,), _ = self._packed.read(pack([ids], _ROWS)[0])
        self._store_context(ids, context)
        return context

    def _store_context(self, ids: tuple[int, ...], context: Context) -> None:
        tensors = {name: tensor.contiguous() for name, tensor in vars(context).items()}
        self._contexts.put((self._identity, ids), safetensors.torch.save(tensors))

    def _reading_key(self, prompt: Prompt) -> object:
        return self._identity, prompt.ids, prompt.answers, _TOP_K

    def _packs(self, prompt: Prompt) -> bool:
        return len(prompt.ids) <= self.ready.packed_tokens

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


def _summarise(logits: Tensor, prompt: Prompt, top_k: int) -> NextTokens:
    logprobs = logits.log_softmax(-1, dtype=torch.float32)
    top = logprobs.topk(top_k)
    kept = (logprobs[:, list(prompt.answers)], top.indices, top.values)
    return NextTokens(*(tensor.cpu().numpy() for tensor in kept))
