"""Stories in which a protagonist either notices or misses an event."""

from dataclasses import dataclass
from enum import StrEnum

from tomviz.storage import digest


class Condition(StrEnum):
    """What a story asks. BigToM has all five; other sets are forward belief."""

    FORWARD_BELIEF = "forward-belief"
    FORWARD_ACTION = "forward-action"
    BACKWARD_BELIEF = "backward-belief"
    BELIEF_CONTROL = "belief-control"
    ACTION_CONTROL = "action-control"

    @property
    def is_forward(self) -> bool:
        """Whether the percept is told, so that the story can be rewritten and studied."""
        return self in (Condition.FORWARD_BELIEF, Condition.FORWARD_ACTION)

    @property
    def is_control(self) -> bool:
        """Whether the event is irrelevant, so that `answer_if_missed` is right either way."""
        return self in (Condition.BELIEF_CONTROL, Condition.ACTION_CONTROL)


@dataclass(frozen=True)
class Vignette:
    """One version of a story, with its question. `choices` is (answer if noticed, if missed)."""

    story: str
    question: str
    choices: tuple[str, str]


@dataclass(frozen=True)
class Story:
    """A set-up, an event that changes the facts, and the two ways the story can end."""

    id: str
    protagonist: str
    setup: str
    event: str
    noticed: str
    missed: str
    question: str
    answer_if_noticed: str
    answer_if_missed: str

    @property
    def false_belief(self) -> Vignette:
        return self._ending_with(self.missed)

    @property
    def true_belief(self) -> Vignette:
        return self._ending_with(self.noticed)

    def _ending_with(self, percept: str) -> Vignette:
        choices = (self.answer_if_noticed, self.answer_if_missed)
        return Vignette(f"{self.setup} {self.event} {percept}", self.question, choices)


@dataclass(frozen=True)
class StorySet:
    """Stories from one source: `builtin`, `bigtom` or a file's absolute path."""

    source: str
    condition: Condition
    stories: tuple[Story, ...]

    @property
    def checksum(self) -> str:
        return digest([list(vars(story).values()) for story in self.stories])
