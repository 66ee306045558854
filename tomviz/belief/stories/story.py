"""Stories in which a protagonist either notices or misses an event."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tomviz.errors import TomvizError
from tomviz.storage import digest

ONE_ENDING = (
    "A story with one ending is good for accuracy and tracing. A study, an edit or a switch "
    "compares two endings, so give it both `noticed` and `missed` for those."
)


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
    """One version of a story, with its question.

    `choices` is (answer if noticed, if missed), and any `others` are wrong either way.
    """

    story: str
    question: str
    choices: tuple[str, str]
    others: tuple[str, ...] = ()

    @property
    def asked(self) -> str:
        return f"{self.story}\n\n{self.question}"

    @property
    def whole_answers(self) -> tuple[str, ...]:
        """They lose an optional "that", which would part them before their meaning does."""
        answers = (*self.choices, *self.others)
        return tuple(re.sub(r"\b(believes?) that\b", r"\1", one, count=1) for one in answers)


@dataclass(frozen=True)
class Story:
    """A set-up, an event that changes the facts, and the two ways the story can end.

    A story that was published with one ending has no `noticed`. Whichever way it ends is then in
    `missed`, with the right answer in `answer_if_missed` and a wrong one in `answer_if_noticed`.

    `own_columns` are the user's labels, such as a category. No model reads them, so they count
    toward neither a story's equality nor a set's checksum.
    """

    id: str
    protagonist: str
    setup: str
    event: str
    noticed: str
    missed: str
    question: str
    answer_if_noticed: str
    answer_if_missed: str
    other_answers: tuple[str, ...] = field(default=(), kw_only=True)
    own_columns: Mapping[str, str] = field(default_factory=dict, kw_only=True, compare=False)

    @property
    def has_both_endings(self) -> bool:
        return bool(self.noticed)

    @property
    def record(self) -> dict[str, Any]:
        """Its fields as they are hashed, without `own_columns` or empty `other_answers`."""
        if not self.has_both_endings:
            told = {name: vars(self)[name] for name in ("id", "protagonist", "setup", "event")}
            told |= {"percept": self.missed, "question": self.question}
            wrong = (self.answer_if_noticed, *self.other_answers)
            return told | {"answer": self.answer_if_missed, "wrong_answers": wrong}
        unhashed = {"own_columns"} if self.other_answers else {"own_columns", "other_answers"}
        return {name: own for name, own in vars(self).items() if name not in unhashed}

    @property
    def saved(self) -> dict[str, Any]:
        """Its fields as they are stored in JSON."""
        return self.record | ({"own_columns": dict(self.own_columns)} if self.own_columns else {})

    @property
    def false_belief(self) -> Vignette:
        return self._ending_with(self.missed)

    @property
    def true_belief(self) -> Vignette:
        return self._ending_with(self.noticed)

    def _ending_with(self, percept: str) -> Vignette:
        choices = (self.answer_if_noticed, self.answer_if_missed)
        text = " ".join(filter(None, (self.setup, self.event, percept)))
        return Vignette(text, self.question, choices, tuple(self.other_answers))


def require_both_endings(story: Story) -> None:
    if not story.has_both_endings:
        raise TomvizError(f"{story.id} has one ending. {ONE_ENDING}")


@dataclass(frozen=True)
class StorySet:
    """Stories from one source: a set's name or a file's absolute path."""

    source: str
    condition: Condition
    stories: tuple[Story, ...]

    @property
    def checksum(self) -> str:
        return digest([list(story.record.values()) for story in self.stories])
