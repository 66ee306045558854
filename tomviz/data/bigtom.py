"""BigToM's layout (Gandhi et al. 2023): nineteen columns that hold every condition."""

import re
from collections.abc import Sequence

from tomviz.data.stories import Condition, Story

# The columns of: the event, noticing it, missing it, the question, and the answer to each ending.
# An event of None is the last sentence of column 0.
_COLUMNS = {
    Condition.FORWARD_BELIEF: (None, 1, 2, 5, 8, 11),
    Condition.FORWARD_ACTION: (None, 1, 2, 7, 10, 13),
    Condition.BACKWARD_BELIEF: (None, 3, 4, 5, 8, 11),
    Condition.BELIEF_CONTROL: (14, 15, 16, 5, 8, 11),
    Condition.ACTION_CONTROL: (14, 15, 16, 7, 10, 13),
}


def story_from_row(story_id: str, row: Sequence[str], condition: Condition) -> Story:
    """Build one condition's story. As in the paper, the stated initial belief is left out."""
    cells = [" ".join(cell.split()) for cell in row]
    context, desire, action, _belief, event = re.split(r"(?<=[.!?]) ", cells[0])
    event_column, *others = _COLUMNS[condition]
    return Story(
        story_id,
        cells[5].split()[1],
        f"{context} {desire} {action}",
        event if event_column is None else cells[event_column],
        *(cells[column] for column in others),
    )
