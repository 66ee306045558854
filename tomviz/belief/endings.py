"""A story's two endings as the model reads them, with the tokens of each part and word."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tomviz.belief.result import Version
from tomviz.belief.stories.story import Story
from tomviz.belief.survey import pose_somehow
from tomviz.core.sites import EVERY, Edit, Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Input
from tomviz.engine.protocol import Prompt
from tomviz.errors import TomvizError

PERCEPT, QUESTION, REPLY, LAST = "percept", "question", "start of the reply", "last token"
EVENT = "event and after"
"""What takes the percept's place in a story with one ending."""
BETWEEN_TURNS = "⏎"


@dataclass(frozen=True)
class Ending:
    """`percept` has the tokens of its story's `noticed` or `missed`: one sentence or several."""

    prompt: Prompt
    percept: range
    question: range
    first_part: str = PERCEPT

    @property
    def parts(self) -> dict[str, range]:
        """From the percept on. Nothing before it differs between a story's endings."""
        last = len(self.prompt.ids) - 1
        reply, final = range(self.question.stop, last), range(last, last + 1)
        return {self.first_part: self.percept, QUESTION: self.question, REPLY: reply, LAST: final}

    @property
    def words(self) -> list[tuple[str, str, range]]:
        """The part, text and tokens of each. All between question and reply counts as one."""
        prompt, between = self.prompt, range(self.question.stop, self.prompt.reply_at)
        starts = {self.percept.start, self.question.start, between.start, between.stop}
        for token in range(self.percept.start, len(prompt.ids)):
            if token not in between and self._text(range(token, token + 1))[:1] == " ":
                starts.add(token)
        words = []
        for start, stop in pairwise(sorted({*starts, len(prompt.ids)})):
            part = next(name for name, tokens in self.parts.items() if start in tokens)
            text = BETWEEN_TURNS if start in between else self._text(range(start, stop)).strip()
            words.append((REPLY if part == LAST else part, text, range(start, stop)))
        return words

    def margins(self, client: Client, variants: Sequence[Sequence[Edit]]) -> np.ndarray:
        """The lead of the answer if noticed, [2, variants]: unedited, and under each variant."""
        asked = Input(self.prompt.ids, self.prompt.continuations, variants)
        (found,) = client.forward(Forward([asked], cache=Cache.PREFIX))
        scores = self.prompt.scores(np.stack([found.unedited, found.logprobs]))
        return scores[..., 0] - scores[..., 1]

    def activations(self, client: Client, tokens: Sequence[int]) -> np.ndarray:
        """[layers, tokens, width]"""
        read = Input(self.prompt.ids[: max(tokens) + 1])
        (found,) = client.forward(Forward([read], Site(EVERY, tokens), cache=Cache.PREFIX))
        return found.activations[0]

    def _text(self, tokens: range) -> str:
        ends = self.prompt.ends
        return self.prompt.text[ends[tokens.start - 1] : ends[tokens.stop - 1]]


def endings_of(client: Client, story: Story, readout: str) -> dict[str, Ending]:
    """Under "missed" and "noticed", or for a story with one ending under the first alone."""
    posed = pose_somehow(client, story, None, readout)
    if not story.has_both_endings:
        told = f"{story.event} {story.missed}".strip() or story.setup
        ending = _located(posed[Version.FALSE_BELIEF][0], story, told)
        return {"missed": replace(ending, first_part=EVENT)}
    return {
        "missed": _located(posed[Version.FALSE_BELIEF][0], story, story.missed),
        "noticed": _located(posed[Version.TRUE_BELIEF][0], story, story.noticed),
    }


def _located(prompt: Prompt, story: Story, percept: str) -> Ending:
    told = f"{story.event} {percept}" if story.has_both_endings else story.false_belief.story
    if (found := prompt.text.find(told)) < 0:
        raise TomvizError(f"{story.id} spells one of the model's control tokens. Take that out.")
    stop = found + len(told)
    asked = max(prompt.text.find(story.question, stop), stop) + len(story.question)
    first = max(bisect_right(prompt.ends, stop - len(percept)), 1)
    middle, last = (bisect_left(prompt.ends, offset) + 1 for offset in (stop, asked))
    return Ending(prompt, range(first, middle), range(middle, min(last, len(prompt.ids) - 2)))
