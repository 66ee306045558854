import csv
import io
import json

import pytest

from tomviz.errors import TomvizError
from tomviz.evaluation import scoring
from tomviz.evaluation.scoring import read_answers

ROWS = [("casino-1", 'Food, then "water"; it\'s clear'), ("casino-2", "")]
RECORDS = [{"id": name, "response": response} for name, response in ROWS]


def table(delimiter=",", header=("id", "response"), **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows([header, *ROWS])
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "answers").write_bytes(text.encode())
        return read_answers(tmp_path / "answers")

    return read


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        "\ufeff"
        + json.dumps([{" ID": n.upper(), "Response": r or None, "x": []} for n, r in ROWS]),
        "\n\n".join(map(json.dumps, RECORDS)) + "\r\n",
        table(),
        table(";", ("ID", "Response"), quoting=csv.QUOTE_ALL),
        table("\t").replace("'", "’"),
        "\ufeffMy run, with a response each\n\n" + table("|").replace("\r\n", "\n||\n"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, text):
    assert [(answer.id, answer.response) for answer in read(text)] == ROWS


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "nor has a header with a `response`"),
        ("[]", "no answers"),
        ('[\n{"id": 1,}]', "Line 2, column 10: this isn't valid JSON"),
        ('{"id": 1, "response": "a"}\n{"id":', "Line 2, column 7: this isn't valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('[{"id": 1, "response": "a"}, 3]', "Row 2: it isn't an object"),
        ('[{"id": 1}]', "Row 1: it has no `response`"),
        ('[{"response": "a"}]', "Row 1: it needs the question's `id`"),
        ('[{"id": 1, "response": ["a"]}]', "one piece of text"),
        (json.dumps([{"id": 1, "response": "a" * 20_001}]), "limit of 20,000 characters"),
        ("id,response\n1,food, water", "Row 2: the row has 3 cell"),
        ("id,response,Response\n1,a,b", "two fields are named response"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_place(read, text, fault):
    with pytest.raises(TomvizError, match=fault):
        read(text)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(scoring, "MAX_BYTES", 10)
    with pytest.raises(TomvizError, match="larger than the limit"):
        read(table())
