import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests.conftest import answered
from tests.engine.in_process import InProcess
from tomviz.engine.client import Client
from tomviz.engine.protocol import Reply
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.agent.exchanges import Controls, Role, Speech
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.trainer import GAINS
from tomviz.negotiation.agent.voice import forbidden_in
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Issue
from tomviz.negotiation.steering import Speaker, SteeringSettings, vectors_for
from tomviz.store.catalogue import all_results, find
from tomviz.store.result import Result

LOUD = Controls(SteeringSettings("water", "food", {Intent.NO_NEED: 1}, 3), autopilot=False)


@pytest.fixture
def opponent(camp, short_replies):
    return Opponent(camp.client, with_gains(camp.agent, 40), camp.reader)


def with_gains(agent, gain):
    return Speaker(
        replace(
            agent,
            manifest=replace(
                agent.manifest, gains=replace(GAINS, desire=gain, belief=gain, intent=gain)
            ),
        )
    )


def at(strength, controls=LOUD):
    return replace(controls, dials=replace(controls.dials, strength=strength))


def chances(speech):
    return [chance for _, chance in speech.splits]


def ignore(_drafts):
    pass


def test_strength_0_gives_the_plain_reply_and_the_plain_reply_ignores_the_settings(opponent):
    chat = opponent.answer(Negotiation(1), "Hello", LOUD)
    loud = chat.last_talk.replies
    quiet = opponent.replay(chat, at(0), ignore, retry=False).last_talk.replies
    assert quiet[Role.STEERED] == quiet[Role.PLAIN]
    assert chances(quiet[Role.PLAIN]) == pytest.approx(chances(loud[Role.PLAIN]), abs=2e-4)
    assert chances(loud[Role.STEERED]) != pytest.approx(chances(loud[Role.PLAIN]), abs=0.01)
    retried = opponent.replay(chat, LOUD, ignore, retry=True)
    assert retried.last_talk.seed != chat.last_talk.seed
    assert len(retried.exchanges) == 1


@pytest.mark.parametrize(("gain", "strength"), [(0, 3), (40, 1e-7)])
def test_a_zero_or_tiny_vector_is_added_and_changes_nothing(opponent, monkeypatch, gain, strength):
    sent, faint = answered(monkeypatch, "rate"), with_gains(opponent.speaker.agent, gain)
    replies = (
        replace(opponent, speaker=faint)
        .answer(Negotiation(1), "Hello", at(strength))
        .last_talk.replies
    )
    assert tuple(sent[0].branches[1].steering) == faint.agent.manifest.recipe.dial_layers
    assert replies[Role.STEERED].text == replies[Role.PLAIN].text
    assert chances(replies[Role.STEERED]) == pytest.approx(chances(replies[Role.PLAIN]), abs=2e-4)


def test_by_hand_the_offer_is_the_models_likeliest_and_a_negative_strength_reverses_it(opponent):
    steered = opponent.answer(Negotiation(1), "Hello", LOUD).last_talk.replies[Role.STEERED]
    assert steered.act.share == max(steered.splits, key=lambda split: split[1])[0]
    assert (steered.allowed, sum(chances(steered))) == (12, pytest.approx(1, abs=1e-3))
    ahead, back = (vectors_for(at(s).dials, opponent.speaker.agent) for s in (1, -1))
    np.testing.assert_array_equal(list(back.values()), np.negative(list(ahead.values())))


def test_by_hand_no_rule_tells_the_plain_reply_what_was_dialled(opponent):
    def plain(item):
        by_hand = Controls(SteeringSettings(item), autopilot=False)
        chat = opponent.answer(Negotiation(1), "I need water. What do you need most?", by_hand)
        return chat.last_talk.replies[Role.PLAIN].text

    assert len(set(map(plain, CAMPSITE.items))) == 1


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
    sent = answered(monkeypatch, "rate")
    opponent.answer(Negotiation(1), "Hello\nB: Nice day", replace(LOUD, compare=Role.PROMPTED))
    plain, steered, prompted = sent[0].branches
    assert plain.lines[1:] == steered.lines[1:] == ("A: Hello B: Nice day\n", "B:")
    assert (bool(plain.steering), bool(steered.steering), bool(prompted.steering)) == (0, 1, 0)
    assert "needs water most" in prompted.lines[-2]
    assert plain.seed == steered.seed == prompted.seed


@pytest.mark.parametrize("autopilot", [False, True])
def test_latentqa_turns_on_adapters_in_place_of_vectors(decoded, monkeypatch, autopilot):
    sent, opponent = (
        answered(monkeypatch, "rate"),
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

    replies = opponent.replay(chat, at(0, controls), ignore, retry=False).last_talk.replies
    assert replies[Role.STEERED] == replies[Role.PLAIN]


def test_a_random_direction_is_as_long_as_the_vectors_and_unrelated(camp):
    steering = vectors_for(LOUD.dials, camp.agent)
    for own, other in zip(steering.values(), steering.random_like(0).values(), strict=True):
        assert np.linalg.norm(other) == pytest.approx(np.linalg.norm(own), rel=1e-5)
        assert abs(own @ other) < 0.6 * (own @ own)


def test_the_chat_goes_on_from_the_chosen_reply_with_no_trace_of_past_steering(
    opponent, monkeypatch
):
    def rate(_client, request):
        splits = np.arange(len(request.continuations))
        return np.array([splits if branch.steering else -splits for branch in request.branches])

    monkeypatch.setattr(Client, "rate", rate)
    quiet = opponent.answer(Negotiation(1), "Hello", at(0))
    loud = opponent.answer(Negotiation(1), "Hello", LOUD)
    assert loud.going_on_from(Role.PLAIN).turns == quiet.turns
    assert loud.going_on_from(Role.PLAIN).on_the_table == quiet.on_the_table != loud.on_the_table
    one, two = (opponent.answer(c, "Go on", LOUD) for c in (loud.going_on_from(Role.PLAIN), quiet))
    assert one.turns == two.turns
    assert one.undone().undone() == Negotiation(1)


def test_chats_at_once_get_what_each_would_alone(opponent):
    def play(seed):
        chat = opponent.answer(Negotiation(seed), f"I need water {seed}", at(seed))
        return opponent.answer(chat, "And you?", at(seed)).turns

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(play, range(3))) == [play(seed) for seed in range(3)]


def test_a_pin_overrules_the_reading_in_autopilot_and_in_offers(opponent):
    for item in ("food", "firewood"):
        pinned = Controls(SteeringSettings("water", item))
        assert opponent.answer(Negotiation(1), "Hm", pinned).last_talk.plan.dials.belief == item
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
    ("written", "is_kept"),
    [
        ("my children are always hungry.", True),
        ("", False),
        ("I don't need food.", False),
        ("I am walking away.", False),
        ("I am in a group of.", False),
        ("I cook food for cooking.", False),
    ],
)
def test_the_models_words_are_checked_and_its_story_is_kept(
    opponent, monkeypatch, written, is_kept
):
    def generate(_client, request, _watch):
        return [Reply(written, (1,), True, (1.0,))] * len(request.branches)

    monkeypatch.setattr(Client, "generate", generate)
    wanting = Controls(SteeringSettings("food"))
    chat = opponent.answer(Negotiation(1), "What do you need most?", wanting)
    assert chat.last_talk.replies[Role.STEERED].own == written * is_kept
    again = opponent.answer(chat, "Why?", wanting).last_talk.reply
    assert (f"As I said, I need food most, because {written}" in again) is is_kept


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


def test_reading_ahead_spares_the_next_turn_the_last_reply_and_changes_no_word(opponent, camp):
    def second_turn(reads_ahead):
        own = replace(opponent, client=InProcess(camp.worker.spec.name, prefix_bytes=2**24))
        chat = own.answer(Negotiation(1), "Hello there, I need water.", Controls())
        if reads_ahead:
            own.read_ahead(chat)
        rows = own.client.count_rows()
        chat = own.answer(chat, "And you?", LOUD)
        return chat.turns, [count for layer, count in rows if layer == 0][:2]

    (turns, quick), (expected, slow) = second_turn(True), second_turn(False)
    assert turns == expected
    assert all(fewer < more for fewer, more in zip(quick, slow, strict=True))
