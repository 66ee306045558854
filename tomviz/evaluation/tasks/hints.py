"""Model-written turns whose needs are implied, negated or asked about, and never stated."""

from tomviz.evaluation.metrics import Tallies, share
from tomviz.evaluation.task import TASKS, ReadingTask
from tomviz.negotiation.dialogues.builtin import load_hints
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.probes.reader import MentalStates

_KINDS = ("implied", "negated", "asked")


class Hints(ReadingTask):
    name, title, order = "hints", "Unstated needs (model-labelled)", 5

    def dialogues(self, split: Split, limit: int | None = None) -> list[Dialogue]:
        return [] if split is Split.VALID else load_hints(split)[:limit]

    def tally_reading(self, dialogue: Dialogue, reading: MentalStates) -> Tallies:
        """All three places count, so that hearing a need where there is none is wrong."""
        side = dialogue.turns[-1].speaker
        heard = share(reading.desire(-1, side).revealed == dialogue.rounds[0].desires[side])
        return {"all": heard} | {k: heard if k == dialogue.category else share() for k in _KINDS}


TASKS.add(Hints())
