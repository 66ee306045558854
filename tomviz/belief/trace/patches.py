"""Activation patching, from the ending with the true belief into the one with the false belief.

A story with one ending has no other to patch from. There a patch is a mean ablation: it writes the
mean of that layer's activations from the event on, and shows what the answer rests on.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from tomviz.belief.endings import endings_of
from tomviz.belief.stories.story import Story
from tomviz.belief.trace.last_token import LastToken, Places
from tomviz.core.patching import estimated_beside_noise, moved_beside_noise, paired
from tomviz.core.sites import Part, Replace, Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Differentiate
from tomviz.engine.protocol import Prompt

_PART_WAY = 0.25  # half way overstates many cells, and either end misses strong ones


class Patcher:
    """The endings differ in length, so their tokens are paired from the end, which they share."""

    def __init__(self, client: Client, story: Story, readout: str) -> None:
        self.client, self.story = client, story
        endings = endings_of(client, story, readout)
        self.ending = endings["missed"]
        prompt, noticed = self.ending.prompt, endings.get("noticed")
        self.last_token = LastToken(client, noticed.prompt, prompt) if noticed else None
        self.log_odds = partial(client.log_odds, prompt.ids, prompt.continuations)
        tokens = range(self.ending.percept.start, len(prompt.ids))
        if noticed:
            sources = paired(range(noticed.percept.start, len(noticed.prompt.ids)), tokens)
            self._source = noticed.activations(client, sources)
            self.noticed, lens_noticed = self._unedited(noticed.prompt, self._source)
        self._own = own = self.ending.activations(client, tokens)
        self.missed, lens_missed = self._unedited(prompt, own)
        if not noticed:
            self._source = np.broadcast_to(own.mean(1, keepdims=True), own.shape)
            self.noticed, lens_noticed = np.nan, np.full_like(lens_missed, np.nan)
        lens = pd.DataFrame({"missed": lens_missed, "noticed": lens_noticed})
        self.lens = lens.rename_axis("layer").reset_index()
        prompts = [own.prompt for own in endings.values()]
        longest = max(len(own.ids) + max(map(len, own.continuations)) for own in prompts)
        # A mean ablation is too large a change for a gradient to foretell.
        self.can_estimate = bool(noticed) and longest <= client.ready.packed_tokens

    def by_part(self, layers: Sequence[int]) -> pd.DataFrame:
        """Each part of the story patched whole, beside noise of the same size."""
        places = [(part, at) for part in self.ending.parts for at in layers]
        patches = [self.patch(at, self.ending.parts[part]) for part, at in places]
        patched, noise = moved_beside_noise(self.log_odds, patches)
        return pd.DataFrame(places, columns=["part", "layer"]).assign(moved=patched, noise=noise)

    def estimated_words(self, layers: Sequence[int]) -> np.ndarray:
        """[2, layers, words]: how far each patch would move the answer, and noise of its size.

        The answer saturates at either ending, so the gradient is taken on the way between them.
        """
        prompt, start, words = self.ending.prompt, self.ending.percept.start, self.ending.words
        if not self.can_estimate:
            return np.full((2, len(layers), len(words)), np.nan)
        places: Places = {Part.RESIDUAL: range(len(self._own))}
        changes = self._source - self._own
        held = self._own + _PART_WAY * changes
        asked = Differentiate(prompt.ids, prompt.continuations, start, places, held)
        gradients = self.client.differentiate(asked)[Part.RESIDUAL].gradients
        by_token = estimated_beside_noise(gradients[[*layers]], changes[[*layers]])
        return np.add.reduceat(by_token, [tokens.start - start for *_, tokens in words], axis=-1)

    def patch(self, layer: int, tokens: range) -> Replace:
        rows = np.array(tokens) - self.ending.percept.start
        return Replace(Site(layer, tokens), self._source[layer, rows])

    def _unedited(self, prompt: Prompt, activations: np.ndarray) -> tuple[float, np.ndarray]:
        """Its log-odds, and the logit lens: each layer's last token sent straight to the head."""
        to_head = [[Replace(Site(-1), own)] for own in activations[:, -1]]
        _, lens = self.client.log_odds(prompt.ids, prompt.firsts, to_head)
        return float(self.client.log_odds(prompt.ids, prompt.continuations, [()])[0, 0]), lens
