import io
import json
from dataclasses import replace
from itertools import groupby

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


def test_chat_at_strength_0_gives_the_plain_reply(tomviz, trained, model, monkeypatch):
    say = ("chat", "--say", "Hi", "--desire", "Water", "--intent", "show-empathy", *model, "--json")
    sent = answered(monkeypatch, "generate")
    quiet = json.loads(tomviz(*say, "--strength", 0)[1])
    assert quiet["plain"] == quiet["steered"] == quiet["random"] == quiet["prompted"]
    assert len({branch.key for branch in sent[0].branches}) == 1
    sent.clear()
    assert json.loads(tomviz(*say, "--strength", 3)[1])["plain"] == quiet["plain"]
    assert len({branch.key for branch in sent[0].branches}) == 4


def test_a_whole_game_is_played_from_the_input_and_saved(
    tomviz, trained, model, monkeypatch, tmp_path
):
    monkeypatch.setattr("sys.stdin", io.StringIO("need water\n\nDeal\nnever read\n"))
    status, out, err = tomviz("chat", "--save", tmp_path / "game.json", *model)
    saved = import_chat((tmp_path / "game.json").read_bytes())
    assert (status, "That turn is empty" in err, len(saved.talks)) == (0, True, 2)
    assert f"You score {saved.points[0]} points" in out


@pytest.mark.parametrize(("answer", "outcome"), [("Yes", "Deal: you take"), ("No", "No deal.")])
def test_a_short_game_is_played_to_either_end(tomviz, trained, model, monkeypatch, answer, outcome):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"Hello\nneed water\nchat\n{answer}\nunread\n"))
    status, out, _ = tomviz("chat", "--short", *model)
    assert (status, out.count("Agent: "), out.count("only offer")) == (0, 4, 1)
    assert ("You get 3 turns of talk" in out, outcome in out) == (True, True)


def test_a_defined_scenario_is_played_with_dials_and_no_training(
    tomviz, trained, model, tmp_path, monkeypatch
):
    (path := tmp_path / "job.toml").write_text(EXAMPLE)
    sent = answered(monkeypatch, "generate")
    say = ("chat", "--say", "Make me an offer", "--scenario", path, *model)
    assert "salary step" in tomviz(*say, "--desire", "Remote days")[1]
    steered = sent[0].branches[1]
    assert [steered.lines[line] for line in steered.marks] == [" remote days\n"]


def test_latentqa_trains_the_adapter_that_it_lacks_once(tomviz, trained, model, monkeypatch):
    install(trained.decoder)
    monkeypatch.setattr(
        adapter_trainer, "ADAPTER_SCHEDULE", trained.parts["desire:water"].manifest.schedule
    )
    sent = answered(monkeypatch, "generate")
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
    open_chat(decoded.worker, None, 0, None, "campsite", False).say("Hi", own=made, desire="water")
    steered = [one.branches[1] for one in sent[:: len(sent) - 1]]
    assert [made in {lora.path.parent.name for lora in one.loras} for one in steered] == [True] * 2
    assert "one adapter of your own" in tomviz("chat", "--say", "Hi", "--own", "zz", *model)[2]


@pytest.mark.filterwarnings("ignore:This model hasn.t been taught")
def test_another_rank_gives_another_agent_and_either_can_be_named(
    tomviz, trained, model, monkeypatch
):
    new = json.loads(tomviz("train", "agent", "--rank", 4, *model, "--json")[1])["id"]
    ranks = [find(Result, name=name).manifest.recipe.rank for name in (trained.agent.id, new)]
    assert ranks == [8, 4]
    sent = answered(monkeypatch, "generate")
    tomviz("chat", "--say", "Hi", *model)
    tomviz("chat", "--say", "Hi", "--agent", new)
    tomviz("chat", "--say", "Hi", "--agent", trained.agent.id)
    open_chat(trained.worker, None, 0, trained.agent.id[-8:], "campsite", False).say("Hi")
    used = [name for name, _ in groupby(one.adapter.parent.name for one in sent)]
    assert used == [trained.negotiator.id, new, trained.agent.id]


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
        (
            ["chat", "--say", "Hi", "--desire", "food", "--model", "gpt2"],
            "or SmolLM2-360M-Instruct fits no other",
        ),
        (["chat", "--say", "Hi", "--agent", "nobody"], "no agent 'nobody'"),
        (["chat", "--say", "Hi", "--agent", "135m", "--model", DEFAULT_MODEL], "fits no other"),
        (["chat", "--say", "Hi", "--scenario", "bargain", "--desire", "food"], "no item 'food'"),
        (["chat", "--scenario", "nowhere.toml"], "nowhere.toml"),
        (["chat", "--short", "--scenario", "bargain"], "A short game shares out items"),
        (["ultimatum", "--people", "1"], "at least 2 people"),
        (["ultimatum"], "isn't downloaded"),
        (["train", "negotiator", "--limit", "30"], "Set only --steps or --rank"),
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
