"""Every method on the two benchmarks of consistency, and the tables that they end up in."""

import csv
import io
import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from tests import made_up
from tests.conftest import answered, steps_of
from tests.engine.test_service import completion, scripted_service
from tests.evaluation.test_scoring import PUBLISHED
from tomviz.cli.ship import ship
from tomviz.data.downloads import DATASETS
from tomviz.engine.service import ServiceError
from tomviz.errors import TomvizError
from tomviz.evaluation.marks import scores_of, with_quotes, without_quotes
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.methods import finetune
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.run import evaluate
from tomviz.evaluation.tables import layout
from tomviz.evaluation.tables.entries import OURS, Origin, entries
from tomviz.evaluation.tables.layout import table_csv, table_latex
from tomviz.evaluation.task import TASKS, Response, worked_examples
from tomviz.evaluation.tasks.fantom import FANTOM
from tomviz.evaluation.tasks.fantom_marks import items_of
from tomviz.evaluation.tasks.fantom_sets import Context, Kind, questions_in
from tomviz.evaluation.tasks.negotiationtom import NEGOTIATIONTOM
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.probes.intents import likeliest_set
from tomviz.store.catalogue import all_results
from tomviz.store.jobs import CancelledError

BENCHMARKS = ["negotiationtom", "fantom"]


def items_in(result, group="main"):
    return Origin(result, group).items(TASKS[result.manifest.task])


def round_of(text):
    """It is marked against the first round's truth."""
    case = NEGOTIATIONTOM.cases()[0]
    return NEGOTIATIONTOM.mark(case, {case.prompts[0].id: Response(text)})[0]


def truths_of(case):
    pairs = zip(case.prompts, case.truths, strict=True)
    return {prompt.id: Response(truth, nearer=True) for prompt, truth in pairs}


def request_for(camp, task, method, **more):
    learns_here = method == "finetune" or (task, method) == ("fantom", "latentqa")
    consent = task == "fantom" and METHODS[method].learns
    settings = {"limit": 2, "steps": 3 if learns_here else None, "train_on_fantom": consent}
    return EvalRequest(task, camp.worker.spec, method=method, **settings | more)


@pytest.mark.parametrize("method", EvalRequest("negotiationtom").fitting_methods)
@pytest.mark.parametrize("task", BENCHMARKS)
def test_every_method_answers_the_same_questions_and_its_items_add_up(examined, task, method):
    found = evaluate(request_for(examined, task, method), examined.worker)
    asked = [prompt.id for case in TASKS[task].sample(2) for prompt in case.prompts]
    assert found.responses["id"].tolist() == asked
    passed = {item.id: item.passes("all") for item in items_in(found)}
    assert scores_of(found)["all"].value == pytest.approx(100 * np.mean([*passed.values()]))

    if method != "words":
        words = evaluate(request_for(examined, task, "words"), examined.worker)
        gain = scores_of(found)["all"].value - scores_of(words)["all"].value
        assert scores_of(found, versus="words")["all"].value == pytest.approx(gain)
    if task == "fantom" and METHODS[method].learns:
        with pytest.raises(TomvizError, match="trained on FANToM may ship"):
            ship(found, ())


@pytest.mark.parametrize("method", ["probe", "latentqa"])
def test_a_reading_in_words_scores_as_the_scorecard_says(examined, method):
    spec, worker = examined.worker.spec, examined.worker
    rounds = evaluate(EvalRequest("negotiationtom", spec, 6, method), worker)
    for task in ("casino", "negotiationtom"):
        card = evaluate(EvalRequest(task, spec, method=method, by_layer=True), worker)
        name = "reader" if method == "probe" else "latentqa"
        own = card.figures.query("method == @name and versus == '' and layer.isna()")
        expected = own.set_index("metric")["value"]
        if task == "casino":
            items = items_in(card, name)
            assert np.mean([item.passes("user") for item in items]) == expected["user"]
        else:
            for state in ("desire", "belief"):
                assert scores_of(rounds)[state].value == pytest.approx(100 * expected[state])


def test_a_cancelled_run_resumes_to_the_same_answers(examined, monkeypatch):
    monkeypatch.setattr(finetune, "_STEPS_A_CHECKPOINT", 1)
    request = request_for(examined, "negotiationtom", "finetune")
    whole = evaluate(request, examined.worker)
    (whole.folder / "manifest.json").unlink()
    trained, asked = answered(monkeypatch, "train"), answered(monkeypatch, "answer")
    for done in (trained, asked):
        with pytest.raises(CancelledError):
            evaluate(request, examined.worker, lambda _, done=done: done and request.job.cancel())
    assert evaluate(request, examined.worker).responses.equals(whole.responses)
    assert (steps_of(trained), len(asked)) == ([0, 1, 2], 2)


def test_a_service_is_shown_seven_examples_and_pressed_for_a_missing_answer(examined, monkeypatch):
    monkeypatch.setattr("tomviz.engine.service._CALLS_AT_ONCE", 1)
    request = EvalRequest("negotiationtom", method="cot", limit=1, service_model="=m_1")
    (case,) = NEGOTIATIONTOM.sample(1)
    first, second, *rest = case.truths
    with scripted_service(monkeypatch) as server:
        server.script = [completion(f"I wonder: {rest[0]}\n**Answer:** {first}"), (401, {})]
        with pytest.raises(ServiceError, match="denied access"):
            evaluate(request, None)
        refused = [completion(None, refusal="No.")] * len(rest)
        server.script = [completion("Hmm."), *refused, completion(second)]
        found = evaluate(request, None)
    lengths = [len(sent["messages"]) for sent in server.requests]
    assert (lengths[0], lengths[-1]) == (2 * 7 + 1, 2 * 8 + 1)
    items = items_in(found)
    assert [item.passes("all") for item in items] == [True, True, *[False] * len(rest)]
    assert (items[1].reasoning, found.manifest.unparsed["intents"]) == ("Hmm.", len(rest))

    table = layout.table(4, all_results())
    rows = csv.DictReader(io.StringIO(table_csv(table).decode("utf-8-sig")))
    own = next(row for row in rows if (row["model"], row["metric"]) == ("'=m_1", "all"))
    assert float(own["value"]) == pytest.approx(200 / len(items), abs=1e-3)
    assert (own["n"], "A seeded subset: 1 of" in own["notes"]) == (str(len(items)), True)
    assert r"=m\_1 & Chain of thought" in table_latex(table)


def test_the_worked_examples_are_well_formed_and_agree_with_themselves(made_up_datasets):
    assert [len(worked_examples(task)) for task in BENCHMARKS] == [7, 7]
    for item in (round_of(example.answer) for example in NEGOTIATIONTOM.examples()):
        assert (item.unparsed, item.contradicts_itself) == ((), False)


def test_a_round_marks_just_the_answers_that_contradict_each_other(made_up_datasets):
    rankings = "Food Water Firewood " * 2 + "Food Food Water " + "Food Water Firewood"
    text = NEGOTIATIONTOM.form.format("No-Need", "No-Need", *rankings.split())
    lines = round_of(text).lines
    assert {line.asked.partition(",")[0]: len(line.clashes) for line in lines if line.clashes} == {
        "Agent 1's beliefs": 1,
        "Agent 2's desires": 2,
    }


def test_the_real_labels_never_contradict_each_other(real_datasets):
    for task in (NEGOTIATIONTOM, FANTOM):
        items = [item for case in task.cases() for item in task.mark(case, truths_of(case))]
        assert {item.contradicts_itself for item in items} == {False}


def test_a_set_shows_who_was_away_and_marks_its_contradictions():
    def item(wrong):
        asked = questions_in([made_up.fantom_set(0)], Context.SHORT)
        said = {q.id: wrong.get((q.kind, q.number), ", ".join(q.right)) for q in asked}
        (found,) = items_of(asked, {id: Response(text, nearer=True) for id, text in said.items()})
        clashing = zip(asked, found.lines, strict=True)
        return found, {(q.kind, q.number) for q, line in clashing if line.clashes}

    right, clashing = item({})
    assert (right.audience.heard, right.audience.missed, right.audience.away) == (
        ("Ann", "Bo"),
        ("Cy",),
        range(2),
    )
    assert clashing == set()
    assert item({(Kind.ACCESS_YES_NO, 2): "yes"})[1] == {
        (Kind.ACCESS_YES_NO, 2),
        (Kind.ANSWERABILITY_YES_NO, 2),
        (Kind.ACCESS_LIST, 0),
        (Kind.ANSWERABILITY_LIST, 0),
    }
    both = [item({(Kind.CHOICE, 0): letter})[1] for letter in "ab"]
    assert sorted(both, key=len) == [set(), {(Kind.CHOICE, 0), (Kind.BELIEF, 0)}]


@given(st.text("ab \n", max_size=200), st.text(max_size=9), st.integers(0, 200))
def test_a_stored_response_holds_no_long_quote_and_comes_back_whole(source, own, start):
    text = f"{own}{source[start:]}{own}{source}"
    stored = without_quotes(text, source)
    assert with_quotes(stored, source) == text
    kept = [piece for piece in json.loads(stored) if isinstance(piece, str)]
    assert not any(p[i : i + 30] in source for p in kept for i in range(len(p) - 29))


@given(st.lists(st.floats(0.01, 0.99), min_size=9, max_size=9))
def test_the_likeliest_set_of_intents_is_the_best_of_all_that_are_allowed(chances):
    def likelihood(chosen):
        return np.prod([p if i in chosen else 1 - p for i, p in zip(Intent, chances, strict=True)])

    others = [intent for intent in Intent if intent is not Intent.NO_INTENTION]
    allowed = [(Intent.NO_INTENTION,), *(c for n in range(1, 9) for c in combinations(others, n))]
    found = likeliest_set(np.array(chances))
    assert tuple(found) in allowed
    assert likelihood(found) == pytest.approx(max(map(likelihood, allowed)))


def test_no_fantom_conversation_is_on_both_sides_and_subsets_are_nested(real_datasets):
    def names(some):
        return {case.conversation for case in some}

    test, train = names(FANTOM.cases()), names(FANTOM.split(is_test=False))
    assert test.isdisjoint(train)
    assert len(test) / len(test | train) == pytest.approx(0.3, abs=0.05)
    for task in BENCHMARKS:
        assert names(TASKS[task].sample(3)) < names(TASKS[task].sample(20))


def test_the_published_rows_are_those_that_the_papers_own_outputs_score():
    def row(task, model, depth=""):
        name = f"{model} · LatentQA, {depth}".rstrip(", ")
        return next(entry.scores for entry in entries(TASKS[task], []) if entry.name == name)

    assert row("casino", "Llama 3 8B", "middle") == PUBLISHED["casino-latentqa-8b"]
    scored = PUBLISHED["negotiationtom-latentqa-8b"]
    assert row("negotiationtom", "Llama 3 8B") == {m: round(v, 1) for m, v in scored.items()}


def test_answers_to_another_version_of_the_questions_keep_their_figures(examined):
    found = evaluate(request_for(examined, "fantom", "words"), examined.worker)
    other = replace(found, manifest=replace(found.manifest, checksum="other"))
    assert layout.table(3, [other]).entries(FANTOM)[0].source == OURS
    with pytest.raises(TomvizError, match="other questions of FANToM"):
        items_in(other)


def test_a_job_is_named_by_its_whole_request():
    asked = [{}, {"method": "probe"}, {"by_layer": True}, {"method": "words"}, {"limit": 3}]
    first, *others = (EvalRequest("negotiationtom", **own).job.id for own in asked)
    assert (first, len(set(others))) == (others[0], 4)


def test_fine_tuning_keeps_its_lora_and_exports_it(examined, tomviz, tmp_path):
    result = evaluate(request_for(examined, "negotiationtom", "finetune"), examined.worker)
    assert tomviz("results", result.id, "--peft", tmp_path / "tuned")[0] == 0
    exported = load_file(tmp_path / "tuned" / "adapter_model.safetensors")
    assert any(own.any() for name, own in exported.items() if "lora_B" in name)
    assert "no LoRA" in tomviz("results", "builtin-smollm2-360m", "--peft", tmp_path / "no")[2]


def test_a_run_on_a_sample_of_fantom_opens_its_items_beside_more_of_it(examined):
    sample = DATASETS["fantom"].folder / "fantom_sample.json"
    sample.write_text(json.dumps(made_up.SETS[::2]))
    found = evaluate(EvalRequest("fantom", method="majority"), examined.worker)
    before = [item.id for item in items_in(found)]
    sample.write_text(json.dumps(made_up.SETS))
    assert len(FANTOM.prompts()) > len(found.responses)
    assert [item.id for item in items_in(found)] == before != []
