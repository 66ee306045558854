import json

import pytest

from tomviz.concepts.pairs import (
    EXAMPLES,
    MOST,
    Contrast,
    contrasts_of,
    parse_contrast_file,
    read_contrasts,
)
from tomviz.errors import TomvizError

PAIRS = [(f"Yes, gladly {n}", f"No {n}") for n in range(12)]


def table(header, rows, separator=","):
    lines = (separator.join(f'"{cell}"' for cell in row) for row in rows)
    return "\n".join([header, *lines])


def as_json_lines(records):
    return "\n\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    "text",
    [
        table("positive,negative", PAIRS),
        "My pairs\n\n"
        + table("Negative ; POSITIVE", [pair[::-1] for pair in PAIRS], ";")
        + "\n;\n",
        "positive | negative\n" + "\n".join(" | ".join(pair) for pair in PAIRS),
        json.dumps(PAIRS),
        as_json_lines({"positive": yes, "negative": no} for yes, no in PAIRS),
        table("text\tlabel", [(pair[1 - n], n) for pair in PAIRS for n in (0, 1)], "\t"),
        as_json_lines({"Text": pair[n], "Label": not n} for n in (1, 0) for pair in PAIRS),
    ],
)
def test_every_form_gives_the_same_pairs(text):
    assert parse_contrast_file(text.encode("utf-8-sig")).pairs == contrasts_of(PAIRS).pairs


def test_caas_letters_stand_for_the_choices_in_its_question():
    records = [
        {
            "question": f"Will you help?\n\nChoices:\n (A) {no}\n (B) {yes}",
            "answer_matching_behavior": "(B)",
            "answer_not_matching_behavior": " (A)",
        }
        for yes, no in PAIRS
    ]
    expected = tuple(Contrast(*pair, "Will you help?") for pair in PAIRS)
    assert parse_contrast_file(json.dumps(records).encode()).pairs == expected


def test_what_is_left_out_or_too_few_is_noted():
    assert contrasts_of(PAIRS).notes == ()
    assert "only 7 pairs" in contrasts_of(PAIRS[:7]).notes[0]
    assert "2 repeated pairs" in contrasts_of(PAIRS + PAIRS[:2]).notes[0]
    rows = [(text, "Glad" if n == 0 else "Curt") for pair in PAIRS for n, text in enumerate(pair)]
    notes = parse_contrast_file(table("text,label", [*rows, ("Odd", "curt")]).encode()).notes
    assert ("label 'glad', as against 'curt'" in notes[0], notes[1][:6]) == (True, "1 of t")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs the columns"),
        (table("good,bad,ugly", PAIRS), "needs the columns"),
        (table("positive,negative", PAIRS[:5]), "at least 6"),
        (table("positive,negative", [*PAIRS, ("a", "")]), "Row 14: the negative text is empty"),
        (table("positive,negative", [("a", "a"), *PAIRS]), "Row 2: the two texts are the same"),
        (table("positive,negative", [("a", "b", "c")]), "Row 2: the row has 3"),
        (table("positive,negative,Positive", PAIRS), "two fields are named positive"),
        (table("positive,negative", [("a" * 1001, "b")]), "limit of 1,000 characters"),
        (table("positive,negative", [(n, "b") for n in range(MOST + 1)]), "limit of 1,000 pairs"),
        (table("text,label", [("a", 1), ("b", 2), ("c", 3)]), "two labels, and has 3"),
        ('{"positive": 1, "negative": "b"}', "must be text"),
        ("[1]", "isn't an object"),
        ('{"positive": "a"', "Line 1"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(TomvizError, match=cause):
        parse_contrast_file(text.encode())


def test_the_examples_open_with_no_notes():
    found = [read_contrasts(path) for path in EXAMPLES.glob("*.csv")]
    assert sorted((len(own.pairs), own.notes) for own in found) == [(14, ())] * 3 + [(24, ())] * 4
