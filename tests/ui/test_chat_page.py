# ruff: noqa: F811
import json
import re
import shutil
import threading
from dataclasses import replace
from html import escape
from types import SimpleNamespace

from tests.conftest import answered, host
from tests.engine.test_service import completion, scripted_service
from tests.engine.test_worker import wait_until
from tests.ui.negotiation import (  # noqa: F401
    HOSTILE,
    last_reply,
    latent,
    only_the_tiny_model,
    say,
    settled,
    tiny,
)
from tests.ui.pages import button, html_of, said_by, text_of, upload, visit
from tomviz.engine.client import Client
from tomviz.engine.protocol import Dtype
from tomviz.errors import TomvizError
from tomviz.evaluation.judge.report import rates_of
from tomviz.evaluation.judge.run import JudgeRequest, compare
from tomviz.evaluation.judge.verdicts import votes_on
from tomviz.negotiation.agent import cast, reading
from tomviz.negotiation.agent.chat_files import export_chat
from tomviz.negotiation.agent.exchanges import Role, Speech
from tomviz.negotiation.agent.voice import Voice
from tomviz.negotiation.latentqa import trainer
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.steering import treatments
from tomviz.storage import cache_dir
from tomviz.ui import jobs, library, models
from tomviz.ui.negotiation import table
from tomviz.ui.results import judge


def test_a_saved_game_opens_in_place_of_the_one_in_hand_and_a_bad_file_leaves_it(tiny):
    saved = say(visit("chat"), "Hello")
    upload(app := visit("chat"), "chat.json", export_chat(saved, "tiny"))
    upload(app, "other.json", b"[]")
    assert "isn't a chat" in text_of(app.error)
    assert settled(app).turns == saved.turns


def test_the_larger_speaker_is_downloaded_only_on_request_and_the_quicker_plays_meanwhile(
    tiny, monkeypatch
):
    monkeypatch.setattr(cast, "DEFAULT_MODEL", models.served_model().name)
    monkeypatch.setattr(cast, "DEFAULT_SPEAKER", "nobody/Large-1.7B")
    app = visit("chat")
    assert "downloads about 3.4 GB" in text_of(app.info) and app.chat_input[0].disabled
    assert "on its way" in text_of(button(app, "Load the model").click().run().info)
    assert say(app.button_group(key="choice_speaker").set_value("own").run(), "Hello").talks


def test_the_pages_model_is_lent_in_the_precision_that_is_already_loaded(tiny, monkeypatch):
    def reader_of(_probes, _speaker, lend):
        return lend(replace(served, dtype=Dtype.INT8))

    served, held, holding = models.served_model(), set(), models.POOL.holding
    monkeypatch.setattr("tomviz.negotiation.agent.opponent.reader_of", reader_of)
    monkeypatch.setattr(models.POOL, "holding", lambda spec: held.add(spec) or holding(spec))
    assert say(visit("chat"), "Hello").talks
    assert held == {served}


def test_a_visitor_can_chat_but_neither_train_nor_vote_nor_call_a_service(latent, monkeypatch):
    compare(JudgeRequest(latent.worker.spec, 1), latent.worker)
    host(monkeypatch, latent.worker.spec, public=True)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9")
    app = visit("chat", steerer="latentqa", autopilot="False")
    assert say(app, "Hello").last_talk.controls.steerer == "latentqa"
    assert "ask the host" in text_of(app.caption)
    app.select_slider(key="choice_no-need").set_value("1").run()
    assert len(say(app, "Well?").exchanges) == 1
    assert "no adapter for intent:no-need yet. Ask the host" in text_of(app.error).replace("\\", "")
    assert list(app.text_input) == []
    assert [list(visit("judge", tab=tab).main.button) for tab in ("vote", "others")] == [[], []]


def test_a_model_without_parts_is_told_how_to_get_them(camp, monkeypatch):
    host(monkeypatch, camp.worker.spec)
    assert "tomviz train reader --model" in text_of(visit("negotiations").error)
    app = visit("chat", autopilot="False")
    assert "has no dials" in text_of(app.info)
    assert [b.label for b in app.main.button][:1] == ["Train its probes"]
    assert list(say(app, "Hello").last_talk.replies) == [Role.STEERED]


def test_a_turn_is_answered_three_ways_and_can_be_switched_replayed_and_undone(tiny):
    app = visit("chat", third="prompted", desire="water")
    assert "reads you and is being steered" in text_of(app.caption)
    talk = say(app, HOSTILE).last_talk
    assert list(talk.replies) == [Role.PLAIN, Role.STEERED, Role.PROMPTED]
    assert "<img" not in html_of(app)
    assert "The rule behind its move" in text_of(app.caption)
    app.button(key="choose_prompted").click().run()
    assert settled(app).turns[-1].text == talk.replies[Role.PROMPTED].text

    app.select_slider(key="choice_strength").set_value("0").run()
    button(app, "Replay").click().run()
    assert {reply.text for reply in settled(app).last_talk.replies.values()} == {
        talk.replies[Role.PLAIN].text
    }
    button(app, "Undo").click().run()
    assert settled(app).exchanges == ()


def test_a_reply_outlives_a_rerun_of_the_page(tiny, monkeypatch):
    release, speak = threading.Event(), Voice.speak
    monkeypatch.setattr(Voice, "speak", lambda *call: release.wait(60) and speak(*call))
    app = visit("chat")
    app.chat_input[0].set_value("Hello").run()
    app.select_slider(key="choice_strength").set_value("3").run()
    assert app.chat_input[0].disabled
    release.set()
    assert [talk.said for talk in settled(app).exchanges] == ["Hello"]


def test_a_closed_tabs_reply_is_stopped(tiny, monkeypatch):
    gone = SimpleNamespace(is_active_session=lambda _: False)
    monkeypatch.setattr(
        table, "Runtime", SimpleNamespace(exists=lambda: True, instance=lambda: gone)
    )
    app = visit("chat")
    assert say(app, "Hello").exchanges == ()
    assert "the reply was stopped" in text_of(app.error)


def test_a_refused_or_failed_turn_keeps_its_text_and_the_history(tiny, monkeypatch):
    def fail(*_):
        raise TomvizError("The model ran out of memory.")

    app = visit("chat")
    before = say(app, "Hello")
    monkeypatch.setattr(Voice, "speak", fail)
    for text, cause in (("x" * 401, "the limit is 400"), ("Again", "out of memory")):
        app.chat_input[0].set_value(text).run()
        wait_until(lambda: app.session_state["table"].underway is None)
        handed_back = app.chat_input[0].proto.value or app.run().chat_input[0].proto.value
        assert (handed_back, cause in text_of(app.error)) == (text, True)
        assert settled(app) is before


def test_the_page_warns_of_strain_and_of_dropped_turns(tiny, monkeypatch):
    spoken = [Speech("Fine.", (1.0, 1.0)), Speech("Water water.", (3.0, 3.0))]
    monkeypatch.setattr(Voice, "speak", lambda *_: dict(zip(Role, spoken, strict=False)))
    monkeypatch.setattr(reading, "CONTEXT_TOKENS", 54)
    app = visit("chat", desire="water")
    say(app, "The water is in the blue jug by the door.")
    assert "7.4 times as surprising" in text_of(app.warning)
    say(app, "The water is in the blue jug by the door.")
    assert "no longer sees the first 2 turns, up to “Water water.”" in text_of(app.info)


def test_a_preset_sets_the_dials_and_the_secret_stays_out_of_sight(tiny):
    app = visit("chat")
    app.button_group(key="preset").set_value("Thirsty").run()
    say(app, "Hello")
    assert "want water, explain a need" in text_of(app.caption)
    app.button_group(key="choice_desire").set_value("None").run()
    chat = say(app, "Hello")
    assert chat.last_talk.plan.dials.desire == chat.agent_order(chat.last_talk.controls)[0]
    assert "want its secret top item, explain a need" in text_of(app.caption)


def test_a_click_on_an_outdated_page_does_nothing_and_a_new_game_drops_the_pin(tiny):
    app = visit("chat", belief="water", rules="full")
    assert "Pinned" in html_of(app)
    talked, table = say(app, "Hello"), app.session_state["table"]
    app.button(key="walk").click().run()
    table.change(talked, talked.going_on_from(Role.PLAIN))
    assert table.chat.ending
    button(app, "Play again").click().run()
    assert (table.chat.exchanges, "Pinned" in html_of(app)) == ((), False)


def test_the_default_chat_offers_latentqa():
    assert visit("chat", steerer="latentqa").button_group(key="choice_steerer").value == "latentqa"


def test_one_click_switches_to_the_model_with_a_decoder_and_starts_it():
    app = visit("negotiations", model="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    button(app, "Switch to SmolLM2-").click().run()
    assert "1.7B" not in app.selectbox(key="choice_model").value
    assert "on its way" in text_of(app.info)
    assert "has no LatentQA decoder" not in text_of(app.caption)


def test_a_reply_that_needs_an_adapter_trains_it_and_shows_how_far_it_is(latent, monkeypatch):
    monkeypatch.setattr(trainer, "ADAPTER_SCHEDULE", replace(trainer.ADAPTER_SCHEDULE, steps=2))
    sent = answered(monkeypatch, "generate")
    release, generate = threading.Event(), Client.generate
    monkeypatch.setattr(Client, "generate", lambda *call: release.wait(60) and generate(*call))
    app = visit("chat", steerer="latentqa", autopilot="False", **{"no-need": "1"})
    assert "Dials with no adapter yet: 6" in text_of(app.caption)
    app.chat_input[0].set_value("Hello").run()
    wait_until(lambda: app.session_state["table"].training)
    assert "First use of" in app.run().get("progress")[0].proto.text
    release.set()
    assert len(settled(app).talks) == 1
    (lora,) = last_reply(sent).branches[-1].loras
    assert lora.path.parent.name.startswith("adapter-intent-no-need")
    assert "Dials with no adapter yet: 5" in text_of(app.caption)


def test_a_game_in_another_scenario_is_played_to_a_deal_saved_and_opened(
    tiny, plugin, tomviz, model
):
    plugin("flatshare")
    app = visit("chat", rules="full")
    app.button_group(key="played").set_value("flatshare").run()
    assert "has no probes" in text_of(app.info)
    assert tomviz("train", "reader", "--scenario", "flatshare", *model)[0] == 0
    assert (
        tomviz("chat", "--say", "Hi", "--scenario", "flatshare", "--desire", "rug", *model)[0] == 0
    )

    app.run().button_group(key="preset").set_value("Bookish").run()
    say(app, "I really need the rug.")
    assert "want lamp, explain a need" in text_of(app.caption)
    for item, units in (("chair", 4), ("lamp", 2), ("plant", 5)):
        app.number_input(key=f"take_{item}").set_value(units)
    app.run().button(key="offer").click().run()
    assert "I take 4 chair, 2 lamp, 5 plant and 1 rug, and you get nothing." in html_of(app)
    offered = settled(app).on_the_table
    saved = settled(app.button(key="accept").click().run())
    assert saved.ending.user_takes == offered

    upload(app := visit("chat"), "chat.json", export_chat(saved, "tiny"))
    assert (settled(app).turns, settled(app).points) == (saved.turns, saved.points)
    assert (app.query_params["scenario"], "water" in html_of(app)) == ("flatshare", False)


def test_a_planned_pair_trains_in_the_background_and_then_steers(latent, monkeypatch):
    pair = {"question": "What does the agent need?", "answer": "The agent needs a nap"}
    with scripted_service(monkeypatch) as server:
        server.script = [completion(json.dumps(pair))]
        app = visit("chat", steerer="latentqa", autopilot="False")
        assert say(app, "Hello").last_talk.controls.steerer == "latentqa"
        app.text_input(key="planner").set_value("m")
        button(app, "Have it write").click().run()
    assert app.text_input(key="own_answer").value == pair["answer"]
    button(app, "Train it").click().run()
    wait_until(lambda: not any(thread.is_alive() for thread in jobs._threads.values()))
    (name,) = (n for n in library.adapters(latent.worker.spec.name, CAMPSITE) if "-own-" in n)
    app.run().selectbox(key="choice_own").set_value(name).run()
    assert say(app, "Well?").last_talk.controls.own == (name,)
    assert "follow your own adapter" in text_of(app.caption)


def test_the_judge_page_needs_no_dataset_for_its_rates_and_names_the_proxy():
    judge._turns_of.cache_clear()  # an earlier test may have had the dataset
    app = visit("judge")
    assert "Embedding proxy: LatentQA" in said_by(app)
    assert "taken from the human turn itself" in text_of(app.caption)
    assert button(app, "Download NegotiationToM")


def test_replies_can_be_read_by_outcome_and_a_blind_vote_counts_for_the_reply_shown(latent):
    comparison = compare(JudgeRequest(latent.worker.spec, 1), latent.worker)
    app = visit("judge", match="prompted-plain", outcome="loss")
    losses = rates_of(comparison.figures, "prompted", "plain").loc["all", "loss"]
    assert (
        len(re.findall("proxy: (?:win|tie|loss)", html_of(app)))
        == html_of(app).count("proxy: loss")
        == losses
        > 0
    )

    app.button_group(key="choice_tab").set_value("vote")
    said = comparison.replies.set_index(["dialogue", "turn", "entrant"])["text"]
    for seed in range(4):
        shutil.rmtree(cache_dir() / "votes", ignore_errors=True)
        app.session_state["ballot"] = seed
        ballot = html_of(app.run()).partition("Which reply is nearer")[2]
        assert not any(one.title in ballot for one in treatments().values())
        button(app, "Reply 1").click().run()
        (vote,) = votes_on(comparison).itertuples()
        winner = vote.entrant if vote.outcome == "win" else vote.versus
        assert f"Reply 1</small><p>{escape(said[vote.dialogue, vote.turn, winner])}<" in ballot


def test_a_voter_has_a_tally_of_their_own_to_undo_and_reset(latent):
    comparison = compare(JudgeRequest(latent.worker.spec, 1), latent.worker)
    one, other = visit("judge", tab="vote"), visit("judge", tab="vote")
    for app in (one, one, one, other):
        button(app, "Neither").click().run()
    assert "Your votes so far: 1." in text_of(other.caption)
    assert "Your votes so far: 2." in text_of(button(one, "Undo").click().run().caption)
    button(one, "Withdraw all").click().run()
    assert len(votes_on(comparison)) == 1
