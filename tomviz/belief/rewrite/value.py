"""A rewrite's text, whoever wrote it."""

from dataclasses import dataclass

from tomviz.belief.stories.story import Vignette


@dataclass(frozen=True)
class Rewrite:
    """A story's parts in the second person, and its answers in the first.

    `origin` is `rules`, `corrected` or `service`. `doubts` says, in a sentence each, why the text
    may be wrong.
    """

    setup: str
    event: str
    noticed: str
    question: str
    answer_if_noticed: str
    answer_if_missed: str
    origin: str = "rules"
    doubts: tuple[str, ...] = ()

    @property
    def false_belief(self) -> Vignette:
        """What the protagonist knows having missed the event: the set-up alone."""
        return self._asking_about(self.setup)

    @property
    def true_belief(self) -> Vignette:
        return self._asking_about(" ".join(filter(None, (self.setup, self.event, self.noticed))))

    def _asking_about(self, story: str) -> Vignette:
        return Vignette(story, self.question, (self.answer_if_noticed, self.answer_if_missed))
