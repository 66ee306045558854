"""Whatever could be a row, a turn or a story is never taken for a title, a note or other text."""

import json

import pytest

from tests.data.test_contrast_forms import EXPECTED as CONTRASTS
from tests.data.test_contrast_forms import PAIRS
from tests.data.test_file_forms import RECORDS, TURNS, as_bytes, blocks, transcripts, workbook
from tests.data.test_published_stories import parsed
from tests.data.test_story_files import BO, ROWS, ZOE, table
from tests.data.test_transcripts import EXPECTED, typed
from tomviz.concepts.pairs import parse_contrast_file
from tomviz.errors import TomvizError


def pairs(content):
    return parse_contrast_file(as_bytes(content)).pairs


TABLES = [
    (parsed, ROWS),
    (pairs, [("prompt", "positive", "negative"), *(("Coming?", *pair) for pair in PAIRS)]),
    (transcripts, TURNS),
]


@pytest.mark.parametrize(("read", "rows"), TABLES)
def test_an_optional_last_column_hides_no_lost_cell(read, rows):
    whole = [[*rows[0], "notes"], *([*row, "Checked."] for row in rows[1:])]
    assert read(table(whole)) == read(table([whole[0], *rows[1:]])) == read(table(rows))
    for at in (1, len(rows) - 1):
        for lost in range(len(rows[0])):
            short = whole[at][:lost] + whole[at][lost + 1 :]
            with pytest.raises(TomvizError, match=rf"[Rr]ow {at + 1}\b"):
                read(table([*whole[:at], short, *whole[at + 1 :]]))


@pytest.mark.parametrize(("read", "rows"), TABLES)
def test_a_narrow_sheet_is_passed_over_only_as_notes(read, rows):
    wide = [[*row, *(f"own {n}" for n in range(9))] for row in rows]
    narrow = [["Al", "We leave at noon."], ["Jo", "That suits me."]]
    assert read(workbook(all=wide, Readme=narrow, tally=[["easy", 4]] * 9)) == read(table(rows))
    with pytest.raises(TomvizError, match='Sheet "more"'):
        read(workbook(all=wide, more=narrow))


def test_pairs_are_read_from_every_sheet_under_its_own_header():
    first = [("formal", "casual"), *PAIRS[:4]]
    flipped = [pair[::-1] for pair in PAIRS[4:]]
    assert pairs(workbook(a=first, b=[("Casual", "Formal"), *flipped])) == CONTRASTS
    with pytest.raises(TomvizError, match=r'Sheet "b". Row 2: it needs `formal` and `casual`'):
        pairs(workbook(a=first, b=[("cold", "warm"), *flipped]))


def with_line(line, before="noticed"):
    return blocks().replace(f"\n{before}:", f"\n{line}\n{before}:", 1)


@pytest.mark.parametrize("before", ["event", "noticed", "missed", "question", "answer_if_noticed"])
@pytest.mark.parametrize(("label", "text"), [("Level", "hard"), ("note", "I wrote it in May.")])
def test_an_own_label_after_any_part_is_no_story_text(label, text, before):
    found = parsed(with_line(f"{label}: {text}", before))
    assert (found, found[0].own_columns) == ((ZOE, BO), {label: text})


@pytest.mark.parametrize("line", ["Zoë: Who is there?", 'Al: "Shut."', "A sign says: Closed"])
def test_speech_in_a_part_stays_in_the_story(line):
    assert parsed(with_line(line))[0].event == f"{ZOE.event} {line}"


def test_a_question_may_be_wrapped_before_a_colon():
    text = blocks().replace("the door is open or", "the\ndoor is: open or", 1)
    assert parsed(text)[0].question == "Does Zoë believe the door is: open or locked?"


def test_every_list_of_stories_in_json_is_read():
    assert parsed(json.dumps({"data": RECORDS[:1], "spare": RECORDS[1:]})) == (ZOE, BO)


STORY_DOUBTS = [
    ('Line 4: "Reviewer" could be a speaker', with_line("Reviewer: This one is too easy.")),
    ("Line 1 reads like a story", " ".join(ROWS[1]) + "\n\n" + blocks()),
    ("Line 20 reads like a story", f"{blocks()}\n\n{table()}"),
]


@pytest.mark.parametrize(("message", "text"), STORY_DOUBTS)
def test_a_line_that_may_belong_to_a_story_is_reported(message, text):
    with pytest.raises(TomvizError, match=message):
        parsed(text)


def beside(name, *cells):
    return table([(cell, *turn) for cell, turn in zip((name, *cells), TURNS, strict=True)])


SAME_TALK = {
    "subtitles": "WEBVTT\n\n" + typed("7\n00:00:01.000 --> 00:00:02.500\n{name}: {text}\n"),
    "a table as JSON": json.dumps([dict(zip(TURNS[0], turn, strict=True)) for turn in TURNS[1:]]),
    "titles with colons": "Exported: 3 May.\nLake: day one\n" + table(TURNS),
    "past midnight": beside("time", "23:58", "23:59", "0:01"),
}
TALK_DOUBTS = [
    ("Row 1 reads like a turn", "Ben: hi\n" + table(TURNS)),
    ("Row 2 reads like a turn", "Ours\nAl: Is anyone here?\n" + table(TURNS)),
    ('Line 1 may be a turn of "Ben"', "Ben - Good morning.\n" + typed()),
    ('Line 2 may be a turn of "Zoë"', typed().replace("\n", "\nZoë; And food.\n", 1)),
    ("Line 1 holds several turns", typed().replace("\n", " ")),
    ("Row 3 is earlier", beside("Time", "9:30", "9:20", "9:10")),
    ("Row 4 is earlier", beside("date", "2025-03-01", "2025-03-03", "2025-03-02")),
    ("Row 4: turn 2 comes after turn 3", beside("#", 1, 3, 2)),
]


@pytest.mark.parametrize("form", SAME_TALK)
def test_more_forms_give_the_same_talk(form):
    assert transcripts(SAME_TALK[form]) == (EXPECTED,)


@pytest.mark.parametrize(("message", "text"), TALK_DOUBTS)
def test_a_turn_that_could_be_lost_or_misplaced_is_reported(message, text):
    with pytest.raises(TomvizError, match=message):
        transcripts(text)


@pytest.mark.parametrize("text", [typed(), table(TURNS)])
def test_a_system_that_answers_is_the_second_speaker(text):
    (found,) = transcripts(text.replace("Ben", "System"))
    assert (found.speakers, found.turns) == (("Zoë", "System"), EXPECTED.turns)
