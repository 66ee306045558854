"""Each answer is scored as a whole reply, so any wording and any number of them can be read."""

import re

from tomviz.backends.protocol import Question
from tomviz.data.stories import Vignette
from tomviz.perspective.readouts import READOUTS, Readout


class WholeAnswers(Readout):
    name, order = "answers", 2

    def questions(self, vignette: Vignette) -> list[Question]:
        return [asked(vignette)]


def asked(vignette: Vignette) -> Question:
    """The answers lose an optional "that", which would part them before their meaning does."""
    answers = (*vignette.choices, *vignette.others)
    replies = tuple(re.sub(r"\b(believes?) that\b", r"\1", one, count=1) for one in answers)
    return Question(f"{vignette.story}\n\n{vignette.question}", replies, whole=True)


READOUTS.add(WholeAnswers())
