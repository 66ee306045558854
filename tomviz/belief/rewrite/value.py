"""A rewrite's text, whoever wrote it."""

from dataclasses import dataclass

from tomviz.belief.stories.story import Vignette

PARTS = ("setup", "event", "noticed", "question", "answer_if_noticed", "answer_if_missed")


@dataclass(frozen=True)
class Rewrite:
    """A story's parts in the second person, and its answers in the first.

    `origin` is `model`, `corrected`, `service`, or `rules` for those that ship. `doubts` says, in a
    sentence each, why the text may be wrong. `witnessed` is all that the protagonist knows if they
    miss the event, where that isn't just the set-up.
    """

    setup: str
    event: str
    noticed: str
    question: str
    answer_if_noticed: str
    answer_if_missed: str
    origin: str = "rules"
    doubts: tuple[str, ...] = ()
    witnessed: str = ""

    @property
    def false_belief(self) -> Vignette:
        return self._asking_about(self.witnessed or self.setup)

    @property
    def true_belief(self) -> Vignette:
        return self._asking_about(" ".join(filter(None, (self.setup, self.event, self.noticed))))

    def _asking_about(self, story: str) -> Vignette:
        return Vignette(story, self.question, (self.answer_if_noticed, self.answer_if_missed))
