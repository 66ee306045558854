"""A file of stories in either layout, checked row by row."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import dropwhile
from pathlib import Path

from tomviz.data import bigtom, story_table
from tomviz.data.stories import Condition, Story
from tomviz.data.tables import DELIMITERS, Row, in_row, read_text, split_rows
from tomviz.errors import TomvizError

MAX_STORIES = 2_000
MAX_STORY_CHARACTERS = 2_000
MAX_TITLE_LINES = 50

_MAX_LINE_SEARCHED = 20_000

_Builder = Callable[[str, Sequence[str]], Story]


def read_stories(path: Path, condition: Condition, id_prefix: str = "story") -> tuple[Story, ...]:
    """Every story in the file. Those without an id are numbered `<id_prefix>-001` onwards."""
    rows, build = _open_layout(read_text(path), condition)
    stories: dict[str, Story] = {}
    for ordinal, row in enumerate(rows, 1):
        if ordinal > MAX_STORIES:
            raise TomvizError(f"The file has more than {MAX_STORIES:,} stories. Split it.")
        with in_row(row.number):
            story = _checked(build(f"{id_prefix}-{ordinal:03}", row.cells))
            if story.id in stories:
                raise TomvizError(f"an earlier story also has the id {story.id!r}. Change one.")
        stories[story.id] = story
    if not stories:
        raise TomvizError("The file has no stories. Add one to a row, below the header.")
    return tuple(stories.values())


def _open_layout(text: str, condition: Condition) -> tuple[Iterator[Row], _Builder]:
    """The rows that hold stories, and the function that builds a story from an id and a row."""
    rows, has_header = _find_table(text)
    if not has_header:
        return rows, partial(bigtom.story_from_row, condition=condition)
    if condition != Condition.FORWARD_BELIEF:
        raise TomvizError(
            f"These stories have no {condition} condition, only {Condition.FORWARD_BELIEF}. "
            "Use `bigtom` or a file in BigToM's layout."
        )
    header = next(rows)
    with in_row(header.number):
        story_table.check_header(header.cells)
    # Files that were joined end to end repeat their header.
    body = (row for row in rows if row.cells != header.cells)
    return body, partial(story_table.story_from_row, header=header.cells)


def _find_table(text: str) -> tuple[Iterator[Row], bool]:
    """The rows below any title lines, and whether the first of them is a header.

    Prose is full of commas, so the separator is the one that reveals a known layout, not the
    commonest one.
    """
    lines = text.split("\n", MAX_TITLE_LINES + 1)[: MAX_TITLE_LINES + 1]
    splits = [
        (index, delimiter, line[:_MAX_LINE_SEARCHED].split(delimiter))
        for index, line in enumerate(lines)
        for delimiter in DELIMITERS
    ]
    index, delimiter, cells = max(splits, key=lambda split: _count_column_names(split[2]))
    if _count_column_names(cells) >= 3:
        return split_rows(text, delimiter, skip_lines=index), True

    _, delimiter, cells = max(splits, key=lambda split: _count_sentence_cells(split[2]))
    if _count_sentence_cells(cells) > len(story_table.COLUMNS):
        return dropwhile(_is_title, split_rows(text, delimiter)), False

    raise TomvizError(
        "No stories were found. The file needs a header row with the columns "
        f"{', '.join(story_table.COLUMNS)}, or BigToM's {bigtom.WIDTH} columns."
    )


def _is_title(row: Row) -> bool:
    """Judged by its few sentences: a story's row with too few cells is a fault to report."""
    return len(re.findall(r"[.?!](?!\w)", " ".join(row.cells))) < 4


def _count_column_names(cells: list[str]) -> int:
    return len(set(story_table.column_names(cells)) - {None})


def _count_sentence_cells(cells: list[str]) -> int:
    return sum(cell.strip().rstrip('"”').endswith((".", "?", "!")) for cell in cells)


def _checked(story: Story) -> Story:
    """`story` if it can be asked, with its protagonist spelled as the text spells them."""
    parts = asdict(story)
    if empty := [name for name, text in parts.items() if not text]:
        raise TomvizError(f"{empty[0]} is empty. Fill it in or remove the row.")
    if (length := sum(map(len, parts.values()))) > MAX_STORY_CHARACTERS:
        raise TomvizError(
            f"the story has {length:,} characters and the limit is {MAX_STORY_CHARACTERS:,}. "
            "Shorten it."
        )
    for first, second in (("answer_if_noticed", "answer_if_missed"), ("noticed", "missed")):
        if same_wording(parts[first], parts[second]):
            raise TomvizError(f"{first} and {second} are identical. Make them differ.")
    text = f"{story.true_belief.story} {story.missed}"
    mentions = re.findall(rf"(?<!\w){re.escape(story.protagonist)}(?!\w)", text, re.IGNORECASE)
    if not mentions:
        raise TomvizError(
            f"the protagonist {story.protagonist!r} isn't in the story. Check the spelling.",
        )
    return story if story.protagonist in mentions else replace(story, protagonist=mentions[0])


def same_wording(first: str, second: str) -> bool:
    """Whether two sentences differ at most in case and in their full stop."""
    return first.casefold().rstrip(".") == second.casefold().rstrip(".")
