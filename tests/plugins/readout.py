"""A readout: ask whether one of the answers is true, and compare "Yes" with "No"."""

from tomviz.backends.protocol import Question
from tomviz.data.stories import Vignette
from tomviz.perspective.readouts import READOUTS, Readout


class YesOrNo(Readout):
    name = "yes-no"

    def questions(self, vignette: Vignette) -> list[Question]:
        if_noticed, if_missed = vignette.choices
        return [
            Question(f"{vignette.story}\n\nYes or no? {if_noticed}", replies=("Yes", "No")),
            Question(f"{vignette.story}\n\nYes or no? {if_missed}", replies=("No", "Yes")),
        ]


READOUTS.add(YesOrNo())
