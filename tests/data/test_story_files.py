import csv
import io
from dataclasses import astuple, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.belief.stories.reader import MAX_STORIES
from tomviz.belief.stories.records import COLUMNS
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Condition, Story
from tomviz.data.files import MAX_CORPUS_BYTES
from tomviz.data.tables import DELIMITERS
from tomviz.errors import TomvizError

ZOE = Story(
    "story-001",
    "Zoë",
    "Zoë runs a café. It's late, so she wants to leave. She finds the door open.",
    "Her son locks it.",
    "Zoë sees him.",
    "Zoë is upstairs.",
    "Does Zoë believe the door is open or locked?",
    "Zoë believes the door is locked.",
    "Zoë believes the door is open.",
)
BO = replace(Story(*(part.replace("Zoë", "Bo") for part in astuple(ZOE)[:9])), id="story-002")
ROWS = [COLUMNS, astuple(ZOE)[1:9], astuple(BO)[1:9]]

BIGTOM_ROW = [
    "Zoë works for Dr. Lee. She wants to leave. The door is open. She believes so. Al locks it.",
    *(f"Cell {n}." for n in range(1, 5)),
    "Does Zoë believe the door is open or locked?",
    *(f"Cell {n}." for n in range(6, 17)),
    "auto",
    "0",
]


def table(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def with_second(**changes):
    return table([*ROWS[:2], astuple(replace(BO, **changes))[1:9]])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("stories") / "stories.csv"

    def read(content, condition=Condition.FORWARD_BELIEF):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_stories(str(path), condition).stories

    return read


SAME_STORIES = {
    "clean": table(),
    "bom": "\ufeff" + table(quoting=csv.QUOTE_ALL),
    "Excel's plain CSV": table().replace("'", "’").encode("cp1252"),
    "Excel's Unicode Text": table(delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "no protagonist": table([row[1:] for row in ROWS]),
    "crlf": table().replace("\n", "\r\n"),
    "cr": table().replace("\n", "\r"),
    "header spelling": table([[f" {c.replace('_', ' ').title()} " for c in COLUMNS], *ROWS[1:]]),
    "titles": '"My" stories, draft 2\nsep=,\n\n' + table(),
    "blank rows": table().replace("\n", "\n\n,,,,,,,\n"),
    "extra column": table([["notes", *row] for row in ROWS]),
    "unfilled last column": table([[*COLUMNS, "notes"], *ROWS[1:]]),
    "trailing separators": table([COLUMNS, *([*row, "", ""] for row in ROWS[1:])]),
    "repeated header": table([*ROWS[:2], COLUMNS, ROWS[2]]),
    "curly apostrophes": table().replace("'", "’"),
    "curly quoting": table().replace(',"', ",“").replace('",', "”,"),
    "padded quoting": table().replace(',"', ',  "').replace('",', '" ,'),
    "stray whitespace": table().replace("a café", "a\u00a0 \n\tcafé\u200b"),
    "terminal leftovers": table().replace("locks", "\x1b[32mlocks\x1b[0m\x00"),
    "decomposed accents": table().replace("ë", "e\u0308"),
    "protagonist's case": with_second(protagonist="BO"),
    "markdown": "".join(f"| {' | '.join(row)} |\n" for row in [COLUMNS, ["---"] * 8, *ROWS[1:]]),
}


@pytest.mark.parametrize("name", SAME_STORIES)
def test_a_file_as_people_save_it_gives_the_same_stories(read, name):
    assert read(SAME_STORIES[name]) == (ZOE, BO)


@given(
    delimiter=st.sampled_from(DELIMITERS),
    order=st.permutations(range(8)),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    words=st.lists(st.text("ab,;|\"'“”", min_size=1), min_size=1, max_size=5),
)
def test_any_dialect_and_column_order_round_trips(read, delimiter, order, quoting, words):
    event = " ".join(["Then", *words])
    rows = [COLUMNS, astuple(replace(ZOE, event=event))[1:9]]
    text = table([[row[i] for i in order] for row in rows], delimiter=delimiter, quoting=quoting)
    assert read(text) == (replace(ZOE, event=event.replace("“", '"').replace("”", '"')),)


@given(start=st.integers(0, 600), length=st.integers(0, 40), junk=st.text(',;"“\n\r\x00a'))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(read, start, length, junk):
    for text in (table(), table([BIGTOM_ROW] * 2)):
        try:
            assert all(
                all(astuple(s)[:9]) for s in read(text[:start] + junk + text[start + length :])
            )
        except TomvizError as error:
            assert "stories.csv" in str(error)


FAULTS = {
    "Row 3: event is empty": with_second(event=" "),
    "Row 5: event is empty": "Title\n\n" + with_second(event=""),
    "Row 3: answer_if_noticed and answer_if_missed are identical": with_second(
        answer_if_noticed="bo believes the door is open"
    ),
    "Row 3: noticed and missed are identical": with_second(missed=BO.noticed),
    "Row 3: the protagonist 'B' isn't in the story": with_second(protagonist="B"),
    "Row 3: the story has 6,... characters": with_second(event="a" * 6000),
    "Row 3: a cell is far too long": with_second(event="a" * 200_000),
    "Row 3: an earlier story also has the id 'a'": table(
        [["id", *COLUMNS], ["a", *ROWS[1]], ["a", *ROWS[2]]]
    ),
    "Row 2: the row has 9 cell.* header has 8": table().replace('"', ""),
    "Row 2: the row has 10 cell.* header has 9": table(
        [[*COLUMNS, "notes"], [*ROWS[1], ""]]
    ).replace('"', ""),
    "Row 2: the row has 7 cell": table([COLUMNS, ROWS[1][:7]]),
    "Row 2: .* opens with a quotation mark": table().replace(",Zoë believes the door is o", ',"Z'),
    "Row 1: the header lacks answer_if_missed": table([row[:7] for row in ROWS]),
    "Row 1: two columns are named event": table([[*row, row[2]] for row in ROWS]),
    "has no stories": table([COLUMNS]),
    "needs a header row": table(ROWS[1:]),
    "No stories were found": "",
    "limit of 50 MB": bytes(MAX_CORPUS_BYTES + 1),
    "more than 20,000 stories": table([COLUMNS, *[ROWS[1]] * (MAX_STORIES + 1)]),
    "Row 1: the row has 6 cell.* layout has 19": table([BIGTOM_ROW[:6], BIGTOM_ROW]),
    "Row 2: the first cell has 1 sentence": table([BIGTOM_ROW, ["Hi.", *BIGTOM_ROW[1:]]]),
    "Row 1: the sixth cell": table([BIGTOM_ROW]).replace("Does Zoë believe", "Is it so that"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_row(read, message):
    with pytest.raises(TomvizError, match=message):
        read(FAULTS[message])


def test_an_id_column_is_used(read):
    assert read(table([["ID", *COLUMNS], ["007", *ROWS[1]]])) == (replace(ZOE, id="007"),)


def test_the_source_of_a_file_is_its_absolute_path(tmp_path, monkeypatch):
    (tmp_path / "mine.csv").write_text(table(), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    assert load_stories("mine.csv").source == str(tmp_path / "mine.csv")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (Condition.FORWARD_BELIEF, ("Al locks it.", 1, 2, BIGTOM_ROW[5], 8, 11)),
        (Condition.FORWARD_ACTION, ("Al locks it.", 1, 2, 7, 10, 13)),
        (Condition.BACKWARD_BELIEF, ("Al locks it.", 3, 4, BIGTOM_ROW[5], 8, 11)),
        (Condition.BELIEF_CONTROL, (14, 15, 16, BIGTOM_ROW[5], 8, 11)),
        (Condition.ACTION_CONTROL, (14, 15, 16, 7, 10, 13)),
    ],
)
def test_bigtoms_layout_gives_each_condition_its_columns(read, condition, expected):
    setup = "Zoë works for Dr. Lee. She wants to leave. The door is open."
    rest = (f"Cell {part}." if isinstance(part, int) else part for part in expected)
    assert read(table([BIGTOM_ROW], delimiter=";"), condition) == (
        Story("story-001", "Zoë", setup, *rest),
    )


@pytest.mark.parametrize("delimiter", DELIMITERS)
def test_bigtoms_layout_survives_a_spreadsheet(read, delimiter):
    wrapped = [BIGTOM_ROW[0].replace(". ", ".\n"), *BIGTOM_ROW[1:], ""]
    saved = table([["Draft 2, by me."], [], wrapped, [], BIGTOM_ROW], delimiter=delimiter)
    assert read(saved) == read(table([BIGTOM_ROW] * 2, delimiter=";"))
