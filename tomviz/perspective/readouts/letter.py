"""The paper's readout: the choices are listed, and the answer is read from a letter."""

from string import ascii_lowercase

from tomviz.backends.protocol import Question
from tomviz.data.stories import Vignette
from tomviz.perspective.readouts import READOUTS, Readout

_ASK = "Reply with the letter of the right answer."


class Letter(Readout):
    name, order = "letter", 0

    def questions(self, vignette: Vignette) -> list[Question]:
        answers, ways = (*vignette.choices, *vignette.others), []
        for turn in range(len(answers)):
            letters = [ascii_lowercase[(at + turn) % len(answers)] for at in range(len(answers))]
            listed = sorted(f"({one}) {text}" for one, text in zip(letters, answers, strict=True))
            text = "\n".join([vignette.story, "", vignette.question, *listed, _ASK])
            ways.append(Question(text, tuple(f"Answer: ({letter})" for letter in letters)))
        return ways


READOUTS.add(Letter())
