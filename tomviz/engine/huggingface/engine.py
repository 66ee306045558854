"""Checking each request, and handing it to the part of a loaded model that answers it."""

import os
import pkgutil
from collections.abc import Sequence

from tomviz.engine.activation_cache import Caches, open_caches
from tomviz.engine.forward import Differentiate, Forward, Ids
from tomviz.engine.huggingface import prompts, support
from tomviz.engine.huggingface.checks import examine
from tomviz.engine.huggingface.embedder import embed
from tomviz.engine.huggingface.forward import Runner
from tomviz.engine.huggingface.generation import Completer, Generation, Generator
from tomviz.engine.huggingface.latentqa import LatentEngine
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import exported
from tomviz.engine.huggingface.parts import head_layers, mlp_layers
from tomviz.engine.huggingface.prefill import Prefiller
from tomviz.engine.huggingface.prefix_cache import PrefixCache
from tomviz.engine.huggingface.recorder import Recorder
from tomviz.engine.huggingface.slopes import differentiate
from tomviz.engine.huggingface.trainers.agent import AgentTrainer
from tomviz.engine.huggingface.trainers.choices import train_choices
from tomviz.engine.huggingface.trainers.direction import train_direction
from tomviz.engine.huggingface.trainers.scripts import train_scripts
from tomviz.engine.huggingface.trainers.vector import train_vector
from tomviz.engine.latentqa import Answer, TrainAdapter, TrainDecoder
from tomviz.engine.memory import BatchSizer
from tomviz.engine.protocol import (
    ApplyTemplate,
    Call,
    Complete,
    Conversation,
    Decode,
    Embed,
    Encode,
    Examine,
    ExportAdapter,
    Generate,
    GetUsage,
    Ready,
    Request,
    Spell,
    Tokenise,
    Tokens,
    TrainAgent,
    TrainChoices,
    TrainDirection,
    TrainScripts,
    TrainVector,
    Usage,
)


class Engine:
    """It keeps the last text's keys and values, and earlier texts' up to `prefix_bytes`."""

    def __init__(self, loaded: Loaded, caches: Caches | None = None, prefix_bytes: int = 0) -> None:
        caches, packed = caches or open_caches(), support.packed_tokens(loaded.model)
        max_tokens = support.max_tokens(loaded.model)
        n_heads = getattr(loaded.model.config.get_text_config(), "num_attention_heads", 0)
        parts = n_heads, head_layers(loaded.model) if n_heads else (), mlp_layers(loaded.model)
        self.ready = Ready(loaded.info, str(loaded.model.device), packed, max_tokens, *parts)
        self.sizer = BatchSizer()
        self._loaded, self._tokenizer = loaded, loaded.tokenizer
        recorder = Recorder(loaded, caches.contexts)
        prefiller = Prefiller(loaded.model, packed, PrefixCache(prefix_bytes), self.sizer)
        self._runner = Runner(loaded, caches, self.sizer, prefiller, recorder)
        self._generator = Generator(loaded, prefiller, self.sizer)
        self._completer = Completer(loaded, prefiller, self.sizer)
        self._prefiller = prefiller
        self._trainer = AgentTrainer(loaded, recorder)
        self._latent = LatentEngine(loaded, recorder, self._tokens_of)
        self._passes = 0
        loaded.model.register_forward_pre_hook(self._count_pass)

    def answer(self, request: Request) -> object:
        match request:
            case Encode(questions):
                return [prompts.encode(self._tokenizer, question) for question in questions]
            case Decode(ids):
                return prompts.decode(self._tokenizer, ids)
            case Spell(given, answers):
                return [prompts.spell(self._tokenizer, prompt, answers) for prompt in given]
            case ApplyTemplate(conversations):
                return self._prompts_of(conversations)
            case Forward(inputs):
                for one in inputs:
                    longest = max(map(len, one.continuations), default=1)
                    self.ready.check_length("A prompt", len(one.ids) + longest - 1)
                return self._runner.forward(request)
            case Differentiate():
                return differentiate(self._loaded.model, self._prefiller, request)
            case Tokenise(lines):
                return prompts.encode_lines(self._tokenizer, lines)
            case Generate():
                generation = self.begin(request)
                while not generation.is_done:
                    self.advance([generation])
                return generation.replies
            case Complete(conversations, max_tokens):
                return self._completer.complete(
                    self._prompts_of(conversations, max_tokens), max_tokens
                )
            case TrainAgent(_, examples, steps):
                for step in steps:
                    self._tokens_of(examples[step].lines)
                return self._trainer.train(request)
            case TrainScripts():
                return train_scripts(self._loaded, request)
            case TrainChoices():
                return train_choices(self._loaded, request)
            case TrainDirection():
                return train_direction(self._loaded, request)
            case TrainVector():
                return train_vector(self._loaded, request)
            case ExportAdapter(path):
                return exported(self._loaded.model, self._loaded.info.name, path)
            case Answer():
                return self._latent.answer(request)
            case TrainDecoder():
                return self._latent.train_decoder(request)
            case TrainAdapter():
                return self._latent.train_adapter(request)
            case Embed(embedder, texts):
                return embed(embedder, texts)
            case Examine():
                return examine(self._loaded)
            case GetUsage():
                return Usage(self._passes, os.getpid())
            case Call(function, arguments):
                return pkgutil.resolve_name(function)(self._loaded, *arguments)
        raise TypeError(f"Only an encoder answers {type(request).__name__}.")

    def begin(self, request: Generate) -> Generation:
        for known, lines, is_chat in {(b.ids, b.lines, b.is_chat) for b in request.branches}:
            ids = known or prompts.encode_branch(self._tokenizer, lines, is_chat)
            self.ready.check_length("A dialogue", len(ids) + request.sampling.max_tokens)
        return self._generator.begin(request)

    def advance(self, generations: Sequence[Generation]) -> None:
        self._generator.advance(generations)

    def _count_pass(self, *_call: object) -> None:
        self._passes += 1

    def _tokens_of(self, lines: Sequence[str], to_come: int = 0) -> Tokens:
        tokens = prompts.encode_lines(self._tokenizer, lines)
        self.ready.check_length("A dialogue", len(tokens.ids) + to_come)
        return tokens

    def _prompts_of(self, conversations: Sequence[Conversation], to_come: int = 0) -> list[Ids]:
        encoded = [
            prompts.encode_conversation(self._tokenizer, conversation)
            for conversation in conversations
        ]
        self.ready.check_length("A prompt", max(map(len, encoded)) + to_come)
        return encoded
