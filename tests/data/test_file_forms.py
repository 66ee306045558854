"""Stories and transcripts in every form that can be uploaded."""

import io
import json
import zipfile
from dataclasses import asdict, replace

import openpyxl
import pytest

from tests.data.test_story_files import BO, ROWS, ZOE, table
from tests.data.test_transcripts import EXPECTED, NAMES, TEXTS
from tomviz.belief.stories.reader import parse_stories
from tomviz.belief.stories.records import COLUMNS
from tomviz.belief.stories.sources import keep_stories, load_stories
from tomviz.belief.stories.story import Condition, StorySet
from tomviz.data import workbooks
from tomviz.data.files import MAX_NESTING
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.transcripts import MAX_DIALOGUES, parse_transcript_file
from tomviz.storage import cache_dir
from tomviz.ui.templates import Form, story_template, transcript_template

RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS[1:]]
TURNS = [("speaker", "text"), *((NAMES[n % 2], text) for n, text in enumerate(TEXTS))]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, own in files.items():
            archive.writestr(name, own)
    return content.getvalue()


def blocks(line="{}: {}", gap="\n\n"):
    return gap.join("\n".join(line.format(*part) for part in own.items()) for own in RECORDS)


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def transcripts(content):
    return parse_transcript_file(as_bytes(content))


SAME_STORIES = {
    "JSON list": json.dumps(RECORDS),
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)),
    "zipped": zipped({"mine/stories.csv": table()}),
    "JSON object": "\ufeff" + json.dumps({"Stories": RECORDS}, indent=2, ensure_ascii=False),
    "JSON spelling": json.dumps(
        [{"notes": [1], **{k.replace("_", " ").title(): v for k, v in r.items()}} for r in RECORDS]
    ),
    "text": blocks(),
    "text without gaps": blocks(gap="\n"),
    "text with a title": "My stories\n\nStory 1\n" + blocks(gap="\n\n---\nStory 2:\n"),
    "text in bold": blocks("- **{}:** {}").replace("_", " "),
    "text wrapped": blocks("{}:\n  {}").replace(", so", ",\nso").replace("'", "’"),
    "workbook": workbook(stories=ROWS),
    "workbook with a title and margins": workbook(
        stories=[["My stories"], [], *([None, *row] for row in ROWS[:2]), [], [None, *ROWS[2]]]
    ),
    "workbook with notes": workbook(notes=[["Draft", 2]], stories=ROWS),
}
STORY_FAULTS = {
    "Story 2: event is empty": json.dumps([RECORDS[0], {**RECORDS[1], "event": None}]),
    "Story 1: setup must be text": json.dumps([{**RECORDS[0], "setup": ["Hi."]}]),
    "Story 2: it must be an object": json.dumps([RECORDS[0], "Hi"]),
    "Line 1, column .* isn't valid JSON": json.dumps(RECORDS)[:-9],
    "Line 3, column .* isn't valid JSON": "\n\n".join(map(json.dumps, RECORDS))[:-9],
    "nested too deeply": "[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1),
    "newer tomviz": json.dumps({"format": 4, "stories": RECORDS}),
    "Line 10: event is empty": blocks().replace(
        "event: Her son locks it.\nnoticed: Bo", "noticed: Bo"
    ),
    "Row 4: the protagonist 'Al'": workbook(stories=[*ROWS[:2], [], ["Al", *ROWS[2][1:]]]),
    'Sheet "stories". Row 3': workbook(few=ROWS[:2], stories=[*ROWS[:2], ["Al", *ROWS[2][1:]]]),
    'Sheet "few". Row 2: event': workbook(
        all=ROWS, few=[ROWS[0], [*ROWS[1][:2], "", *ROWS[1][3:]]]
    ),
    'Sheet "more". What its columns hold': workbook(first=ROWS, more=ROWS[1:2]),
    "workbook is empty": workbook(),
    "limit of 100 sheets": workbook(**{str(number): [] for number in range(100)}),
    "Row 2: a sheet may have": workbook(stories=[ROWS[0], [1] * (workbooks.MAX_COLUMNS + 1)]),
    "limit of 20 MB": zipped({"sheet.xml": bytes(workbooks.MAX_UNPACKED_BYTES + 1)}),
    "isn't a whole Excel workbook": workbook(stories=ROWS)[:-99],
    "old or a locked Office file": b"\xd0\xcf\x11\xe0" + bytes(99),
}


@pytest.mark.parametrize("name", SAME_STORIES)
def test_every_form_gives_the_same_stories(name):
    assert parse_stories(as_bytes(SAME_STORIES[name])) == (ZOE, BO)


@pytest.mark.parametrize("message", STORY_FAULTS)
def test_a_fault_in_stories_is_named_with_its_place(message):
    with pytest.raises(TomvizError, match=message):
        parse_stories(as_bytes(STORY_FAULTS[message]))


@pytest.mark.parametrize("form", Form)
def test_each_template_reads_back_as_what_it_was_made_from(form):
    expected = [{**asdict(own), "id": ""} for own in load_stories("builtin", limit=2).stories]
    assert [{**asdict(own), "id": ""} for own in parse_stories(story_template(form))] == expected
    found, clean = (transcripts(transcript_template(own)) for own in (form, Form.CSV))
    assert [own.turns for own in found] == [own.turns for own in clean][: len(found)]
    assert len(found) == (1 if form in (Form.JSON, Form.TEXT) else 2)


def test_uploaded_stories_are_kept_inside_the_cache_whatever_their_name():
    path = keep_stories(StorySet("../../..\\up.csv", Condition.FORWARD_BELIEF, (ZOE, BO)))
    assert path.resolve().is_relative_to(cache_dir() / "stories")
    assert load_stories(str(path)).stories == (ZOE, BO)


SAME_TRANSCRIPT = {
    "commas": table(TURNS),
    "semicolons and a mark": "\ufeff" + table(TURNS, delimiter=";"),
    "tabs and a title": "At the lake\n\n" + table(TURNS, delimiter="\t").replace("\n", "\n\n"),
    "other names": table([("Time", "Message", "NAME"), *((9, t, n) for n, t in TURNS[1:])]),
    "a system row": table([("Role", "Content"), ("system", "Be brief."), *TURNS[1:]]),
    "workbook": workbook(chat=[["At the lake"], *TURNS]),
}


@pytest.mark.parametrize("name", SAME_TRANSCRIPT)
def test_every_table_gives_the_same_transcript(name):
    assert transcripts(SAME_TRANSCRIPT[name]) == (EXPECTED,)


def test_a_table_holds_several_dialogues_even_with_their_names_merged():
    rows = [(name * (n == 0), *turn) for name in "ab" for n, turn in enumerate(TURNS[1:])]
    found = transcripts(workbook(chats=[("Dialogue ID", *TURNS[0]), *rows]))
    assert found == (replace(EXPECTED, id="a"), replace(EXPECTED, id="b"))


TRANSCRIPT_FAULTS = {
    "Row 5: name the speaker": table([*TURNS, ("", "Bye.")]),
    "Row 2: the row has 3 cell": "speaker,text\nAna,Hi, there\n",
    'Row 5: "Al" would be a third': table([*TURNS, ("Al", "Bye.")]),
    "No turns were found": table(TURNS[:1]),
    "more than 20,000 dialogues": table(
        [("dialogue", *TURNS[0]), *((n, *TURNS[1]) for n in range(MAX_DIALOGUES + 1))]
    ),
}


@pytest.mark.parametrize("message", TRANSCRIPT_FAULTS)
def test_a_fault_in_a_table_of_turns_is_named_with_its_row(message):
    with pytest.raises(TomvizError, match=message):
        transcripts(TRANSCRIPT_FAULTS[message])
