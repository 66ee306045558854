"""BigToM's layout (Gandhi et al. 2023): nineteen columns that hold every condition."""

import re
from collections.abc import Sequence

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
