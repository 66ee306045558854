"""The earlier spelling of `readouts`."""

from tomviz.backends.protocol import Question
from tomviz.data.stories import Vignette
from tomviz.perspective.readouts import READOUTS


def pose(vignette: Vignette, readout: str, swapped: bool = False) -> Question:
    return READOUTS[readout].questions(vignette)[swapped]
