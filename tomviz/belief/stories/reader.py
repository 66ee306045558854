"""A file of stories in any form, checked story by story."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from tomviz.belief.stories import bigtom, passages
from tomviz.belief.stories.columns import (
    PREVIEW_ROWS,
    UnknownColumnsError,
    bigtom_rows,
    named_records,
    own_columns,
    renamed,
    unnamed_records,
)
from tomviz.belief.stories.records import COLUMNS, Record, names_endings, records_in, story_from
from tomviz.belief.stories.story import Condition, Story
from tomviz.data.files import MAX_CORPUS_BYTES, check_size, texts_in, the_only
from tomviz.data.tables import NoTableError
from tomviz.data.workbooks import in_sheet, parse_sheets
from tomviz.errors import TomvizError, prefixed

MAX_STORIES = 20_000
MAX_STORY_CHARACTERS = 6_000
MAX_ANSWERS = 26  # one for each letter

_Item = TypeVar("_Item")
_Draft = tuple[str, Callable[[str], Story], dict[str, str]]
"""A story's place in its file, a function that builds it from a default id, and its own columns."""


def parse_stories(
    content: bytes,
    condition: Condition = Condition.FORWARD_BELIEF,
    id_prefix: str = "story",
    columns: str | None = None,
) -> tuple[Story, ...]:
    """Every story in a file. Those without an id are numbered `<id_prefix>-001` onwards.

    `columns` says what each holds, as `renamed` takes it.
    """
    check_size(len(content), MAX_CORPUS_BYTES)
    if texts := texts_in(content):
        if twins := bigtom.twin_files(texts, condition):
            return parse_twins({name: texts[name] for name in twins}, columns)
        content = the_only(texts)
    sheets = parse_sheets(
        content, lambda text: _at_most(_drafts(text, condition, columns)), MAX_CORPUS_BYTES
    )
    return _built(sheets, id_prefix)


def parse_twins(files: Mapping[str, bytes], columns: str | None) -> tuple[Story, ...]:
    """A false-belief file and then its true-belief twin, by name."""
    halves = []
    for name, content in files.items():
        with prefixed(f"{name}:"):
            halves.append(parse_stories(content, columns=columns))
    return tuple(map(checked, bigtom.paired(*halves)))


def _built(sheets: Mapping[str, list[_Draft]], id_prefix: str) -> tuple[Story, ...]:
    stories: dict[str, Story] = {}
    drafts = ((sheet, *draft) for sheet, own in sheets.items() for draft in own)
    for ordinal, (sheet, place, build, own) in enumerate(_at_most(drafts), 1):
        with in_sheet(sheet), prefixed(f"{place}:"):
            story = checked(build(f"{id_prefix}-{ordinal:03}"))
            if story.id in stories:
                raise TomvizError(f"an earlier story also has the id {story.id!r}. Change one.")
        place_in_book = {"sheet": sheet} if len(sheets) > 1 else {}
        stories[story.id] = replace(story, own_columns=place_in_book | own)
    if not stories:
        raise TomvizError("The file has no stories. Add one to a row, below the header.")
    return tuple(stories.values())


def _at_most(found: Iterator[_Item]) -> list[_Item]:
    if len(some := list(islice(found, MAX_STORIES + 1))) > MAX_STORIES:
        raise TomvizError(f"The file has more than {MAX_STORIES:,} stories. Split it.")
    return some


def _drafts(text: str, condition: Condition, columns: str | None) -> Iterator[_Draft]:
    records, own_condition = records_in(text) or (None, Condition.FORWARD_BELIEF)
    records = records or named_records(text)
    if not (records or columns) and (rows := bigtom_rows(text)):
        build = partial(bigtom.story_from_row, condition=condition)
        return ((f"Row {row.number}", partial(build, row=row.cells), {}) for row in rows)
    if not records and passages.is_tomi(text):
        records = passages.tomi_records(text)
    if not (records := records or unnamed_records(text, may_guess=not columns)):
        raise NoTableError(
            "No stories were found. The file needs a header row with story, question and answer, "
            f"or with {', '.join(COLUMNS)}, or else a published set's own layout."
        )
    check_condition(condition, own_condition)
    found = _at_most(records)
    return _from_records([(at, renamed(own, columns)) for at, own in found] if columns else found)


def _from_records(records: list[Record]) -> Iterator[_Draft]:
    """A record that names endings has a field for each part. Any other is a passage."""

    def is_passage(record: Mapping[str, object]) -> bool:
        filled = (name for name, value in record.items() if value)
        return passages.is_complete(record) and not names_endings(filled)

    if records and not (is_passage(first := records[0][1]) or names_endings(first)):
        raise UnknownColumnsError([own for _, own in records[:PREVIEW_ROWS]])
    fields = [passages.fields_of(own) if is_passage(own) else None for _, own in records]
    numbered_from = passages.first_number(filter(None, fields))
    for (place, record), own in zip(records, fields, strict=True):
        if own is None and names_endings(record):
            build = partial(story_from, record=record)
            yield place, build, own_columns(record, is_passage=False)
        else:
            own = own or passages.fields_of(record)
            build = partial(passages.story_from, fields=own, first=numbered_from)
            yield place, build, own_columns(record, is_passage=True)


def check_condition(wanted: Condition, own: str) -> None:
    if wanted != own:
        raise TomvizError(
            f"These stories have no {wanted} condition, only {own}. "
            "Use `bigtom` or a file in BigToM's layout."
        )


def checked(story: Story) -> Story:
    """`story` if it can be asked, with its protagonist spelled as the text spells them."""
    texts = {name: getattr(story, name) for name in ("id", *COLUMNS)}
    if (length := sum(map(len, (*texts.values(), *story.other_answers)))) > MAX_STORY_CHARACTERS:
        raise TomvizError(
            f"the story has {length:,} characters and the limit is {MAX_STORY_CHARACTERS:,}. "
            "Shorten it."
        )
    for first, second in (("answer_if_noticed", "answer_if_missed"), ("noticed", "missed")):
        if texts[first] and same_wording(texts[first], texts[second]):
            raise TomvizError(f"{first} and {second} are identical. Make them differ.")
    answers = (story.answer_if_noticed, story.answer_if_missed, *story.other_answers)
    if len(answers) > MAX_ANSWERS:
        raise TomvizError(f"it has {len(answers)} answers, and the limit is {MAX_ANSWERS}.")
    if len(set(map(_wording, answers))) < len(answers):
        raise TomvizError("two of its answers are identical. Remove one.")
    if not story.protagonist:
        return story
    text = f"{story.true_belief.story} {story.missed}"
    mentions = re.findall(rf"(?<!\w){re.escape(story.protagonist)}(?!\w)", text, re.IGNORECASE)
    if not mentions:
        raise TomvizError(
            f"the protagonist {story.protagonist!r} isn't in the story. Check the spelling."
        )
    return story if story.protagonist in mentions else replace(story, protagonist=mentions[0])


def same_wording(first: str, second: str) -> bool:
    """Whether two sentences differ at most in case and in their full stop."""
    return _wording(first) == _wording(second)


def _wording(sentence: str) -> str:
    return sentence.casefold().rstrip(".")
