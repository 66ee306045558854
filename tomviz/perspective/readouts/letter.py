"""The paper's readout: the choices are listed, and the answer is read from a letter."""

from tomviz.backends.protocol import Question
from tomviz.data.stories import Vignette
from tomviz.perspective.readouts import READOUTS, Readout

_TEXT = "{0.story}\n\n{0.question}\n(a) {1}\n(b) {2}\nReply with the letter of the right answer."


class Letter(Readout):
    name, order = "letter", 0

    def questions(self, vignette: Vignette) -> list[Question]:
        noticed, missed = vignette.choices
        return [
            Question(_TEXT.format(vignette, noticed, missed), ("Answer: (a)", "Answer: (b)")),
            Question(_TEXT.format(vignette, missed, noticed), ("Answer: (b)", "Answer: (a)")),
        ]


READOUTS.add(Letter())
