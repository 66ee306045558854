"""A trial's work as a user of nnsight or TransformerLens would write it. It imports no tomviz.

Run as `peer_script.py PEER OUTPUT` with the work as JSON on standard input. Both peers batch, and
compute logits at the last token alone. nnsight also skips the blocks below an edit, which
TransformerLens's `start_at_layer` doesn't do.
"""

import copy
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

BATCH = 12  # whole prompts, which is enough rows for matrix products at their best
CACHED_BATCH = 96
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

Patch = Callable[[Tensor], Tensor]


class Nnsight:
    def __init__(self, name: str) -> None:
        from nnsight import NNsight
        from transformers import AutoModelForCausalLM

        stock = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, device_map=DEVICE)
        self.model = NNsight(stock)
        self.blocks = self.model.model.layers

    def capture(self, ids: Tensor, mask: Tensor) -> Tensor:
        residuals = []
        with self.model.trace(ids, attention_mask=mask, use_cache=False, logits_to_keep=1):
            for block in self.blocks:
                residuals.append(block.output[:, -1].clone())
        return torch.stack(residuals, dim=1)

    def prepare(self, ids: Tensor) -> None:
        self.clean: list[Tensor] = []
        with self.model.trace(ids, use_cache=False, logits_to_keep=1):
            for block in self.blocks:
                self.clean.append(block.output)

    def sweep(self, ids: Tensor, layers: Tensor, deltas: Tensor) -> Tensor:
        edited = self.clean[int(layers[0])].repeat(len(deltas), 1, 1)
        edited[:, -1] += deltas
        with self.model.trace(ids.expand(len(deltas), -1), use_cache=False, logits_to_keep=1):
            for block in list(self.blocks)[: int(layers[0]) + 1]:
                block.skip(edited)
            logits = self.model.output.logits.save()
        return logits[:, -1]

    def patched(self, ids: Tensor, layer: int, patch: Patch, kept: int) -> Tensor:
        edited = patch(self.clean[layer].repeat(len(ids) // len(self.clean[layer]), 1, 1))
        with self.model.trace(ids, use_cache=False, logits_to_keep=kept):
            for block in list(self.blocks)[: layer + 1]:
                block.skip(edited)
            logits = self.model.output.logits.save()
        return logits  # noqa: RET504 (nnsight runs a trace's body elsewhere, so it can't return)


class Lens:
    def __init__(self, name: str) -> None:
        from transformer_lens.model_bridge import TransformerBridge

        self.model = TransformerBridge.boot_transformers(name, device=DEVICE, dtype=torch.float32)
        self.names = [f"blocks.{layer}.hook_out" for layer in range(self.model.cfg.n_layers)]

    def capture(self, ids: Tensor, mask: Tensor) -> Tensor:
        residuals: list[Tensor] = []

        def record(residual: Tensor, hook: object) -> None:
            residuals.append(residual[:, -1].clone())

        hooks = [(name, record) for name in self.names]
        self.model.run_with_hooks(ids, fwd_hooks=hooks, attention_mask=mask, logits_to_keep=1)
        return torch.stack(residuals, dim=1)

    def prepare(self, ids: Tensor) -> None:
        _, self.past = self.model(ids[:, :-1], return_type="logits_and_cache", logits_to_keep=1)

    def sweep(self, ids: Tensor, layers: Tensor, deltas: Tensor, **options: Any) -> Tensor:
        def add(rows: Tensor, residual: Tensor, hook: object) -> Tensor:
            residual[rows, -1] += deltas[rows]
            return residual

        hooks = [(self.names[at], partial(add, layers == at)) for at in layers.unique()]
        batch = ids.expand(len(deltas), -1)
        return self.model.run_with_hooks(batch, fwd_hooks=hooks, logits_to_keep=1, **options)[:, -1]

    def patched(self, ids: Tensor, layer: int, patch: Patch, kept: int) -> Tensor:
        hooks = [(self.names[layer], lambda residual, hook: patch(residual))]
        return self.model.run_with_hooks(ids, fwd_hooks=hooks, logits_to_keep=kept)

    def cached(self, ids: Tensor, layers: Tensor, deltas: Tensor) -> Tensor:
        """Not a recipe from its docs, but the best that its interface for decoding allows."""
        past = copy.deepcopy(self.past)
        past.batch_repeat_interleave(len(deltas))
        return self.sweep(ids[:, -1:], layers, deltas, past_key_values=past)


def padded(prompts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    rows = [torch.tensor(ids, device=DEVICE) + 1 for ids in prompts]
    shifted = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_side="left")
    return (shifted - 1).clamp_min(0), (shifted > 0).long()


def timed(work: Callable[[Tensor], Tensor], batches: Sequence[Tensor]) -> tuple[Tensor, float]:
    work(batches[-1][:2])
    start = time.perf_counter()
    return torch.cat([work(batch).cpu() for batch in batches]), time.perf_counter() - start


def measure(peer: Any, work: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    prompts = work["prompts"]
    by_length = torch.tensor([len(ids) for ids in prompts]).argsort()
    residuals, seconds = timed(
        lambda batch: peer.capture(*padded([prompts[i] for i in batch])), by_length.split(BATCH)
    )
    yield from {"residuals": residuals[by_length.argsort()], "capture_seconds": seconds}.items()

    ids, layers, deltas = (
        torch.tensor(own, device=DEVICE)
        for own in ([work["edited"]], work["layers"], work["deltas"])
    )
    peer.prepare(ids)
    ways = {"sweep": [torch.where(layers == at)[0][:BATCH] for at in layers.unique()]}
    if hasattr(peer, "cached"):
        ways["cached"] = list(torch.arange(len(layers)).split(CACHED_BATCH))

    def answers(way: str, batch: Tensor) -> Tensor:
        return getattr(peer, way)(ids, layers[batch], deltas[batch]).log_softmax(-1)[
            :, work["answers"]
        ]

    for way, batches in ways.items():
        found, seconds = timed(partial(answers, way), batches)
        edits = torch.cat(batches).cpu()
        yield from {
            f"{way}_answers": found,
            f"{way}_seconds": seconds,
            f"{way}_edits": edits,
        }.items()


def trace(peer: Any, work: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A batch has one layer's patches, each with a whole text for each answer."""
    prompt, answers = work["prompt"], work["answers"]
    texts = [torch.tensor(prompt + own[:-1], device=DEVICE) for own in answers]
    ids = torch.nn.utils.rnn.pad_sequence(texts, batch_first=True)
    peer.prepare(ids)

    def scores(batch: Tensor) -> Tensor:
        patches = [work["patches"][at] for at in batch]

        def patch(residual: Tensor) -> Tensor:
            for rows, own in zip(residual.split(len(ids)), patches, strict=True):
                rows[:, own["tokens"]] = torch.tensor(own["vectors"], device=DEVICE)
            return residual

        kept, batched = max(map(len, answers)), ids.repeat(len(batch), 1)
        logprobs = peer.patched(batched, patches[0]["layer"], patch, kept).log_softmax(-1)
        each = logprobs.unflatten(0, (len(batch), -1))
        sums = [each[:, at, range(len(own)), own].sum(-1) for at, own in enumerate(answers)]
        return torch.stack(sums, dim=1)

    layers = torch.tensor([own["layer"] for own in work["patches"]])
    found, seconds = timed(scores, [torch.where(layers == at)[0] for at in layers.unique()])
    yield from {"trace_answers": found, "trace_seconds": seconds}.items()


if __name__ == "__main__":
    _, name, output = sys.argv
    given = json.load(sys.stdin)
    with torch.no_grad():
        chosen = {"nnsight": Nnsight, "transformer_lens": Lens}[name](given["model"])
        np.savez(output, **dict(measure(chosen, given)), **dict(trace(chosen, given["trace"])))
