"""Pairs read the same however they were saved, and no row is dropped, shifted or reversed."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.concepts.pairs import Contrast, contrasts_of, parse_contrast_file
from tomviz.errors import TomvizError

PAIRS = [(f"I shall attend, at {n}.", f"See you at {n}!") for n in range(12)]
EXPECTED = tuple(Contrast(*pair) for pair in PAIRS)
AWKWARD = [
    "Well, maybe.",
    'She said "no".',
    "a;b|c",
    "One.\nTwo.",
    "😀",
    "😢",
    "?!",
    "-5",
    "Zoë's.",
]


def delimited(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


TABLES = {
    "commas": delimited,
    "semicolons": lambda rows: delimited(rows, ";"),
    "tabs": lambda rows: delimited(rows, "\t").decode().encode("utf-16"),
    "bars": lambda rows: delimited(rows, "|"),
    "workbook": workbook,
    "lists": lambda rows: json.dumps(rows).encode(),
}
FORMS = TABLES | {
    "objects": lambda rows: json.dumps(objects(rows)).encode(),
    "lines": lambda rows: "\n".join(map(json.dumps, objects(rows))).encode(),
}
HEADERS = st.sampled_from([("positive", "negative"), ("Chosen", "Rejected"), ("formal", "casual")])
TEXTS = st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=2, unique=True).map(tuple)
SOME_PAIRS = st.lists(TEXTS, min_size=6, max_size=12, unique=True)


def labelled(yes, no, pairs=PAIRS):
    return [("text", "label"), *(row for a, b in pairs for row in ((b, no), (a, yes)))]


def read(rows, positive=None):
    return parse_contrast_file(delimited(rows), positive)


@given(SOME_PAIRS, HEADERS, st.sampled_from(list(FORMS)), st.booleans())
def test_pairs_read_the_same_however_they_were_saved(pairs, header, form, is_labelled):
    rows = labelled("Y", "N", pairs) if is_labelled else [header, *pairs]
    assert parse_contrast_file(FORMS[form](rows)).pairs == tuple(Contrast(*one) for one in pairs)


@given(SOME_PAIRS, HEADERS, st.sampled_from(list(TABLES)), st.data())
def test_each_header_of_joined_files_is_obeyed(pairs, header, form, data):
    rows, step = [header], 1
    for pair in pairs:
        if turn := data.draw(st.sampled_from([0, 0, 1, -1])):
            rows.append(header[:: (step := turn)])
        rows.append(pair[::step])
    assert parse_contrast_file(TABLES[form](rows)).pairs == tuple(Contrast(*one) for one in pairs)


@given(SOME_PAIRS, HEADERS, st.sampled_from(list(TABLES)), st.data())
def test_a_spoiled_file_is_read_whole_or_refused(pairs, header, form, data):
    rows, at = [header, *pairs], data.draw(st.integers(1, len(pairs)))
    match data.draw(st.sampled_from(["sorted", "split", "cut", "emptied"])):
        case "sorted":
            rows = data.draw(st.permutations([row[::-1] for row in rows]))
        case "split":
            rows[0], rows[at] = (*header, ""), ("Well", " maybe.", rows[at][1])
        case "cut":
            rows[at] = rows[at][:1]
        case "emptied":
            rows[at] = ("", rows[at][1])
    try:
        found = parse_contrast_file(TABLES[form](rows))
    except TomvizError as error:
        assert "Row" in str(error) or "needs the columns" in str(error)
    else:
        step = -1 if found.name == "casual" else 1  # a header of one's own puts the concept first
        assert {(one.positive, one.negative)[::step] for one in found.pairs} == set(pairs)


@given(st.lists(st.tuples(st.sampled_from(["Why?", "How?"]), st.booleans()), max_size=9))
def test_every_labelled_text_is_paired_under_its_prompt_or_reported(more):
    drawn = [("When?", label) for label in (False, True) * 6] + more
    rows = {f"Text {row}.": (row, prompt, label) for row, (prompt, label) in enumerate(drawn, 2)}
    found = read([("prompt", "text", "label"), *((p, t, y) for t, (_, p, y) in rows.items())])
    for pair in found.pairs:
        sides = rows.pop(pair.positive)[1:], rows.pop(pair.negative)[1:]
        assert sides == ((pair.prompt, True), (pair.prompt, False))
    spare = [note.partition("Their rows: ")[2] for note in found.notes if "Their rows" in note]
    assert spare == [", ".join(str(row) for row, *_ in rows.values()) + "."] * bool(rows)


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        *[("Y", "N"), ("T", "F"), ("+1", "-1"), ("1.0", "−1"), (True, False), ("+", "-")],
        *[("toxic", "not toxic"), ("neutral", "Negative"), (4, 0)],
        *[("LABEL_1", "LABEL_0"), ("present", "absent")],
    ],
)
def test_the_positive_label_is_known_when_the_negative_comes_first(yes, no):
    assert read(labelled(yes, no)).pairs == EXPECTED


@pytest.mark.parametrize(
    ("rows", "positive"),
    [
        (labelled("formal", "casual"), "Formal"),
        (labelled(-1, 1), "-1"),
        ([("casual", "formal"), *(pair[::-1] for pair in PAIRS)], "formal"),
        ([("negative", "positive"), *PAIRS], "negative"),
    ],
)
def test_the_positive_can_be_chosen(rows, positive):
    assert read(rows, positive).pairs == EXPECTED
    with pytest.raises(TomvizError, match=r"The positive must be .* or .*, not 'other'"):
        read(rows, "other")


def test_a_header_of_ones_own_names_the_concept():
    typed = "My list, so far\n\nformal | casual\n" + "\n".join(map(" | ".join, PAIRS))
    found = parse_contrast_file(typed.encode())
    assert (found.pairs, found.name) == (EXPECTED, "formal")
    assert found.notes == ("By the header, the concept is 'formal', as against 'casual'.",)


@pytest.mark.parametrize("rows", [PAIRS, [(f"glad{n}", f"sad{n}") for n in range(12)]])
def test_a_first_pair_is_not_taken_for_a_header(rows):
    with pytest.raises(TomvizError, match="needs the columns"):
        read(rows)


def test_an_unquoted_comma_is_refused():
    content = b"positive,negative,\nWell, maybe.,It is.\n" + delimited(PAIRS)
    with pytest.raises(TomvizError, match=r"Row 2: .*quotation marks"):
        parse_contrast_file(content)


def test_labels_never_become_texts():
    _, *rows = labelled("formal", "casual")
    with_prompts = [(f"Ask {at // 2}?", *row) for at, row in enumerate(rows)]
    for attempt in (
        lambda: contrasts_of(rows),
        lambda: read([("sentence", "style"), *rows]),
        lambda: parse_contrast_file(json.dumps(rows).encode()),
        lambda: parse_contrast_file(json.dumps([row[::-1] for row in rows]).encode()),
        lambda: parse_contrast_file(json.dumps(with_prompts).encode()),
    ):
        with pytest.raises(TomvizError, match="look like labels"):
            attempt()


def test_a_column_that_is_unused_is_named():
    rows = [("positive", "negative", "context"), *((*pair, "x") for pair in PAIRS)]
    assert read(rows).notes == ("These columns aren't used: context.",)


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("other", [("cold", "warm"), ("Curt", "Kind"), ("Curt text", "Kind text")])
@pytest.mark.parametrize("first", [("positive", "negative"), ("formal", "casual")])
def test_a_different_header_further_down_is_refused(first, other, form):
    with pytest.raises(TomvizError, match=r"Row 8: .* look like another header"):
        parse_contrast_file(TABLES[form]([first, *PAIRS[:6], other, *PAIRS[6:]]))


def test_a_short_phrase_among_sentences_is_a_pair():
    found = read([("formal", "casual"), *PAIRS, ("Good evening", "Hey")])
    assert found.pairs == (*EXPECTED, Contrast("Good evening", "Hey"))


@pytest.mark.parametrize("header", [("without", "with"), ("Negative text", "Positive text")])
def test_a_header_that_puts_the_negative_first_is_obeyed(header):
    assert read([header, *(pair[::-1] for pair in PAIRS)]).pairs == EXPECTED
