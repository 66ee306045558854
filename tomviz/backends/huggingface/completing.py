"""The bare model's likeliest replies to many chats, and its state as it is about to give them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from tomviz.backends.huggingface.blocks import find_blocks, recording
from tomviz.backends.huggingface.decoding import Grower, Text, feed, rows_a_pass
from tomviz.backends.huggingface.loading import Loaded
from tomviz.backends.huggingface.prefix_cache import Ids
from tomviz.backends.memory import Room


class Completer:
    def __init__(self, loaded: Loaded, grower: Grower, room: Room) -> None:
        self._blocks = find_blocks(loaded.model)
        self._tokenizer = loaded.tokenizer
        self._grower = grower
        self._room = room
        self._stops = set(loaded.tokenizer.all_special_ids)

    @torch.inference_mode()
    def complete(self, prompts: Sequence[Ids], max_tokens: int) -> list[str]:
        """Each prompt's likeliest tokens, up to a control token."""
        texts = self._grower.start([ids[:-1] for ids in prompts], max_tokens)
        said: dict[Text, list[int]] = {text: [] for text in texts}
        coming = {text: ids[-1] for text, ids in zip(texts, prompts, strict=True)}
        for _ in range(max_tokens):
            best = partial(_likeliest, list(coming), list(coming.values()))
            batches = self._room.batches(len(coming), rows_a_pass(texts), best)
            drawn = zip(coming, (token for batch in batches for token in batch), strict=True)
            coming = {text: token for text, token in drawn if token not in self._stops}
            for text, token in coming.items():
                said[text].append(token)
        return [str(self._tokenizer.decode(tokens)).strip() for tokens in said.values()]

    @torch.inference_mode()
    def peek(self, prompts: Sequence[Ids], layer: int) -> np.ndarray:
        """Block `layer`'s output at each prompt's last token, [prompts, width]."""
        texts = self._grower.start([ids[:-1] for ids in prompts], 1)

        def outputs(rows: slice) -> Tensor:
            with recording(self._blocks, [layer]) as found:
                feed(texts[rows], [ids[-1] for ids in prompts[rows]])
            return found[layer].float().cpu()

        return torch.cat(list(self._room.batches(len(texts), rows_a_pass(texts), outputs))).numpy()


def _likeliest(texts: Sequence[Text], tokens: Sequence[int], rows: slice) -> list[int]:
    return feed(texts[rows], tokens[rows]).argmax(-1).tolist()
