"""BigToM's folders for one condition each, paired into stories that have both endings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from tomviz.belief.stories.passages import sentences_of
from tomviz.belief.stories.story import Condition, Story
from tomviz.errors import TomvizError

_FALSE_BELIEF = {
    Condition.FORWARD_BELIEF: "forward_belief_false_belief",
    Condition.FORWARD_ACTION: "forward_action_false_belief",
    Condition.BACKWARD_BELIEF: "backward_belief_false_belief",
    Condition.BELIEF_CONTROL: "forward_belief_false_control",
    Condition.ACTION_CONTROL: "forward_action_false_control",
}


def twin_files(paths: Iterable[str], condition: Condition) -> tuple[str, str] | None:
    """The false-belief file and the true-belief one, or None if no files are twins.

    Of several, the first in order is used, which for BigToM leaves out the stated first belief.
    """
    known = set(paths)
    twins = {path: re.sub("false_(?=belief|control)", "true_", path) for path in sorted(known)}
    pairs = [(path, twin) for path, twin in twins.items() if twin != path and twin in known]
    if named := [pair for pair in pairs if _FALSE_BELIEF[condition] in pair[0]]:
        return named[0]
    has = [own for own, name in _FALSE_BELIEF.items() if any(name in path for path, _ in pairs)]
    if pairs and (has or condition is not Condition.FORWARD_BELIEF):
        only = ", ".join(has) or Condition.FORWARD_BELIEF
        raise TomvizError(f"These stories have no {condition} condition, only {only}.")
    return pairs[0] if pairs else None


def paired(missed: Sequence[Story], noticed: Sequence[Story]) -> Iterator[Story]:
    """The event is the last sentence that a row's two passages share."""
    if len(missed) != len(noticed):
        raise TomvizError(
            f"The false-belief file has {len(missed)} stories and the true-belief one has "
            f"{len(noticed)}. They are paired by row, so they need as many."
        )
    for one, other in zip(missed, noticed, strict=True):
        told = [sentences_of(story.false_belief.story) for story in (one, other)]
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*told, strict=False))))
        if one.question != other.question or not 2 <= shared < min(map(len, told)):
            raise TomvizError(
                f"{one.id} isn't the same story in the two files. They need the same question, "
                "set-up and event, and then endings that differ."
            )
        wrong = (one.answer_if_noticed, *one.other_answers)
        rival = (
            wrong[0] if other.answer_if_missed == one.answer_if_missed else other.answer_if_missed
        )
        yield replace(
            one,
            setup=" ".join(told[0][: shared - 1]),
            event=told[0][shared - 1],
            missed=" ".join(told[0][shared:]),
            noticed=" ".join(told[1][shared:]),
            answer_if_noticed=rival,
            other_answers=tuple(answer for answer in wrong if answer != rival),
        )
