"""Every use of a chat service, against a loopback server that refuses, cuts short and hangs."""

import json
from dataclasses import replace

import pytest

from tests.belief.test_service_rewrite import PARTS, STORY
from tests.engine.test_service import HANG, HANG_UP, KEY, completion, failure, scripted_service
from tests.evaluation.test_judging import PAIR, TALK
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.engine import service
from tomviz.engine.service import ServiceError
from tomviz.evaluation.judge.verdicts import Outcome, judge_by_panel
from tomviz.evaluation.marks import without_quotes
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.run import evaluate
from tomviz.negotiation.latentqa.aims import plan_aim
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.storage import cache_dir
from tomviz.store.progress import Meter

TOO_LONG = f"With {KEY}, the request exceeds the available context size"
FILTERED = 400, {"error": {"code": "content_filter", "message": "Our policy forbids it"}}
AIM = {"question": "What does the agent want most?", "answer": "The agent wants food most."}


def benchmark(method):
    request = EvalRequest("sally-anne", method=method, limit=1, service_model="m")
    return evaluate(request, None)


def right_answers(result):
    return list(result.responses["answer"]) == [without_quotes("box", "")] * 2


# Each use: the replies that it needs, and whether it then gives the right result.
USES = {
    "rewriting": ([json.dumps(PARTS)], lambda: rewrite_story(STORY, "m").origin == "service"),
    "judges": (
        ["1", "2"],
        lambda: judge_by_panel(["m"], [PAIR], Meter(lambda _: None)) == [Outcome.WIN],
    ),
    "planner": ([json.dumps(AIM)], lambda: "food" in plan_aim("m", TALK.turns, CAMPSITE).answer),
    "direct": (["box", "box"], lambda: right_answers(benchmark("direct"))),
    "cot": (["Answer: box", "So. Answer: box"], lambda: right_answers(benchmark("cot"))),
    "cot-pressed": (["Answer: box", "Hmm.", "box"], lambda: right_answers(benchmark("cot"))),
}
# Each fault is given the reply that was due, since a reply may be cut off and still look whole.
FAULTS = {
    "context": (lambda _: failure(400, TOO_LONG), "exceeds the available context size"),
    "too-large": (lambda _: (413, "Request Entity Too Large"), "Entity Too Large"),
    "not-found": (lambda _: (404, {"detail": "No such route"}), "No such route"),
    "crash": (lambda _: failure(500, "Out of memory"), "Out of memory"),
    "length": (lambda due: completion(due, "length"), "cut off"),
    "aborted": (lambda due: completion(due, "error"), "cut off"),
    "empty": (lambda _: completion(""), "is empty"),
    "hang": (lambda _: HANG, "didn't answer"),
    "hang-up": (lambda _: HANG_UP, "can't be reached"),
}


@pytest.fixture(autouse=True)
def server(monkeypatch, plugin):
    plugin("task")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(service, "_CALLS_AT_ONCE", 1)  # so that the script's order is the calls'
    with scripted_service(monkeypatch) as server:
        yield server


def stored(kind):
    return list((cache_dir() / kind).glob("*"))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("use", USES)
def test_a_failed_request_is_shown_is_never_kept_and_alone_is_asked_again(
    server, monkeypatch, use, fault
):
    ((*earlier, last), is_right), (failing, words) = USES[use], FAULTS[fault]
    monkeypatch.setattr(service, "_timeout", lambda: 0.1 if server.script[0] is HANG else 60)
    server.script = [*map(completion, earlier), failing(last)]
    with pytest.raises(ServiceError, match=words) as caught:
        is_right()
    assert KEY not in str(caught.value)
    assert (stored("results"), len(stored("replies"))) == ([], len(earlier))

    server.script = [completion(last)]
    assert is_right()
    assert server.requests[-1] == server.requests[-2]


@pytest.mark.parametrize("turned_down", [FILTERED, completion("box", "content_filter")])
def test_a_filtered_prompt_is_not_scored(server, turned_down):
    server.script = [completion("box"), turned_down]
    with pytest.raises(ServiceError, match=r"policy forbids|filter"):
        benchmark("direct")
    assert stored("results") == []


def test_a_models_refusal_is_logged_and_asked_again_but_refusals_alone_get_no_score(server, caplog):
    refusal = completion(None, refusal="I would rather not")
    server.script = [refusal] * 2
    with pytest.raises(ServiceError, match="would rather not"):
        benchmark("direct")
    server.script = [completion("box"), refusal, completion("box")]
    assert not right_answers(benchmark("direct"))
    assert "1 of 2 requests: The reply from m is a refusal (I would rather not)" in caplog.text
    assert right_answers(benchmark("direct"))


def test_a_panel_that_answers_nothing_gives_no_verdict(server):
    server.script = [FILTERED] * 2
    with pytest.raises(ServiceError, match="policy forbids"):
        USES["judges"][1]()


def test_a_stored_score_that_rests_on_failed_requests_is_replaced_by_a_rerun(server):
    server.script = [completion("box")] * 2
    whole = benchmark("direct")
    blank = whole.responses.assign(answer=without_quotes("", ""))
    replace(whole, responses=blank, figures=whole.figures.assign(value=0.0)).save()
    for path in stored("replies"):
        path.unlink()
    server.script = [completion("box")] * 2
    again = benchmark("direct")
    assert (right_answers(again), stored("results")) == (True, [whole.folder])
    assert again.figures.equals(whole.figures)
    assert again.request == whole.request


def test_the_command_ends_with_the_servers_words(server, tomviz):
    server.script = [failure(400, TOO_LONG)] * 2
    status, _, said = tomviz("eval", "sally-anne", "--method", "cot", "--service-model", "m")
    assert (status, "available context size" in said, KEY in said) == (2, True, False)
    assert stored("results") == []
