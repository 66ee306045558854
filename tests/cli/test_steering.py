import json

import pytest

from tests.backends.test_service import scripted_service
from tests.cli.commands import assert_refused
from tomviz.backends.protocol import DEFAULT_MODEL


def test_chat_at_strength_0_gives_the_plain_reply(tomviz, trained, model):
    say = ("chat", "--say", "Hi", "--desire", "Water", "--intent", "show-empathy", *model, "--json")
    quiet, loud = (json.loads(tomviz(*say, "--strength", strength)[1]) for strength in (0, 3))
    assert (
        quiet["plain"] == quiet["steered"] == quiet["random"] == quiet["prompted"] == loud["plain"]
    )
    assert loud["prompted"] != loud["plain"]


def test_judges_get_no_request_until_the_count_is_accepted(tomviz, decoded, model, monkeypatch):
    with scripted_service(monkeypatch) as server:
        status, _, err = tomviz("judge", "--per-label", 1, "--judge", "m", *model)
    assert (status, "Add --yes" in err, server.requests) == (2, True, [])
    assert "Win rate (Embedding proxy)" in tomviz("judge", "--per-label", 1, *model)[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chat", "--say", "x" * 401], "the limit is 400"),
        (["chat", "--say", "Hi", "--strength", "nan"], "from 0 to 3"),
        (["chat", "--say", "Hi", "--model", "gpt2"], "or SmolLM2-360M-Instruct fits no other"),
        (["train", "reader"], "isn't downloaded"),
        (["train", "--limit", "3"], "at least 20"),
        (
            ["chat", "--say", "Hi", "--method", "latentqa", "--model", DEFAULT_MODEL],
            "train decoder",
        ),
        (["train", "adapter", "--question", "Why?"], "answer is empty"),
        (["train", "reader", "--steps", "5"], "no steps"),
        (["judge", "--per-label", "2"], "isn't downloaded"),
    ],
)
def test_bad_input_gets_one_message_before_any_model_loads(tomviz, arguments, cause, monkeypatch):
    assert_refused(tomviz, arguments, cause, monkeypatch)
