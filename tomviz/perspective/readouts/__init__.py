"""The ways to read which answer a model gives. A study uses one of `READOUTS`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from tomviz.backends.protocol import Prompt, Question
from tomviz.data.stories import Vignette
from tomviz.registry import Registry


class Readout(ABC):
    """How a vignette is put to the model, and which replies are compared."""

    name: str

    @abstractmethod
    def questions(self, vignette: Vignette) -> list[Question]:
        """Each way to ask it, with the replies (if noticed, if missed, any others), or none.

        Of several, such as the two orders of the choices, a story gets one and its rewrite all.
        """

    def can_compare(self, prompts: Sequence[Prompt]) -> bool:
        """Whether these prompts, one for each version of a story, measure the same thing."""
        return True


READOUTS: Registry[Readout] = Registry("readout", __name__)
