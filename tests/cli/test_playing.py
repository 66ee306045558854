import io
import json
from dataclasses import replace

import pytest

from tests.cli.commands import assert_refused
from tests.conftest import answered, install
from tests.engine.test_service import scripted_service
from tomviz.api._chat import open_chat
from tomviz.cli import judge
from tomviz.engine.protocol import DEFAULT_MODEL
from tomviz.negotiation.agent import trainer
from tomviz.negotiation.agent.chat_files import import_chat
from tomviz.negotiation.latentqa import trainer as adapter_trainer
from tomviz.negotiation.parts.run import Trainable, TrainRequest, folder_for
from tomviz.negotiation.scenarios.definitions import EXAMPLE
from tomviz.store.catalogue import find
from tomviz.store.result import Result


def test_chat_at_strength_0_gives_the_plain_reply(tomviz, trained, model):
    say = ("chat", "--say", "Hi", "--desire", "Water", "--intent", "show-empathy", *model, "--json")
    quiet, loud = (json.loads(tomviz(*say, "--strength", strength)[1]) for strength in (0, 3))
    assert (
        quiet["plain"] == quiet["steered"] == quiet["random"] == quiet["prompted"] == loud["plain"]
    )


def test_a_whole_game_is_played_from_the_input_and_saved(
    tomviz, trained, model, monkeypatch, tmp_path
):
    monkeypatch.setattr("sys.stdin", io.StringIO("I need water\n\nok deal\nnever read\n"))
    status, out, err = tomviz("chat", "--save", tmp_path / "game.json", *model)
    saved = import_chat((tmp_path / "game.json").read_bytes())
    assert (status, "That turn is empty" in err, len(saved.talks)) == (0, True, 2)
    assert f"You score {saved.points[0]} points" in out


def test_a_defined_scenario_is_played_untrained_and_then_with_dials(
    tomviz, trained, model, tmp_path
):
    (path := tmp_path / "job.toml").write_text(EXAMPLE)
    say = ("chat", "--say", "Make me an offer", "--scenario", path, *model)
    assert "salary step" in tomviz(*say)[1]
    assert "--scenario job_offer.toml" in tomviz(*say, "--desire", "Remote days")[2]
    assert tomviz("train", "agent", "--scenario", path, "--limit", 20, *model)[0] == 0
    assert tomviz(*say, "--desire", "Remote days")[0] == 0


def test_latentqa_trains_the_adapter_that_it_lacks_once(tomviz, trained, model, monkeypatch):
    install(trained.decoder)
    monkeypatch.setattr(
        adapter_trainer, "ADAPTER_SCHEDULE", trained.parts["desire:water"].manifest.schedule
    )
    sent = answered(monkeypatch, "rate")
    say = ("chat", "--say", "Hi", "--method", "latentqa", "--desire", "water", *model)
    first = tomviz(*say)
    monkeypatch.delattr(adapter_trainer, "run_through")
    assert tomviz(*say)[:2] == (0, first[1])
    (lora,) = sent[0].branches[1].loras
    assert lora.path.parent.name == trained.parts["desire:water"].id


def test_an_adapter_of_ones_own_is_turned_on_by_its_id(tomviz, decoded, model, monkeypatch):
    pair = ("--question", "What does the agent need?", "--answer", "The agent needs a nap")
    made = json.loads(tomviz("train", "adapter", *pair, "--steps", 2, *model, "--json")[1])["id"]
    sent = answered(monkeypatch, "generate")
    assert tomviz("chat", "--say", "Hi", "--own", made[-8:], "--desire", "water", *model)[0] == 0
    open_chat(decoded.worker, None, 0, None, "campsite").say("Hi", own=made, desire="water")
    assert [made in {lora.path.parent.name for lora in one.branches[4].loras} for one in sent] == [
        True
    ] * 2
    assert "one adapter of your own" in tomviz("chat", "--say", "Hi", "--own", "zz", *model)[2]


def test_another_rank_gives_another_agent_and_either_can_be_named(
    tomviz, trained, model, monkeypatch
):
    new = json.loads(tomviz("train", "agent", "--rank", 4, *model, "--json")[1])["id"]
    ranks = [find(Result, name=name).manifest.recipe.rank for name in (trained.agent.id, new)]
    assert ranks == [8, 4]
    sent = answered(monkeypatch, "generate")
    tomviz("chat", "--say", "Hi", *model)
    tomviz("chat", "--say", "Hi", "--agent", trained.agent.id)
    open_chat(trained.worker, None, 0, trained.agent.id[-8:], "campsite").say("Hi")
    assert [one.adapter.parent.name for one in sent] == [new, trained.agent.id, trained.agent.id]


def test_other_gains_give_another_agent(camp, made_up_datasets, monkeypatch):
    request, model = TrainRequest(Trainable.AGENT, camp.worker.spec), camp.client.ready.model
    assert folder_for(request, model).name == camp.agent.id
    monkeypatch.setattr(trainer, "GAINS", replace(trainer.GAINS, desire=1))
    assert folder_for(request, model).name != camp.agent.id


def test_judge_finds_the_shipped_comparison_with_no_model_or_dataset(tomviz, monkeypatch):
    monkeypatch.delattr(judge, "Worker")
    assert json.loads(tomviz("judge", "--json")[1])["id"].startswith("contest-proxy-smollm2-135m")


def test_judges_get_no_request_until_the_count_is_accepted(tomviz, decoded, model, monkeypatch):
    with scripted_service(monkeypatch) as server:
        status, _, err = tomviz("judge", "--per-label", 1, "--judge", "m", *model)
    assert (status, "Add --yes" in err, server.requests) == (2, True, [])
    assert "Win rate (Embedding proxy)" in tomviz("judge", "--per-label", 1, *model)[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chat", "--say", "x" * 401], "the limit is 400"),
        (["chat", "--say", "Hi", "--strength", "nan"], "from -3 to 3"),
        (["chat", "--say", "Hi", "--model", "gpt2"], "or SmolLM2-360M-Instruct fits no other"),
        (["chat", "--say", "Hi", "--agent", "nobody"], "no agent 'nobody'"),
        (["chat", "--say", "Hi", "--agent", "135m", "--model", DEFAULT_MODEL], "fits no other"),
        (["chat", "--say", "Hi", "--scenario", "bargain", "--desire", "food"], "no item 'food'"),
        (["chat", "--scenario", "nowhere.toml"], "nowhere.toml"),
        (["chat", "--json"], "Add --say"),
        (["tournament", "--games", "1"], "from 2 to"),
        (["tournament"], "isn't downloaded"),
        (["train", "reader"], "isn't downloaded"),
        (["train", "--limit", "3"], "at least 20"),
        (
            ["train", "adapter", "--model", "HuggingFaceTB/SmolLM2-1.7B-Instruct"],
            "train decoder",
        ),
        (["train", "adapter", "--question", "Why?"], "answer is empty"),
        (["train", "reader", "--steps", "5"], "no steps"),
        (["judge", "--per-label", "2"], "isn't downloaded"),
    ],
)
def test_bad_input_gets_one_message_before_any_model_loads(tomviz, arguments, cause, monkeypatch):
    assert_refused(tomviz, arguments, cause, monkeypatch)
