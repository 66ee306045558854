"""A file of stories in any form, checked story by story."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, dropwhile

from tomviz.data import bigtom, story_records
from tomviz.data.stories import Condition, Story
from tomviz.data.tables import Row, header_splits, in_row, split_rows
from tomviz.data.workbooks import parse_file
from tomviz.errors import TomvizError, prefixed

MAX_STORIES = 2_000
MAX_STORY_CHARACTERS = 2_000
MAX_ANSWERS = 26  # one for each letter

_Draft = tuple[str, Callable[[str], Story]]
"""Where a story stands in its file, and the function that builds it from a default id."""


def parse_stories(
    content: bytes, condition: Condition = Condition.FORWARD_BELIEF, id_prefix: str = "story"
) -> tuple[Story, ...]:
    """Every story in a file. Those without an id are numbered `<id_prefix>-001` onwards."""
    return parse_file(content, lambda text: _built(_drafts(text, condition), id_prefix))


def _built(drafts: Iterator[_Draft], id_prefix: str) -> tuple[Story, ...]:
    stories: dict[str, Story] = {}
    for ordinal, (place, build) in enumerate(drafts, 1):
        if ordinal > MAX_STORIES:
            raise TomvizError(f"The file has more than {MAX_STORIES:,} stories. Split it.")
        with prefixed(f"{place}:"):
            story = checked(build(f"{id_prefix}-{ordinal:03}"))
            if story.id in stories:
                raise TomvizError(f"an earlier story also has the id {story.id!r}. Change one.")
        stories[story.id] = story
    if not stories:
        raise TomvizError("The file has no stories. Add one to a row, below the header.")
    return tuple(stories.values())


def _drafts(text: str, condition: Condition) -> Iterator[_Draft]:
    if found := story_records.records_in(text):
        records, own_condition = found
        _check_condition(condition, own_condition)
        return ((at, partial(story_records.story_from, texts=texts)) for at, texts in records)
    rows, has_header = _find_table(text)
    build: Callable[..., Story] = partial(bigtom.story_from_row, condition=condition)
    if has_header:
        _check_condition(condition, Condition.FORWARD_BELIEF)
        header = next(rows)
        with in_row(header.number):
            story_records.check_header(header.cells)
        # Files that were joined end to end repeat their header.
        rows = (row for row in rows if row.cells != header.cells)
        build = partial(story_records.story_from_row, header=header.cells)
    return ((f"Row {row.number}", partial(build, row=row.cells)) for row in rows)


def _check_condition(wanted: Condition, own: str) -> None:
    if wanted != own:
        raise TomvizError(
            f"These stories have no {wanted} condition, only {own}. "
            "Use `bigtom` or a file in BigToM's layout."
        )


def _find_table(text: str) -> tuple[Iterator[Row], bool]:
    """The rows below any title lines, and whether the first of them is a header."""
    splits = header_splits(text)
    index, delimiter, cells = max(splits, key=lambda split: _count_column_names(split[2]))
    if _count_column_names(cells) >= 3:
        return split_rows(text, delimiter, skip_lines=index), True

    _, delimiter, cells = max(splits, key=lambda split: _count_sentence_cells(split[2]))
    if _count_sentence_cells(cells) > len(story_records.COLUMNS):
        return dropwhile(_is_title, split_rows(text, delimiter)), False

    raise TomvizError(
        "No stories were found. The file needs a header row with the columns "
        f"{', '.join(story_records.COLUMNS)}, or BigToM's {bigtom.WIDTH} columns."
    )


def _is_title(row: Row) -> bool:
    """Judged by its few sentences: a story's row with too few cells is a fault to report."""
    return len(re.findall(r"[.?!](?!\w)", " ".join(row.cells))) < 4


def _count_column_names(cells: list[str]) -> int:
    return len(set(story_records.column_names(cells)) - {None})


def _count_sentence_cells(cells: list[str]) -> int:
    return sum(cell.strip().rstrip('"”').endswith((".", "?", "!")) for cell in cells)


def checked(story: Story) -> Story:
    """`story` if it can be asked, with its protagonist spelled as the text spells them."""
    texts = {name: getattr(story, name) for name in ("id", *story_records.COLUMNS)}
    if empty := [name for name, text in texts.items() if not text]:
        raise TomvizError(f"{empty[0]} is empty. Fill it in.")
    if (length := sum(map(len, (*texts.values(), *story.other_answers)))) > MAX_STORY_CHARACTERS:
        raise TomvizError(
            f"the story has {length:,} characters and the limit is {MAX_STORY_CHARACTERS:,}. "
            "Shorten it."
        )
    for first, second in (("answer_if_noticed", "answer_if_missed"), ("noticed", "missed")):
        if same_wording(texts[first], texts[second]):
            raise TomvizError(f"{first} and {second} are identical. Make them differ.")
    answers = (story.answer_if_noticed, story.answer_if_missed, *story.other_answers)
    if len(answers) > MAX_ANSWERS:
        raise TomvizError(f"it has {len(answers)} answers, and the limit is {MAX_ANSWERS}.")
    if any(same_wording(*pair) for pair in combinations(answers, 2)):
        raise TomvizError("two of its answers are identical. Remove one.")
    text = f"{story.true_belief.story} {story.missed}"
    mentions = re.findall(rf"(?<!\w){re.escape(story.protagonist)}(?!\w)", text, re.IGNORECASE)
    if not mentions:
        raise TomvizError(
            f"the protagonist {story.protagonist!r} isn't in the story. Check the spelling."
        )
    return story if story.protagonist in mentions else replace(story, protagonist=mentions[0])


def same_wording(first: str, second: str) -> bool:
    """Whether two sentences differ at most in case and in their full stop."""
    return first.casefold().rstrip(".") == second.casefold().rstrip(".")
