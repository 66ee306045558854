"""A readout: ask whether one of the answers is true, and compare "Yes" with "No"."""

from tomviz.belief.readouts import READOUTS, Readout
from tomviz.belief.stories.story import Vignette
from tomviz.engine.protocol import Question


class YesOrNo(Readout):
    name = "yes-no"

    def questions(self, vignette: Vignette) -> list[Question]:
        if_noticed, if_missed = vignette.choices
        return [
            Question(f"{vignette.story}\n\nYes or no? {if_noticed}", replies=("Yes", "No")),
            Question(f"{vignette.story}\n\nYes or no? {if_missed}", replies=("No", "Yes")),
        ]


READOUTS.add(YesOrNo())
