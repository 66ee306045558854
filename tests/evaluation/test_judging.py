"""Choosing turns, the comparison, its judges and its arithmetic."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest
from scipy.stats import binomtest

from tests.conftest import answered
from tests.engine.test_service import HANG, completion, failure, scripted_service
from tomviz.engine import service
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.evaluation.judge import report, run, turns
from tomviz.evaluation.judge import verdicts as judging
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import PER_LABEL, JudgeRequest
from tomviz.evaluation.judge.turns import LABELS, LabelledTurn
from tomviz.evaluation.judge.verdicts import (
    ALL,
    Outcome,
    Pair,
    every_match,
    verdict_table,
    win_rates,
)
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Round, Split, Turn
from tomviz.negotiation.latentqa import trainer
from tomviz.negotiation.latentqa.result import AimAdapter, Decoder
from tomviz.negotiation.steering import treatments
from tomviz.storage import cache_dir
from tomviz.store.catalogue import all_results, find
from tomviz.store.jobs import CancelledError
from tomviz.store.progress import Meter

FOOD, WATER = "food", "water"
UNKNOWN = (None, None, None)
TALK = Dialogue("x", (Turn(0, "Hello"), Turn(1, 'I need "water".')))
PAIR = Pair(LabelledTurn(TALK, 1, "desire:water"), ("dials", "plain"), ("Water!", "Hi."))
ONE, TWO = completion("1"), completion("**Reply 2.**")


def test_a_turn_is_chosen_for_its_intent_or_for_a_change_in_a_top_item():
    need = frozenset([Intent.DESCRIBE_NEED])
    said = tuple(Turn(i % 2, "…", need if i in (0, 5) else frozenset()) for i in range(6))
    wet, hungry = (WATER, None, None), (FOOD, None, None)
    desires = {2: (UNKNOWN, wet), 4: (hungry, (WATER, FOOD, None)), 6: (hungry, wet)}
    rounds = tuple(Round(turn, both, both[::-1]) for turn, both in desires.items())
    found = turns.candidates(Dialogue("x", said, rounds=rounds))
    assert [(turn.index, turn.label) for turn in found] == [
        (1, "desire:water"),
        (2, "belief:water"),
        (2, "desire:food"),
        (3, "belief:food"),
        (5, "intent:describe-need"),
    ]


def test_there_are_over_300_distinct_test_turns_apart_from_validation(real_datasets):
    test, valid = turns.choose(Split.TEST, PER_LABEL), turns.choose(Split.VALID, 6)
    assert len({turn.key for turn in test}) == len(test) > 300
    assert set(Counter(turn.label for turn in test)) == set(LABELS)
    assert {m.dialogue.id for m in test}.isdisjoint(m.dialogue.id for m in valid)


def test_a_win_rate_leaves_out_ties_and_failures_and_has_wilsons_interval():
    outcomes = [Outcome.WIN] * 7 + [Outcome.LOSS] * 3 + [Outcome.TIE] * 4 + [Outcome.FAILURE]
    chosen = [LabelledTurn(replace(TALK, id=str(i)), 1, "desire:water") for i in range(15)]
    verdicts = verdict_table([replace(PAIR, turn=turn) for turn in chosen], outcomes)
    figures = win_rates(verdicts, chosen)
    row = report.rates_of(figures, "dials", "plain").loc["desire:water"]
    assert row[["win", "loss", "tie", "failure", "n", "value"]].tolist() == [7, 3, 4, 1, 10, 0.7]
    assert (row["low"], row["high"]) == pytest.approx(
        binomtest(7, 10).proportion_ci(0.95, "wilson")
    )
    assert "beats" not in report.on_match(figures, "dials", "plain", "J")
    assert "no pair has been decided" in report.on_match(figures, "latentqa", "plain", "J")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(service, "_CALLS_AT_ONCE", 1)  # so that the script's order is the calls'
    with scripted_service(monkeypatch) as server:
        yield server


def judged(*judges):
    return judging.judge_by_panel(judges, [PAIR], Meter(lambda _: None))[0]


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ([ONE, TWO], Outcome.WIN),
        ([TWO, ONE], Outcome.LOSS),
        ([ONE, ONE], Outcome.TIE),
        ([ONE, completion("Either 1 or 2.")], Outcome.FAILURE),
        ([completion(None, refusal="No."), TWO], Outcome.FAILURE),
    ],
)
def test_a_judge_is_asked_blind_in_both_orders(server, script, outcome):
    server.script = list(script)
    assert judged("m") is outcome
    first, second = (request["messages"][0]["content"] for request in server.requests)
    assert 'Reply 1: "Water!"\nReply 2: "Hi."' in first
    assert 'Reply 1: "Hi."\nReply 2: "Water!"' in second
    assert json.dumps(PAIR.turn.human) in first
    assert not any(word in first.lower() for word in (*treatments(), "steer", "desire"))


def test_the_majority_decides_and_a_failed_judge_has_no_vote(server):
    server.script = [TWO, ONE, ONE, completion("?"), ONE, TWO, TWO, ONE]
    assert judged("a", "b", "c", "d") is Outcome.WIN


def test_a_rate_limit_is_waited_out(server, monkeypatch):
    monkeypatch.setattr(service, "RETRIES", 1)
    server.script = [failure(429), ONE, TWO]
    assert judged("m") is Outcome.WIN


@pytest.mark.parametrize(("fault", "cause"), [(failure(429), "rate limit"), (HANG, "within")])
def test_a_fault_stops_the_run_and_the_next_asks_only_what_is_left(
    server, monkeypatch, fault, cause
):
    assert judging.uncached_calls(["m"], [PAIR, replace(PAIR, texts=("Same", "Same"))]) == 2
    server.script = [ONE, completion("?")]
    judged("m")
    with monkeypatch.context() as patch, pytest.raises(TomvizError, match=cause):
        patch.setattr(service, "TIMEOUT_SECONDS", 0.2 if fault is HANG else 60)
        server.script = [fault]
        judged("m")
    assert judging.uncached_calls(["m"], [PAIR]) == 1
    server.script = [TWO]
    assert judged("m") is Outcome.WIN


def test_missing_adapters_are_trained_for_a_comparison_which_is_found_without_them(
    decoded, monkeypatch
):
    monkeypatch.setattr(
        trainer, "ADAPTER_SCHEDULE", decoded.parts["desire:water"].manifest.schedule
    )
    folder = cache_dir() / "results" / decoded.parts["desire:water"].id
    shutil.rmtree(folder)
    request, shown = JudgeRequest(decoded.worker.spec, 1), []
    comparison = run.compare(request, decoded.worker, shown.append)
    assert any("desire:water · Training the adapter" in progress.stage for progress in shown)
    assert folder.name in comparison.manifest.parts

    shutil.rmtree(folder)
    assert run.find_comparison(request, all_results()).id == comparison.id
    for name in comparison.manifest.parts[1:]:  # nothing then shows that it is of this decoder
        shutil.rmtree(folder.with_name(name), ignore_errors=True)
    assert run.find_comparison(request, all_results()) is None


def test_a_comparison_resumes_and_is_judged_again_by_a_panel_and_by_people(
    decoded, server, monkeypatch
):
    request, sent = JudgeRequest(decoded.worker.spec, 1), answered(monkeypatch, "generate")
    with pytest.raises(CancelledError):
        run.compare(request, decoded.worker, lambda _: sent and request.job.cancel())
    comparison = run.compare(request, decoded.worker)
    assert len({tuple(branch.key for branch in r.branches) for r in sent}) == len(sent)
    assert run.find_comparison(request, all_results()).folder == comparison.folder

    chosen = run.turns_of(comparison)
    assert len(comparison.verdicts) == len(chosen) * len(every_match())
    for method, tried in comparison.validation.groupby("entrant"):
        assert (
            comparison.manifest.strengths[method]
            == tried.set_index("strength")["similarity"].idxmax()
        )
    assert "proxy" in report.on_match(
        comparison.figures, *every_match()[0], report.judge_name(comparison)
    )

    calls = run.calls_needed(comparison, ["m"])
    server.script = [ONE] * calls
    biased = run.rejudge(replace(request, judges=("m",)), comparison)
    assert len(server.requests) == calls > 0
    assert set(biased.verdicts["outcome"]) == {"tie"} != set(comparison.verdicts["outcome"])

    judging.cast(biased, run.pairs_in(comparison, chosen)[0], Outcome.LOSS)
    (next((cache_dir() / "votes").iterdir()) / "damaged.json").write_text("{")
    voted = win_rates(judging.votes_on(comparison), chosen).set_index("label")
    assert voted.loc[ALL, ["win", "loss"]].tolist() == [0, 1]
    pd.testing.assert_frame_equal(
        run.find_comparison(request, all_results()).figures, comparison.figures
    )


def test_the_shipped_comparison_is_found_until_other_parts_are_in_use():
    results = all_results()
    shipped = find(Comparison)
    request = JudgeRequest(ModelSpec.of(shipped.manifest.model))
    decoder = find(Decoder, request.model.name)

    def copied(result, name):
        return replace(result, folder=shutil.copytree(result.folder, cache_dir() / name))

    def adapter(name, schedule):
        aim = SimpleNamespace(label=LABELS[0])
        manifest = SimpleNamespace(
            model=decoder.manifest.model,
            decoder=decoder.id,
            aim=aim,
            schedule=schedule,
            trained_on=(),
        )
        return AimAdapter(cache_dir() / name, manifest)

    def found(*more):
        return run.find_comparison(request, [*more, *results])

    usual = trainer.ADAPTER_SCHEDULE
    assert found() is found(copied(decoder, decoder.id)) is shipped
    assert found(adapter("adapter-again", usual)) is shipped
    assert found(adapter(shipped.manifest.parts[1], usual)) is shipped
    assert found(adapter("adapter-brief", replace(usual, steps=3))) is None
    assert found(copied(decoder, "decoder-newer")) is None
