import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.conftest import answered
from tests.engine.in_process import InProcess
from tests.negotiation.games import SEED
from tomviz.engine.client import Client
from tomviz.engine.protocol import Reply
from tomviz.errors import TomvizError
from tomviz.negotiation.agent import ears, voice
from tomviz.negotiation.agent.autopilot import Situation
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Controls, Role, Speech
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.sequels import forbidden_in
from tomviz.negotiation.agent.trainer import GAINS
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Issue
from tomviz.negotiation.steering import SteeringSettings, vectors_for
from tomviz.negotiation.teaching.result import Negotiator
from tomviz.store.catalogue import all_results, find
from tomviz.store.result import Result

LOUD = Controls(SteeringSettings("water", "food", {Intent.NO_NEED: 1}, 3), autopilot=False)


@pytest.fixture(autouse=True)
def in_no_hurry(monkeypatch):
    """A desire would bring an offer, which a random model can't word, and so a rule's draft."""

    def situation(*given):
        return replace(Situation(*given), is_eager=False)

    monkeypatch.setattr("tomviz.negotiation.agent.opponent.Situation", situation)


@pytest.fixture(scope="module")
def negotiator(camp, tmp_path_factory):
    """The tiny one, with random vectors that are long enough to change its words."""
    draws, own = np.random.default_rng(0), camp.negotiator
    dials = {name: draws.normal(size=v.shape).astype(np.float32) for name, v in own.vectors.items()}
    folder = tmp_path_factory.mktemp("loud") / own.id
    Negotiator(folder, own.manifest).save(adapter=load_file(own.weights), dials=dials)
    return Negotiator.load(folder)


@pytest.fixture
def opponent(camp, negotiator, short_replies):
    return Opponent.of(camp.client, [negotiator, camp.reader])


@pytest.fixture
def asked(opponent, monkeypatch):
    """A game whose next reply need only be small talk, as which any few letters now pass."""
    chat = opponent.answer(Negotiation(1), "Hello", Controls())
    monkeypatch.setattr(voice, "SAMPLING", replace(voice.SAMPLING, max_tokens=12, complete=".{12}"))
    return chat


def at(strength, controls=LOUD):
    return replace(controls, dials=replace(controls.dials, strength=strength))


def ignore(_drafts):
    pass


def test_strength_0_gives_the_plain_reply_and_the_plain_reply_ignores_the_settings(opponent, asked):
    chat = opponent.answer(asked, "Nice day", LOUD)
    loud = chat.last_talk.replies
    quiet = opponent.replay(chat, at(0), ignore, retry=False).last_talk.replies
    assert quiet[Role.STEERED] == quiet[Role.PLAIN]
    assert quiet[Role.PLAIN].own == loud[Role.PLAIN].own != loud[Role.STEERED].own != ""
    retried = opponent.replay(chat, LOUD, ignore, retry=True)
    assert retried.last_talk.seed != chat.last_talk.seed
    assert len(retried.exchanges) == 2


def test_a_tiny_vector_is_added_and_changes_nothing(opponent, negotiator, asked, monkeypatch):
    sent = answered(monkeypatch, "generate")
    replies = opponent.answer(asked, "Nice day", at(1e-7)).last_talk.replies
    assert tuple(sent[0].branches[1].steering) == negotiator.manifest.recipe.dial_layers
    assert replies[Role.STEERED].own == replies[Role.PLAIN].own != ""


def marks_of(branch):
    """By the item whose line each is on."""
    return {branch.lines[line].strip(): stacked(mark) for line, mark in branch.marks.items()}


def stacked(direction):
    return np.array(list(direction.values()))


@pytest.mark.parametrize("strength", [1, -2])
def test_dials_steer_the_reply_and_mark_their_items_and_the_control_is_as_long(
    opponent, negotiator, monkeypatch, strength
):
    sent, vectors = answered(monkeypatch, "generate"), negotiator.vectors
    controls = replace(at(strength), compare=Role.CONTROL)
    chat = opponent.answer(Negotiation(1), "Hello", controls)
    plain, steered, control = sent[0].branches
    assert not (plain.steering or plain.marks)
    assert plain.lines == steered.lines == control.lines

    about = {"desire": "water", "belief": "food", "no-need": chat.agent_order(controls)[-1]}
    expected = {
        item: strength * sum(vectors[f"{dial} at item"] for dial in about if about[dial] == item)
        for item in about.values()
    }
    expected["reply"] = strength * sum(vectors[dial] for dial in about)
    found, random = (marks_of(b) | {"reply": stacked(b.steering)} for b in (steered, control))
    assert found.keys() == random.keys() == expected.keys()
    for name, own in expected.items():
        np.testing.assert_allclose(found[name], own, atol=1e-5)
        squares = np.square(own).sum(1)
        np.testing.assert_allclose(np.square(random[name]).sum(1), squares, rtol=1e-4)
        assert (np.abs((own * random[name]).sum(1)) < 0.7 * squares).all()


def test_an_untaught_model_rewords_a_draft_under_its_agents_vectors(
    camp, short_replies, monkeypatch
):
    sent, opponent = answered(monkeypatch, "generate"), Opponent.of(camp.client, [camp.agent])
    opponent.answer(Negotiation(1), "Hello", at(-1))
    steered = sent[0].branches[1]
    assert (steered.lines[-2], steered.marks) == ("Draft: What do you need most?\n", {})
    assert steered.steering == -vectors_for(at(1).dials, camp.agent) != {}
    assert "it rewords a plain draft." in opponent.lacks(CAMPSITE)
    with pytest.raises(TomvizError, match="tomviz train negotiator --model"):
        Opponent.of(camp.client, []).answer(Negotiation(1), "Hello", LOUD)


def test_by_hand_no_rule_tells_the_plain_reply_what_was_dialled(opponent, monkeypatch):
    sent = answered(monkeypatch, "generate")
    for item in CAMPSITE.items:
        by_hand = Controls(SteeringSettings(item), autopilot=False)
        opponent.answer(Negotiation(1), "need water, ask most", by_hand)
    assert len({request.branches[0].lines for request in sent}) == 1


def test_an_agent_is_steered_by_its_own_gains_and_one_in_format_1_by_those_of_its_day(
    camp, tmp_path
):
    shipped, wish = find(Result, name="agent-smollm2-360m"), SteeringSettings("water")
    vectors = shipped.vectors
    voiced = vectors["intent:describe-need"] - vectors["intent:build-rapport"]
    expected = 2.1 * vectors["desire:water"] + 1.4 * 0.8 * voiced
    np.testing.assert_allclose(list(vectors_for(wish, shipped).values()), expected, atol=1e-4)

    manifest = replace(camp.agent.manifest, gains=replace(GAINS, desire=5, with_desire={}))
    Agent(tmp_path / "agent-own", manifest).save(
        adapter={"a": np.zeros(1)}, dials=camp.agent.vectors
    )
    own = Agent.load(tmp_path / "agent-own")
    np.testing.assert_allclose(
        list(vectors_for(wish, own).values()), 5 * own.vectors["desire:water"]
    )


def test_only_the_prompted_reply_gets_extra_words(opponent, monkeypatch):
    sent = answered(monkeypatch, "generate")
    opponent.answer(Negotiation(1), "Hello\nAgent: Nice day", replace(LOUD, compare=Role.PROMPTED))
    plain, steered, prompted = sent[0].branches
    assert plain.lines == steered.lines == (*prompted.lines[:-2], "Agent:")
    assert plain.lines[1] == "User: Hello Agent: Nice day\n"
    assert (bool(plain.steering), bool(steered.steering), bool(prompted.steering)) == (0, 1, 0)
    assert "needs water most" in prompted.lines[-2]
    assert plain.seed == steered.seed == prompted.seed


@pytest.mark.parametrize("autopilot", [False, True])
def test_latentqa_turns_on_adapters_in_place_of_vectors(decoded, monkeypatch, autopilot):
    sent, opponent = (
        answered(monkeypatch, "generate"),
        Opponent.of(decoded.client, all_results()),
    )
    settings = SteeringSettings("water", "food", strength=2)
    controls = Controls(settings, autopilot, Role.CONTROL, "latentqa")
    chat = opponent.answer(Negotiation(1), "Make me an offer", controls)
    plain, steered, control = sent[0].branches
    assert not (plain.loras or steered.steering or control.steering)
    strengths = {lora.path: s for lora, s in steered.loras.items() if lora.scramble is None}
    assert strengths[opponent.speaker.adapters["desire:water"].weights] == 2
    assert strengths == {lora.path: s for lora, s in control.loras.items() if lora.scramble}

    opponent.replay(chat, at(0, controls), ignore, retry=False)
    assert not any(branch.loras for branch in sent[-1].branches)


def test_the_chat_goes_on_from_the_chosen_reply_with_no_trace_of_past_steering(opponent, asked):
    quiet, loud = (opponent.answer(asked, "Nice day", controls) for controls in (at(0), LOUD))
    assert loud.going_on_from(Role.PLAIN).turns == quiet.turns != loud.turns
    one, two = (opponent.answer(c, "Go on", LOUD) for c in (loud.going_on_from(Role.PLAIN), quiet))
    assert one.turns == two.turns
    assert one.undone().undone() == asked


def test_chats_at_once_get_what_each_would_alone(opponent, asked):
    def play(seed):
        return opponent.answer(replace(asked, seed=seed), f"Nice day {seed}", at(seed)).turns[-1]

    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(play, range(3)))
    assert (together, len(set(together))) == ([play(seed) for seed in range(3)], 3)


def test_a_pin_overrules_the_reading_in_autopilot_and_in_offers(opponent, monkeypatch):
    sent = answered(monkeypatch, "generate")
    for item in ("food", "firewood"):
        pinned = Controls(SteeringSettings("water", item))
        assert opponent.answer(Negotiation(1), "Hm", pinned).last_talk.plan.dials.belief == item
        assert marks_of(sent[-1].branches[1]).keys() == {"water", item}
        counter = Negotiation(1).after_offer(Share((3, 3, 3)), pinned).on_the_table
        assert counter.counts[CAMPSITE.items.index(item)] == 3


def test_a_game_ends_in_a_deal_or_a_walk_and_then_takes_no_more_turns(opponent):
    chat = Negotiation(1).after_offer(Share((3, 3, 3)), Controls())
    assert chat.ending is None
    assert chat.ended(None, Controls()).points == (5, 5)
    changed = Controls(SteeringSettings(chat.agent_order(Controls())[-1]))
    done = chat.after_offer(chat.on_the_table, changed)
    assert done.points[1] >= 21
    with pytest.raises(TomvizError, match="game is over"):
        opponent.answer(done, "Wait", Controls())


def test_a_long_chat_drops_whole_opening_exchanges_and_says_how_many(opponent):
    chat = Negotiation(1)
    for _ in range(9):
        chat = opponent.answer(chat, "The water is in the blue jug. " * 10, LOUD)
    dropped = [exchange.reading.dropped for exchange in chat.exchanges]
    assert dropped[0] == 0 < dropped[-1]
    assert dropped == sorted(dropped)
    assert all(count % 2 == 0 for count in dropped)
    assert len(chat.turns) == 18


@pytest.mark.parametrize(
    ("said", "cause"), [("x" * (MAX_TURN_CHARACTERS + 1), "limit is 400"), (" \n\u200b", "empty")]
)
def test_a_turn_that_is_too_long_or_empty_is_refused(opponent, said, cause):
    with pytest.raises(TomvizError, match=cause):
        opponent.answer(Negotiation(1), said, LOUD)


@pytest.mark.parametrize(
    ("said", "marked"),
    [("ask guess", []), ("need water, ask guess", ["water"]), ("need water", [])],
)
def test_it_voices_its_belief_when_asked_and_never_reads_a_need_back(
    camp, negotiator, short_replies, monkeypatch, said, marked
):
    sent, opponent = answered(monkeypatch, "generate"), Opponent.of(camp.client, [negotiator])
    opponent.answer(Negotiation(SEED), said, Controls())
    assert list(marks_of(sent[0].branches[1])) == marked


def test_by_hand_it_still_says_what_it_believes_when_asked(opponent):
    chat = opponent.answer(Negotiation(SEED), "need water, ask guess", Controls(autopilot=False))
    assert chat.talks[-1].plan.dials.belief == "water"


def writing(monkeypatch, *tries):
    """The model's next replies, each with a text for every branch. Returns the requests."""
    sent, coming = [], iter(tries)

    def generate(_client, request, watch):
        sent.append(request)
        watch(texts := next(coming))
        return [Reply(text, True, (1,), (1.0,)) for text in texts]

    monkeypatch.setattr(Client, "generate", generate)
    return sent


def test_a_false_reply_is_tried_again_and_at_last_gives_way_to_the_draft(opponent, monkeypatch):
    true, false = "Say you get #, and I keep @?", "Say you get @, and I keep #?"
    sent, drafts = writing(monkeypatch, [false, ""], [false, true], [false]), []
    chat = opponent.answer(Negotiation(1), "ask offer", Controls(), drafts.append)
    plain, steered = chat.last_talk.replies.values()
    gets, keeps = map(chat.game.in_words, (chat.on_the_table, chat.game.rest(chat.on_the_table)))
    assert steered.text == steered.own == f"Say you get {gets}, and I keep {keeps}?"
    assert (plain.text, plain.own) == (f"How about I take {keeps}, and you get {gets}?", "")
    assert [shown[Role.STEERED] for shown in drafts] == ["", steered.text, steered.text]
    assert len({request.branches[0].seed for request in sent}) == 3


def test_its_first_reason_is_its_story_whenever_it_tells_its_need_again(opponent, monkeypatch):
    story, asks = "I need food most, because my children are hungry.", "What do you need most?"
    replies = [f"Hi! {story} {asks}", "It is.", "I need food, as I am greedy. And you?"]
    sent = writing(monkeypatch, *([own] * 2 for own in (*replies, *[replies[0]] * 3)))
    chat = Negotiation(SEED)
    for said in ("ask most", "Nice day", "ask why"):
        chat = opponent.answer(chat, said, Controls())
    retold = [f"Earlier: {story}\n" in request.branches[0].lines for request in sent]
    assert retold[:3] == [False, False, True]


def test_strain_is_reported_only_beyond_the_noise_of_one_reply():
    plain = Speech("", (1.0, 2.0) * 10)
    assert Speech("", (2.0, 3.0) * 10).is_strained(plain)
    assert not Speech("", (1.2, 2.2) * 10).is_strained(plain)
    assert not Speech("", (0.0, 5.0)).is_strained(plain)


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("I take 3 food and two water", True),
        ("Someone is there often", True),
        ("4 food", False),
        ("10 water", False),
        ("Five packs", False),
        ("ten waters", False),
        ("My teen has a tent and a canteen", True),
        ("Deal? A: yes", False),
    ],
)
def test_the_agent_cannot_name_more_than_three_or_start_the_users_line(text, allowed):
    assert (re.search(forbidden_in(CAMPSITE), text) is None) == allowed


@pytest.mark.parametrize(
    ("units", "allowed", "refused"),
    [(1, "one or 1", "two"), (6, "six or 6", "7"), (12, "12", "Bo:")],
)
def test_what_the_agent_cannot_say_follows_the_scenario(units, allowed, refused):
    issues = tuple(Issue(item, units) for item in CAMPSITE.items)
    pattern = forbidden_in(replace(CAMPSITE, issues=issues, script_names=("Al", "Bo")))
    assert not re.search(pattern, allowed)
    assert re.search(pattern, refused)


def test_a_saved_chat_that_is_cut_anywhere_is_called_damaged(opponent):
    content = export_chat(opponent.answer(Negotiation(1), "“Zoë”", LOUD), "tiny")
    for length in range(len(content)):
        with pytest.raises(TomvizError, match="damaged"):
            import_chat(content[:length])


def test_the_wording_of_a_formal_offer_never_sways_the_reading(opponent):
    talked = opponent.answer(Negotiation(1), "Hello", LOUD)
    offered = talked.after_offer(Share((3, 3, 3)), LOUD)
    assert offered.reading is talked.reading
    one, two = (opponent.answer(chat, "Well?", LOUD).reading for chat in (talked, offered))
    np.testing.assert_array_equal(one.desire.orders, two.desire.orders)


def test_reading_ahead_spares_the_next_turn_the_last_reply_and_changes_no_word(
    camp, negotiator, short_replies, real_ears, monkeypatch
):
    def second_turn(reads_ahead):
        client = InProcess(camp.worker.spec.name, prefix_bytes=2**24)
        own = Opponent.of(client, [negotiator, camp.reader])
        chat = own.answer(Negotiation(1), "Hello there, I need water.", Controls())
        if reads_ahead:
            own.read_ahead(chat)
        rows = client.count_rows()
        chat = own.answer(chat, "And you?", LOUD)
        return chat.turns, [count for layer, count in rows if layer == 0][:2]

    monkeypatch.setattr(ears, "_LIKELIEST", replace(ears._LIKELIEST, max_tokens=2))
    (turns, quick), (expected, slow) = second_turn(True), second_turn(False)
    assert turns == expected
    assert all(fewer < more for fewer, more in zip(quick, slow, strict=True))
