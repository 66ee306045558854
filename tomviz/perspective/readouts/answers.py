"""Each answer is scored as a whole reply, so any wording and any number of them can be read."""

from tomviz.backends.protocol import Question
from tomviz.data.stories import Vignette
from tomviz.perspective.readouts import READOUTS, Readout


class WholeAnswers(Readout):
    name, order = "answers", 2

    def questions(self, vignette: Vignette) -> list[Question]:
        return [Question(vignette.asked, vignette.whole_answers, whole=True)]


READOUTS.add(WholeAnswers())
