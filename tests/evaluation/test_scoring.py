"""The scorers, against published figures and scikit-learn."""

import hashlib
import io
import json
import random
import tarfile
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from tests import made_up
from tests.conftest import require
from tests.made_up import SETS
from tomviz.cli import evaluation
from tomviz.data.downloads import DATASETS, is_sample
from tomviz.evaluation.task import TASKS, Answer
from tomviz.evaluation.tasks import fantom
from tomviz.evaluation.tasks.craigslist import CRAIGSLIST
from tomviz.evaluation.tasks.fantom import Fantom
from tomviz.evaluation.tasks.fantom_marks import token_f1
from tomviz.evaluation.tasks.fantom_sets import Context, Kind, load_fantom, questions_in
from tomviz.evaluation.tasks.negotiationtom import NEGOTIATIONTOM
from tomviz.storage import data_dir

PUBLISHED = {
    "casino-latentqa-8b": {"both": 46, "user": 62, "assistant": 70},
    "craigslist-latentqa-3b-deep": {"buyer": 0.8444, "seller": 0.8632},
    "negotiationtom-latentqa-8b": {
        "desire": 38.40,
        "belief": 38.12,
        "intent_micro": 65.99,
        "intent_macro": 52.43,
        "all": 15.19,
    },
}


def published(name):
    path = data_dir() / "published-outputs" / f"{name}.json"
    require("data", path.exists(), f"Jafari et al.'s answers aren't at {path}")
    return path


@pytest.fixture
def score(tomviz, tmp_path):
    def score(dataset, records, *options):
        (tmp_path / "answers.json").write_text(json.dumps(records))
        status, out, err = tomviz("score", dataset, tmp_path / "answers.json", "--json", *options)
        return err if status else json.loads(out)

    return score


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_answers_get_the_published_figures(real_datasets, tomviz, name):
    found = json.loads(tomviz("score", name.partition("-")[0], published(name), "--json")[1])
    assert {metric: found[metric] for metric in PUBLISHED[name]} == PUBLISHED[name]


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_questions_have_the_published_truths_and_those_score_in_full(
    real_datasets, tomviz, score, name
):
    benchmark = name.partition("-")[0]
    truths, parse = [t for c in TASKS[benchmark].cases() for t in c.truths], TASKS[benchmark].parse

    def values(truths):
        """The published Agent 1 isn't always the first to speak, so names are left out."""
        fields = (parse(truth) for truth in truths)
        return Counter(repr(sorted(map(repr, (f | {"intents": ""}).values()))) for f in fields)

    theirs = [row["ground_truth"] for row in json.loads(published(name).read_bytes())]
    assert values(truths) == values(theirs)

    asked = json.loads(tomviz("questions", benchmark, "--json")[1])
    assert set(asked[0]) == {"id", "context", "question"}
    answers = [row | {"response": truth} for row, truth in zip(asked, truths, strict=True)]
    found, full = score(benchmark, answers), 1 if benchmark == "craigslist" else 100
    assert {found[metric] for metric in PUBLISHED[name]} == {full}
    assert "both answer" in score(benchmark, answers[:2] * 2)
    assert "Row 1: no question has the id 'x'" in score(benchmark, [{"id": "x", "response": ""}])


def test_a_field_that_cant_be_parsed_is_wrong_alone_and_is_reported(score):
    form = NEGOTIATIONTOM.form
    blanks = ["No-Need, Show-Empathy", "None", *["Food", "Not Given", "Water"] * 4]
    said = [form.format(*blanks).upper(), form.format(*blanks[:-1], "Wood"), "No idea."]
    rows = [{"response": text, "ground_truth": form.format(*blanks)} for text in said]
    found = score("negotiationtom", rows)
    assert [found[m] for m in ("desire", "belief", "all", "intent_micro")] == [
        66.67,
        33.33,
        33.33,
        80,
    ]
    assert (found["unparsed"]["agent 2 belief low"], found["unparsed"]["intents"]) == (2, 1)
    assert "Row 1: the ground truth isn't in casino's form" in score("casino", rows)


@given(st.integers(0, 10**9), st.integers(0, 99))
def test_a_price_reads_the_same_however_it_is_spelt(dollars, cents):
    said = CRAIGSLIST.parse(CRAIGSLIST.form.format(f"${dollars:,}", f"{dollars}.{cents:02}"))
    assert said == {"seller": dollars, "buyer": pytest.approx(dollars + cents / 100)}


def test_r_squared_is_refused_where_the_true_prices_are_all_alike(score):
    text = CRAIGSLIST.form.format(10, 8)
    assert "prices that differ" in score("craigslist", [{"response": text, "ground_truth": text}])


@pytest.fixture
def scored(monkeypatch):
    monkeypatch.setattr(fantom, "load_fantom", partial(questions_in, SETS))

    def scored(respond, context=Context.SHORT, accessible=False):
        asked = questions_in(SETS, context)
        answers = [Answer(row, q.id, respond(q), "") for row, q in enumerate(asked)]
        return Fantom(context, accessible).score(answers, made_up.embed)

    return scored


def rightly(question):
    return ", ".join(question.right)


@pytest.mark.parametrize(
    ("context", "accessible", "sets", "yes_no"),
    [(Context.SHORT, False, 20, 60), (Context.SHORT, True, 4, 12), (Context.FULL, False, 24, 96)],
)
def test_right_answers_score_in_full_on_the_sets_that_count(
    scored, context, accessible, sets, yes_no
):
    figures = scored(rightly, context, accessible).figures
    assert [figure.value for figure in figures.values()] == [100] * 12
    assert (figures["all"].n, figures["access_yes_no"].n) == (sets, yes_no)
    assert figures["all"].low < 90


@pytest.mark.parametrize(
    ("kind", "response", "lost"),
    [
        (Kind.BELIEF, "a zebra", {"all_star", "belief_distance"}),
        (Kind.CHOICE, "(a) or (b)", {"all_star", "all", "belief_choice"}),
        (Kind.ACCESS_LIST, "Ann, Bo and Cy", {"all_star", "all", "access_all", "access_list"}),
        (Kind.ACCESS_LIST, "They ALL do: ann and BO.", set()),
        (Kind.ACCESS_YES_NO, "Perhaps.", {"all_star", "all", "access_all", "access_yes_no"}),
        (Kind.FACT, "Tea", {"fact_token_f1"}),
    ],
)
def test_a_wrong_answer_costs_its_own_columns_and_no_others(scored, kind, response, lost):
    figures = scored(lambda q: response if q.kind is kind else rightly(q)).figures
    assert {name: f.value for name, f in figures.items() if f.value != 100} == dict.fromkeys(
        lost, 0
    )


def test_yes_and_no_get_scikit_learns_weighted_f1_with_a_third_value_for_the_unreadable(scored):
    wordings = {"Yes.": "yes", "She knows, no doubt": "yes", "No, she doesn't": "no", "Hm": "?"}
    asked, draws = questions_in(SETS, Context.SHORT), random.Random(0)
    said = {q: draws.choice(list(wordings)) for q in asked if q.kind is Kind.ACCESS_YES_NO}
    scores = scored(lambda q: said.get(q) or rightly(q))
    pairs = [(q.right[0], wordings[text]) for q, text in said.items() if not q.accessible]
    expected = f1_score(*zip(*pairs, strict=True), average="weighted")
    assert scores.figures["access_yes_no"].value == pytest.approx(100 * expected)
    assert scores.unparsed == {"access-yes-no": sum(pick == "?" for _, pick in pairs)}


def test_token_f1_counts_a_repeated_word_only_as_often_as_it_is_true():
    assert token_f1("a a a b", "a c") == pytest.approx(2 * (1 / 4 * 1 / 2) / (1 / 4 + 1 / 2))


def test_the_key_follows_the_shuffled_choices():
    choices = [q for q in questions_in(SETS, Context.SHORT) if q.kind is Kind.CHOICE]
    assert {question.right for question in choices} == {("a",), ("b",)}
    assert all(f"({question.right[0]}) no clue" in question.text for question in choices)


def test_the_download_is_scored_and_a_skipped_question_fails_its_set(score, monkeypatch):
    assert "FANToM isn't downloaded" in score("fantom", [])
    dataset, content = DATASETS["fantom"], json.dumps(SETS).encode()
    dataset.folder.mkdir(parents=True)
    with tarfile.open(dataset.paths[0], "w:gz") as archive:
        member = tarfile.TarInfo("fantom/fantom_v1.json")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    own = replace(
        dataset.files[0], sha256=hashlib.sha256(dataset.paths[0].read_bytes()).hexdigest()
    )
    monkeypatch.setitem(DATASETS, "fantom", replace(dataset, files=(own,)))
    monkeypatch.setattr(evaluation, "_embed", made_up.embed)
    asked = [q for q in load_fantom(Context.SHORT) if q.conversation == 0]
    found = score("fantom", [{"id": q.id, "response": rightly(q)} for q in asked[:-1]])
    assert (found["all"], found["answerability_all"]) == (50, 100)
    assert found["notes"][0] == "From 2 of the 24 sets of FANToM."


def test_the_real_sets_that_count_are_right_when_answered_rightly(real_datasets):
    answers = [
        Answer(row, q.id, rightly(q), "") for row, q in enumerate(load_fantom(Context.SHORT))
    ]
    figures = Fantom().score(answers, made_up.embed).figures
    assert {round(figure.value, 6) for figure in figures.values()} == {100}
    assert not is_sample() or (figures["all"].n, figures["belief_choice"].n) == (90, 145)
