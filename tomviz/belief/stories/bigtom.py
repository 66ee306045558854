"""BigToM (Gandhi et al. 2023), as nineteen columns or as a folder for each condition."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from tomviz.belief.stories.passages import sentences_of
from tomviz.belief.stories.story import Condition, Story
from tomviz.data.tables import tidy, wrong_width
from tomviz.errors import TomvizError

WIDTH = 19

# The columns of: the event, noticing it, missing it, the question, and the answer to each ending.
# An event of None is the last sentence of column 0.
_COLUMNS = {
    Condition.FORWARD_BELIEF: (None, 1, 2, 5, 8, 11),
    Condition.FORWARD_ACTION: (None, 1, 2, 7, 10, 13),
    Condition.BACKWARD_BELIEF: (None, 3, 4, 5, 8, 11),
    Condition.BELIEF_CONTROL: (14, 15, 16, 5, 8, 11),
    Condition.ACTION_CONTROL: (14, 15, 16, 7, 10, 13),
}
_BELIEF_QUESTION = re.compile(r"Does (.+?) (?:believe|think)\b")

_FALSE_BELIEF = {
    Condition.FORWARD_BELIEF: "forward_belief_false_belief",
    Condition.FORWARD_ACTION: "forward_action_false_belief",
    Condition.BACKWARD_BELIEF: "backward_belief_false_belief",
    Condition.BELIEF_CONTROL: "forward_belief_false_control",
    Condition.ACTION_CONTROL: "forward_action_false_control",
}


def story_from_row(story_id: str, row: Sequence[str], condition: Condition) -> Story:
    """Build one condition's story. As in the paper, the stated initial belief is left out."""
    cells = [tidy(cell) for cell in row]
    if len(cells) < WIDTH or any(cells[WIDTH:]):
        raise wrong_width(len(cells), WIDTH, "BigToM's layout")
    context, desire, action, _belief, event = _five_sentences(cells[0])
    event_column, *others = _COLUMNS[condition]
    if empty := [at for at in (event_column or 0, *others) if not cells[at]]:
        raise TomvizError(f"cell {empty[0] + 1} is empty. Fill it in.")
    return Story(
        story_id,
        _protagonist(cells[5]),
        f"{context} {desire} {action}",
        event if event_column is None else cells[event_column],
        *(cells[column] for column in others),
    )


def _five_sentences(cell: str) -> list[str]:
    sentences = sentences_of(cell)
    if len(sentences) != 5:
        raise TomvizError(
            f"the first cell has {len(sentences)} sentence(s). BigToM's layout has no header and "
            "needs five there: context, desire, action, belief and event."
        )
    return sentences


def _protagonist(question: str) -> str:
    if match := _BELIEF_QUESTION.match(question):
        return match[1]
    raise TomvizError('the sixth cell must be a question that opens "Does NAME believe".')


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
