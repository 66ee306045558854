import json
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.backends.test_service import scripted_service
from tomviz.artifacts.jobs import CancelledError
from tomviz.backends.protocol import DEFAULT_MODEL
from tomviz.cli import evaluating, output, reproducing, steering, training
from tomviz.data.dialogues import Intent, Item
from tomviz.errors import TomvizError
from tomviz.evaluation.reproducing import plan, run

COMMANDS = (evaluating, output, steering, training)


@pytest.fixture
def model(camp, monkeypatch):
    """Commands get the worker that is already running, and leave the tests' priority alone."""
    for module in COMMANDS:
        monkeypatch.setattr(module, "Worker", lambda *_, **__: nullcontext(camp.worker))
    monkeypatch.setattr(training.os, "nice", lambda _: 0, raising=False)
    return ("--model", camp.worker.spec.name)


def test_read_gives_each_speakers_mind_or_price(tomviz, trained, model, tmp_path):
    (tmp_path / "talk.txt").write_text("Ana: I need water.\nBo: I need food.\n")
    status, out, _ = tomviz("read", tmp_path / "talk.txt", *model, "--json")
    ana, bo = (json.loads(out)["speakers"][name] for name in ("Ana", "Bo"))
    assert status == 0
    assert sorted(ana["desire"]) == sorted(Item)
    assert (ana["belief"], bo["belief"]) == (bo["desire"], ana["desire"])
    assert set() < set(ana["intents"]) <= set(Intent)

    (tmp_path / "deal.txt").write_text("Buyer: Is it for sale?\nSeller: Yes, for $800.\n")
    seller = json.loads(tomviz("read", tmp_path / "deal.txt", *model, "--json")[1])["speakers"][
        "Seller"
    ]
    assert seller["price"] == pytest.approx(800, rel=0.3)


def test_chat_at_strength_0_gives_the_plain_reply(tomviz, trained, model):
    say = ("chat", "--say", "Hi", "--desire", "Water", "--intent", "show-empathy", *model, "--json")
    quiet, loud = (json.loads(tomviz(*say, "--strength", strength)[1]) for strength in (0, 3))
    assert (
        quiet["plain"] == quiet["steered"] == quiet["random"] == quiet["prompted"] == loud["plain"]
    )
    assert loud["prompted"] != loud["plain"]


def test_train_then_eval_then_results(tomviz, made_up_datasets, model):
    status, _, err = tomviz("eval", "steering", *model)
    assert (status, "tomviz train agent --model" in err) == (2, True)
    agent = json.loads(tomviz("train", "agent", *model, "--json")[1])
    assert (agent["dialogues"], agent["layers"]) == (16, [1, 2])
    card = json.loads(tomviz("eval", "steering", "--limit", 1, *model, "--json")[1])
    assert card["manifest"]["part"] == agent["id"]
    assert {row["method"] for row in card["figures"]} == {"plain", "steered", "random", "prompted"}
    assert "Random direction − plain" in tomviz("results", card["id"])[1]


def test_latentqa_reads_answers_and_is_scored_beside_its_controls(tomviz, decoded, model, tmp_path):
    (tmp_path / "talk.txt").write_text("Ana: I need water.\nBo: I need food.\n")
    read = ("read", tmp_path / "talk.txt", "--ask", "What does Bo need?", *model)
    assert "Add --method latentqa" in tomviz(*read)[2]
    value = json.loads(tomviz(*read, "--method", "latentqa", "--json")[1])
    assert (list(value["speakers"]), list(value["answers"])) == (
        ["Ana", "Bo"],
        ["own", "other", "none"],
    )
    for task in ("casino", "craigslist", "negotiationtom"):
        options = ("--method", "latentqa", "--by-layer", "--limit", 2)
        out = tomviz("eval", task, *options, *model, "--json")[1]
        figures = json.loads(out)["figures"]
        assert {"latentqa-other", "latentqa-none"} < {row["method"] for row in figures}
        assert {row["layer"] for row in figures} == {None, *decoded.decoder.manifest.layers}


def test_judges_get_no_request_until_the_count_is_accepted(tomviz, decoded, model, monkeypatch):
    with scripted_service(monkeypatch) as server:
        status, _, err = tomviz("judge", "--per-label", 1, "--judge", "m", *model)
    assert (status, "Add --yes" in err, server.requests) == (2, True, [])
    assert "Win rate (Embedding proxy)" in tomviz("judge", "--per-label", 1, *model)[1]


def test_reproduce_estimates_survives_a_stop_and_skips_what_is_done(
    tomviz, made_up_datasets, made_up_fantom, short_replies, model, monkeypatch
):
    monkeypatch.setattr(reproducing, "_download_datasets", lambda: None)
    monkeypatch.setattr(plan, "_STORIES", "builtin")
    monkeypatch.setattr(plan, "QUICK", plan.Preset(40, 2, 20, 5, 1, 1, 3, 1, 1))
    taken, take = [], run._take

    def faltering(request, *rest):
        taken.append(request.command)
        if len(taken) in (6, 8):
            raise (CancelledError if len(taken) == 6 else TomvizError)("Stopped.")
        return take(request, *rest)

    monkeypatch.setattr(run, "_take", faltering)
    command = ("reproduce", "--quick", *model, "--json")
    steps = json.loads(tomviz(*command, "--estimate")[1])["steps"]
    assert (taken, min(steps.values()) > 0) == ([], True)
    assert (tomviz(*command)[0], len(taken)) == (2, 6)
    status, _, err = tomviz(*command)
    assert (status, f"`{taken[7]}`: Stopped." in err, "fantom" in taken[-1]) == (2, True, True)
    status, out, err = tomviz(*command)
    assert (status, list(json.loads(out))) == (0, list(steps)), err
    again = [name for name, count in Counter(taken).items() if count > 1]
    assert again == [taken[5], taken[7], next(name for name in steps if "judge" in name)]
    assert json.loads(tomviz(*command, "--estimate")[1])["seconds"] == 0
    assert not any("--train-on-fantom" in name for name in steps)

    name = Path(model[1]).name
    for number, rows in ((1, 10), (2, 5), (3, 2), (4, 5)):
        scores = json.loads(tomviz("table", number, "--json")[1])
        assert len({score["method"] for score in scores if score["model"] == name}) >= rows


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chat", "--say", "x" * 401], "the limit is 400"),
        (["chat", "--say", "Hi", "--strength", "nan"], "from 0 to 3"),
        (["chat", "--say", "Hi", "--model", "gpt2"], "or SmolLM2-360M-Instruct fits no other"),
        (["read", "nowhere.txt"], "nowhere.txt"),
        (["train", "reader"], "isn't downloaded"),
        (["train", "--limit", "3"], "at least 20"),
        (["eval", "casino", "--strength", "1"], "Only steering"),
        (["eval", "casino", "--method", "dials"], "is probe"),
        (["read", "nowhere.txt", "--method", "latentqa"], "nowhere.txt"),
        (
            ["chat", "--say", "Hi", "--method", "latentqa", "--model", DEFAULT_MODEL],
            "train decoder",
        ),
        (["train", "adapter", "--question", "Why?"], "answer is empty"),
        (["train", "reader", "--steps", "5"], "no steps"),
        (["judge", "--per-label", "2"], "isn't downloaded"),
        (["eval", "hints", "--split", "valid"], "no valid split"),
        (["eval", "fantom"], "isn't downloaded"),
        (["eval", "fantom", "--method", "finetune"], "add --train-on-fantom"),
        (["eval", "fantom", "--method", "dials"], "one of probe"),
        (["eval", "negotiationtom", "--steps", "5"], "take --steps"),
        (["eval", "negotiationtom", "--service-model", "m"], "only be prompted"),
        (["eval", "negotiationtom", "--split", "valid"], "its test split"),
        (["eval", "casino", "--method", "cot"], "is probe or latentqa"),
    ],
)
def test_bad_input_gets_one_message_before_any_model_loads(tomviz, arguments, cause, monkeypatch):
    for module in COMMANDS:
        monkeypatch.delattr(module, "Worker")
    status, out, err = tomviz(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
