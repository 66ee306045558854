"""The bare model's likeliest replies to many conversations at once."""

from collections.abc import Sequence
from functools import partial

import torch

from tomviz.engine.forward import Ids
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.prefill import Prefiller, Text, feed, rows_a_pass
from tomviz.engine.memory import BatchSizer


class Completer:
    def __init__(self, loaded: Loaded, prefiller: Prefiller, sizer: BatchSizer) -> None:
        self._tokenizer = loaded.tokenizer
        self._prefiller = prefiller
        self._sizer = sizer
        self._stops = loaded.stop_tokens

    @torch.inference_mode()
    def complete(self, prompts: Sequence[Ids], max_tokens: int) -> list[str]:
        """Each prompt's likeliest tokens, up to a control token."""
        texts = self._prefiller.start([ids[:-1] for ids in prompts], max_tokens)
        said: dict[Text, list[int]] = {text: [] for text in texts}
        coming = {text: ids[-1] for text, ids in zip(texts, prompts, strict=True)}
        for _ in range(max_tokens):
            best = partial(_likeliest, list(coming), list(coming.values()))
            batches = self._sizer.batches(len(coming), rows_a_pass(texts), best)
            drawn = zip(coming, (token for batch in batches for token in batch), strict=True)
            coming = {text: token for text, token in drawn if token not in self._stops}
            for text, token in coming.items():
                said[text].append(token)
        return [self._spell(tokens) for tokens in said.values()]

    def _spell(self, tokens: list[int]) -> str:
        """A model with no chat template goes on to a question of its own, after an empty line."""
        text = str(self._tokenizer.decode(tokens)).strip()
        return text if self._tokenizer.chat_template else text.partition("\n\n")[0]


def _likeliest(texts: Sequence[Text], tokens: Sequence[int], rows: slice) -> list[int]:
    return feed(texts[rows], tokens[rows]).argmax(-1).tolist()
