"""The packed path: shared prefixes computed once, variants side by side, lower blocks skipped.

An edit at the last token changes neither the earlier tokens' keys and values nor the blocks below
it. So each edit is a single row, which joins the pass at its own layer.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.backends.huggingface.attention import Heads, attending
from tomviz.backends.huggingface.blocks import find_blocks, returns_tuples, skipped, tapped
from tomviz.backends.huggingface.plain import PlainPath
from tomviz.backends.huggingface.trie import Trie, pack


@dataclass(frozen=True)
class Context:
    """All that is needed to edit a prompt's last token.

    residuals: [layers, width], that token's block outputs.
    keys, values: [layers, kv heads, tokens, dim], for the tokens before it.
    """

    residuals: Tensor
    keys: Tensor
    values: Tensor


@dataclass(frozen=True)
class Read:
    """One pass over a trie.

    residuals: [prompts, layers, width], and logits: [prompts, vocabulary], at each last token.
    keys, values: each layer's, [kv heads, rows, dim]. paths: each prompt's rows.
    """

    residuals: Tensor
    logits: Tensor
    keys: list[Tensor]
    values: list[Tensor]
    paths: list[Tensor]

    def context(self, prompt: int) -> Context:
        before = self.paths[prompt][:-1]
        states = (torch.stack([s[:, before] for s in own]) for own in (self.keys, self.values))
        return Context(self.residuals[prompt].clone(), *states)


class PackedPath:
    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._blocks = find_blocks(model)
        self._blocks_return_tuples = returns_tuples(model)

    def read(self, trie: Trie) -> Read:
        paths = [torch.tensor(path) for path in trie.paths]
        runs = [
            (rows, path, path > torch.arange(rows.start, rows.stop)[:, None])
            for rows, path in zip(trie.fresh, paths, strict=True)
            if rows.stop > rows.start
        ]
        last = [path[-1] for path in trie.paths]
        residuals, keys, values = [], [], []

        def attend(heads: Heads) -> Tensor:
            keys.append(heads.key.cpu())
            values.append(heads.value.cpu())
            outputs = [
                heads.attend_to(rows, heads.key[:, path], heads.value[:, path], future)
                for rows, path, future in runs
            ]
            return torch.cat(outputs, dim=2)

        def record(residual: Tensor) -> None:
            residuals.append(residual[0, last].cpu())

        taps = dict.fromkeys(range(len(self._blocks)), record)
        with attending(self._model, attend), tapped(self._blocks, taps):
            logits = self._forward(trie.tokens, trie.positions, logits_to_keep=torch.tensor(last))
        return Read(torch.stack(residuals, dim=1), logits, keys, values, paths)

    def edit(self, token: int, context: Context, layers: Tensor, deltas: Tensor) -> Tensor:
        """Logits, [1 + edits, vocabulary]: the unedited `token`'s, then each edit's.

        `layers` must be in ascending order, which is the order in which the rows join.
        """
        lowest = int(layers[0])

        def attend(heads: Heads) -> Tensor:
            return heads.attend_in_parallel(context.keys[heads.layer], context.values[heads.layer])

        def join(layer: int, residual: Tensor) -> Tensor:
            if layer == lowest:
                residual = context.residuals[layer].to(residual)[None, None]
            edited = residual[:, :1] + deltas[layers == layer].to(residual)
            return torch.cat([residual, edited], dim=1)

        with (
            attending(self._model, attend),
            skipped(self._blocks[: lowest + 1], self._blocks_return_tuples),
            tapped(self._blocks, {layer: partial(join, layer) for layer in set(layers.tolist())}),
        ):
            # Every row has this one position, so its rotary embedding broadcasts over them.
            return self._forward([token], [context.keys.shape[2]])

    @torch.inference_mode()
    def _forward(self, tokens: list[int], positions: list[int], **options: Any) -> Tensor:
        input_ids, position_ids = torch.tensor([[tokens], [positions]], device=self._model.device)
        logits = self._model(
            input_ids, position_ids=position_ids, use_cache=False, **options
        ).logits
        return logits.flatten(0, -2)


def packed_tokens(model: PreTrainedModel) -> float:
    """The longest prompt that `model` can pack. A row sees it whole, so it must fit any window."""
    config = model.config.get_text_config()
    windows = (getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size"))
    return min(filter(None, windows), default=torch.inf) if _passes_trial(model) else 0


def _passes_trial(model: PreTrainedModel) -> bool:
    """Whether the packed path gives the plain path's logits on a few tokens.

    Recurrent layers, attention sinks and position biases all mix tokens in ways that it doesn't
    model. Trying is more dependable than keeping a table of such architectures.
    """
    prompts = [(5, 6, 7, 8, 9), (5, 6, 10, 11, 12, 13)]
    plain = PlainPath(model)
    residuals, unedited = plain.read(prompts[1])
    layer = (len(residuals) - 1) // 2
    delta = residuals[layer].roll(1) / 8
    expected = torch.stack([unedited, unedited, plain.edit(prompts[1], layer, delta)]).float()
    try:
        packed = PackedPath(model)
        read = packed.read(pack(prompts, rows=16))
        edited = packed.edit(prompts[1][-1], read.context(1), torch.tensor([layer]), delta[None])
        error = (torch.cat([read.logits[1:], edited]).float() - expected).norm() / expected.norm()
    except Exception:
        return False
    return bool(error < max(1e-3, 16 * torch.finfo(model.dtype).eps))
