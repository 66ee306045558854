"""Every row of a file is read or reported, however the file was sorted, joined or damaged."""

import json
import random
import re
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.test_file_forms import RECORDS, as_bytes, blocks, workbook
from tests.data.test_published_stories import HI_TOM, NUMBERED, PASSAGE, QUESTION, ROPE, parsed
from tests.data.test_story_files import BO, COLUMNS, ROWS, ZOE, table
from tomviz.belief.stories.columns import UnknownColumnsError
from tomviz.belief.stories.records import as_json, as_rows
from tomviz.belief.stories.sources import keep_stories, load_stories
from tomviz.belief.stories.story import Condition, StorySet
from tomviz.data.records import fields_of, records_in
from tomviz.data.tables import DELIMITERS, split_rows, tidy_lines
from tomviz.data.workbooks import parse_sheets
from tomviz.errors import TomvizError
from tomviz.evaluation.scoring import _is_header
from tomviz.negotiation.dialogues.transcripts import parse_transcript_file
from tomviz.store.tables import as_csv


def story(n):
    return RECORDS[0] | {"event": f"Her son, aged {n}, locks it.", "kind": f"k{n}"}


def passage(n):
    told = {"story": f'Al has {n} figs; "Bo" eats one.', "question": "Who eats?"}
    return told | {"answer": "Bo", "wrong": f"-{n}", "kind": f"k{n}"}


def turn(n):
    return {"speaker": ("Zed", "Ana")[n % 2], "text": ("😀" * (n + 1), f"Well, {n}")[n % 3 > 0]}


def answer(n):
    return {"id": f"q{n}", "response": f"Food, then {n} | water"}


def read_stories(content):
    return [
        one.record | {"id": ""} | {"kind": one.own_columns.get("kind")} for one in parsed(content)
    ]


def read_turns(content):
    talks = parse_transcript_file(content)
    return [(talk.speakers[one.speaker], one.text) for talk in talks for one in talk.turns]


def read_answers(content):
    def parse(text):
        if (records := records_in(text, _is_header)) is None:
            raise TomvizError("It has no header.")
        return [fields_of(record) for _, record in records]

    return [one for sheet in parse_sheets(content, parse).values() for one in sheet]


READERS = {story: read_stories, passage: read_stories, turn: read_turns, answer: read_answers}


def laid_out(records, chance):
    """In one to three tables, each with its own order of columns and spelling of its header."""
    cuts = sorted(chance.sample(range(1, len(records)), chance.randrange(3)))
    tables = []
    for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
        names = chance.sample(list(records[0]), len(records[0]))
        header = [chance.choice([str.upper, str.lower])(n) if n != "kind" else n for n in names]
        tables.append([header, *([one[name] for name in names] for one in records[start:stop])])
    return tables


def saved(tables, chance):
    """As a workbook's sheets, or as text files joined end to end."""
    tables[0][:0] = [["Draft two"], []] * chance.randrange(2)
    if chance.random() < 0.15:
        return workbook(**{f"tab{number}": rows for number, rows in enumerate(tables)})
    delimiter, mark = chance.choice(DELIMITERS), chance.choice(["", "\ufeff"])
    return "".join(mark + table(rows, delimiter=delimiter) for rows in tables).encode()


@pytest.mark.parametrize("make", READERS)
def test_joined_tables_read_as_one_clean_table(make):
    read, records = READERS[make], [make(n) for n in range(6)]
    clean = read(table([records[0], *(one.values() for one in records)]).encode())
    assert len(clean) == len(records)
    for seed in range(60):
        chance = random.Random(seed)
        assert read(saved(laid_out(records, chance), chance)) == clean, seed


@pytest.mark.parametrize("make", READERS)
def test_every_row_of_a_disturbed_file_is_read_or_reported(make):
    """A row that was left alone must come back unchanged, and a spoilt one must still count."""
    read, records, outcomes = READERS[make], [make(n) for n in range(6)], set()
    clean = read(table([records[0], *(one.values() for one in records)]).encode())
    for seed in range(150):
        chance = random.Random(seed)
        rows = chance.choice(tables := laid_out(records, chance))
        spoilt = chance.choice(rows[1:])
        if is_spoilt := chance.random() < 0.5:
            at = chance.randrange(len(spoilt))
            spoilt[at : at + 1] = chance.choice([[], ["Stray", " piece"]])
        if rows is tables[0] and chance.random() < 0.7:
            chance.shuffle(rows)
        try:
            found = read(saved(tables, chance))
        except TomvizError as error:
            assert re.search(r"Row \d|Sheet", str(error)), seed
            outcomes.add("reported")
            continue
        outcomes.add("read")
        assert len(found) == len(records), seed
        assert sum(one not in found for one in clean) <= is_spoilt, seed
    assert outcomes == {"read", "reported"}


@pytest.mark.parametrize("above", [1, 70, 140])
def test_stories_that_were_sorted_with_their_header_are_all_read(above):
    rows = [list(passage(n).values()) for n in range(140)]
    mixed = table([["My stories"], *rows[:above], passage(0), *rows[above:]])
    assert parsed(mixed) == parsed(table([passage(0), *rows]))


ROW, HEADER = [PASSAGE, QUESTION, "tub", "sack"], ["story", "question", "answer", "wrong"]
UNKNOWN = ["Item", "Ask", "Gold", "Foil"]
DOUBTFUL = {
    "Row 1 is as wide as the table": table([ROW, UNKNOWN, ROW]),
    "Row 3: it looks like a header": table([HEADER, ROW, UNKNOWN, ROW]),
    "Row 1: the row has 1 cell": table([ROW], delimiter=";") + table([HEADER, ROW]),
    "can't be told from their names": table([[*ROW[:3], "easy"]]),
    "Row 2: it has two questions or two right": table([[*HEADER, "correct"], [*ROW, "yes"]]),
    "two fields named 'protagonist'": json.dumps(RECORDS).replace("}, {", ", "),
}


@pytest.mark.parametrize("message", DOUBTFUL)
def test_what_could_be_misread_is_reported(message):
    with pytest.raises(TomvizError, match=message):
        parsed(DOUBTFUL[message])


def test_stories_in_json_may_stand_under_keys_of_their_own():
    assert parsed(json.dumps({"title": "Mine", "1.1": RECORDS[0], "11": RECORDS[1]})) == (ZOE, BO)


def test_a_sorted_transcript_is_refused_because_its_order_is_lost():
    with pytest.raises(TomvizError, match=r"Row 1 is as wide .* in row 2\. If the sheet was sort"):
        parse_transcript_file(b"Ana,Hello\nspeaker,text\nZed,Hi\n")
    with pytest.raises(TomvizError, match="Row 4: turn 2 comes after turn 3"):
        parse_transcript_file(b"turn,speaker,text\n1,Tom,Hello\n3,Tom,Bye\n2,Zed,Hi\n")


def test_a_cell_under_no_name_is_refused():
    with pytest.raises(TomvizError, match=r"Row 2: the row has 3 cell.* header has 2"):
        parse_transcript_file(b"speaker,text,\nAna,Well, maybe.\n")


def test_a_further_column_with_no_header_is_not_taken_for_an_answer():
    with pytest.raises(UnknownColumnsError):
        parsed(table([[*ROW, "easy"]]))
    with pytest.raises(TomvizError, match="Row 3: the row has 5 cell"):
        parsed(table([ROW, ROW, [*ROW, "easy"]]))
    (found,) = parsed(table([[*ROW, "easy"]]), columns="story,question,answer,wrong")
    assert (found, found.own_columns) == (ROPE, {"5": "easy"})


def test_every_sheet_of_a_large_workbook_is_read_and_named():
    header = ["能力\nABILITY", "STORY", "QUESTION", "OPTION-A", "OPTION-B", "答案\nANSWER"]
    tasks = {f"Task {n}": [header, ["x", PASSAGE, QUESTION, "sack", "tub", "B"]] for n in range(20)}
    found = parsed(workbook(Contents=[["Task", "Rows"], ["Task 0", 1]], **tasks))
    assert found == tuple(replace(ROPE, id=f"story-{n:03}") for n in range(1, 21))
    assert [one.own_columns for one in found] == [{"sheet": n, "能力 ABILITY": "x"} for n in tasks]


def test_each_sheet_of_turns_is_a_dialogue_even_as_pasted_lines():
    book = workbook(one=[["speaker", "text"], ["Ana", "Hi"]], two=[['Bo: Say "hi"'], ["Al: No"]])
    found = {talk.id: [one.text for one in talk.turns] for talk in parse_transcript_file(book)}
    assert found == {"one": ["Hi"], "two": ['Say "hi"', "No"]}


@given(st.text("'=+-@a \";\t\n,", min_size=1))
def test_any_text_comes_back_from_an_exported_table(text):
    saved = as_csv(pd.DataFrame({"id": ["a"], "text": [text]})).decode("utf-8-sig")
    assert list(split_rows(saved, ",", str))[1].cells == ("a", text)


def test_line_breaks_in_a_cell_can_be_kept():
    text = 'id,response\n1," a \n b"'
    assert records_in(text, _is_header, tidy_lines) == [(2, {"id": "1", "response": "a\nb"})]


WITH_CATEGORIES = {
    "table": table([["category", *COLUMNS], ["doors", *ROWS[1]], ["", *ROWS[2]]]),
    "JSON": json.dumps([RECORDS[0] | {"category": "doors"}, RECORDS[1] | {"category": None}]),
    "text, first": "Title: mine\n\ncategory: doors\n" + blocks(),
    "text, last": blocks().replace("\n\n", "\ncategory: doors\n\n"),
}


@pytest.mark.parametrize("form", WITH_CATEGORIES)
def test_a_users_own_column_is_kept_and_changes_no_checksum(form):
    found = StorySet("mine", Condition.FORWARD_BELIEF, parsed(as_bytes(WITH_CATEGORIES[form])))
    plain = replace(found, stories=(ZOE, BO))
    assert found.checksum == plain.checksum
    kept, _ = keep_stories(found), keep_stories(plain)
    for stories in (found.stories, load_stories(str(kept)).stories):
        assert [one.own_columns for one in stories] == [{"category": "doors"}, {}]
    assert [json.loads(as_json(one))["format"] for one in (found, plain)] == [3, 1]


def test_own_columns_with_names_like_a_parts_stay_the_users_own():
    own = {"text": "Other words.", "label": "hard", "event": "party", "other": ["a", "b"]}
    (found,) = parsed(json.dumps([HI_TOM | own]))
    expected = {"text": "Other words.", "label": "hard", "own event": "party", "other": "a, b"}
    for content in (
        as_csv(pd.DataFrame(as_rows([found]))),
        as_json(StorySet("", Condition.FORWARD_BELIEF, (found,))),
    ):
        (again,) = parsed(content)
        assert (again, again.own_columns) == (ROPE, expected)


UNSTOPPED = NUMBERED.replace(".", "")
INSTRUCTED = f"Study this passage, then pick an option.\n{NUMBERED}\n***"
NUMBERED_FORMS = {
    "lines": f"{UNSTOPPED}6 {QUESTION}\ttub\t1\n",
    "a field": json.dumps([HI_TOM | {"story": UNSTOPPED}]),
    "a list": json.dumps([HI_TOM | {"story": PASSAGE.split(". ")}]),
    "an instruction": json.dumps([HI_TOM | {"story": INSTRUCTED}]),
    "a cell": table([HI_TOM, (HI_TOM | {"story": INSTRUCTED}).values()]),
    "a first line": json.dumps(
        [
            HI_TOM
            | {
                "story": "Ines entered the shed\n"
                + "".join(f"{n}. {one}\n" for n, one in enumerate(PASSAGE.split(". ")[1:], 1))
            }
        ]
    ),
}


@pytest.mark.parametrize("form", NUMBERED_FORMS)
def test_numbered_sentences_become_a_plain_passage(form):
    assert parsed(NUMBERED_FORMS[form]) == (ROPE,)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 Ines", "Ines", "Line 3 has no number"),
        ("4 Omar", "9 Omar", "Line 4 is numbered 9, where 4 is due"),
        ("\t1\n", "\t1\n1 Al left.\n", "Line 7: the story needs a question"),
        ("\t1\n", "\t1\nWhere is it?\tsack\n", "Line 7 has no number"),
    ],
)
def test_no_numbered_line_is_passed_over(old, new, message):
    with pytest.raises(TomvizError, match=message):
        parsed(NUMBERED_FORMS["lines"].replace(old, new))
