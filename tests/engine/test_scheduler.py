"""Taking turns, with messages that arrive at chosen blocks of a pass."""

import itertools
from dataclasses import replace
from queue import SimpleQueue

import numpy as np
import pytest
import torch

from tests.engine.test_generation import LONG, SAMPLED, SHORT, steering
from tests.engine.test_worker import PROMPT
from tomviz.core.sites import EVERY, Add, Site
from tomviz.engine.forward import Forward, Input
from tomviz.engine.huggingface.engine import Engine
from tomviz.engine.huggingface.loader import load
from tomviz.engine.link import Ask, Drop
from tomviz.engine.protocol import Branch, Complete, Drafts, Generate, ModelSpec, Priority
from tomviz.engine.scheduler import Scheduler
from tomviz.errors import TomvizError

LIVE, BACKGROUND = Priority.LIVE, Priority.BACKGROUND
DELTAS = np.random.default_rng(0).normal(size=(12, 32)).astype(np.float32)


def sweep_of(layers, ids=PROMPT.ids):
    variants = [[Add(Site(layer), delta)] for layer, delta in zip(layers, DELTAS, strict=False)]
    return Forward([Input(ids, PROMPT.continuations, variants)])


SWEEP, SLIDER = sweep_of(np.arange(12) // 3), sweep_of([1])
GENERATIONS = [
    Generate((Branch(lines, seed, {}, lines), Branch(lines, seed, steering(seed), lines)), SAMPLED)
    for seed, lines in enumerate([SHORT, LONG] * 5)
]


class Harness:
    """`rows` has the size of each pass through a middle block. `at[n]` arrives during the nth."""

    def __init__(self, folder):
        loaded, self.inbox, self.told = load(ModelSpec(folder)), SimpleQueue(), []
        self.at, self.rows, self.fits = {}, [], np.inf
        loaded.model.model.layers[2].mlp.register_forward_hook(lambda *call: self._see(call[-1]))
        self._scheduler = Scheduler(loaded, self.inbox, self.told.append)
        self.alone = Engine(load(ModelSpec(folder))).answer

    def _see(self, output):
        if output[..., 0].numel() > self.fits:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        self.rows.append(output[..., 0].numel())
        for message in self.at.pop(len(self.rows), ()):
            self.inbox.put(message)

    def serve(self, *messages):
        """The replies by id, in the order that they came."""
        self.rows.clear()
        self.told.clear()
        for message in messages:
            self.inbox.put(message)
        self._scheduler.serve()
        return {t.id: t.content for t in self.told if not isinstance(t.content, Drafts)}


@pytest.fixture
def harness(tiny_folder, monkeypatch):
    monkeypatch.setenv("TOMVIZ_CACHE_GB", "0")
    return Harness(tiny_folder())


def assert_same(replies, expected):
    assert [reply.tokens for reply in replies] == [reply.tokens for reply in expected]
    for reply, own in zip(replies, expected, strict=True):
        np.testing.assert_allclose(reply.surprisals, own.surprisals, atol=1e-4)


def test_live_work_that_arrives_in_a_background_pass_goes_first_and_disturbs_nothing(harness):
    harness.at[2] = [Ask(1, SLIDER, LIVE), Ask(2, GENERATIONS[0], LIVE)]
    replies = harness.serve(Ask(0, SWEEP, BACKGROUND))
    assert list(replies) == [1, 2, 0]
    for number, request in enumerate((SWEEP, SLIDER)):
        expected = harness.alone(request)[0].logprobs
        np.testing.assert_array_equal(replies[number][0].logprobs, expected)
    assert_same(replies[2], harness.alone(GENERATIONS[0]))


def test_peoples_replies_share_passes_and_are_what_each_would_get_alone(harness):
    harness.at[9] = [Ask(number, GENERATIONS[number], LIVE) for number in range(4, 10)]
    replies = harness.serve(*(Ask(number, GENERATIONS[number], LIVE) for number in range(4)))
    assert 8 * 3 in harness.rows
    assert len(harness.rows) < 4 * SAMPLED.max_tokens
    for number, request in enumerate(GENERATIONS):
        assert_same(replies[number], harness.alone(request))


def test_drafts_grow_into_the_reply_and_a_slider_needs_not_wait_for_it(harness):
    harness.at[3] = [Ask(1, SLIDER, LIVE)]
    replies = harness.serve(Ask(0, Generate((Branch(LONG, 0),), SAMPLED), LIVE))
    texts = [told.content.texts[0] for told in harness.told if isinstance(told.content, Drafts)]
    assert list(replies) == [1, 0]
    assert len(texts) == len(replies[0][0].tokens) - 1
    assert all(b.startswith(a) for a, b in itertools.pairwise([*texts, replies[0][0].text]))


@pytest.mark.parametrize("priority", Priority)
@pytest.mark.parametrize("stale", [replace(SWEEP, plain=True), GENERATIONS[1]])
@pytest.mark.parametrize("passes", [1, 3])
def test_a_dropped_request_stops_within_the_pass(harness, priority, stale, passes):
    harness.at[passes] = [Drop(0)]
    assert harness.serve(Ask(0, stale, priority)) == {}
    assert len(harness.rows) == passes
    expected = harness.alone(SLIDER)[0].logprobs
    replies = harness.serve(Ask(1, SLIDER, priority))
    np.testing.assert_array_equal(replies[1][0].logprobs, expected)


def test_a_request_that_is_dropped_as_it_waits_never_runs(harness):
    assert harness.serve(Ask(0, SLIDER, LIVE), Drop(0)) == {}
    assert harness.rows == []


def test_one_persons_bad_request_spoils_nobody_elses_reply(harness):
    bad = Generate((Branch(SHORT, 0, {1: np.ones(5)}),), SAMPLED)
    replies = harness.serve(Ask(0, GENERATIONS[0], LIVE), Ask(1, bad, LIVE))
    assert isinstance(replies[1], RuntimeError)
    assert_same(replies[0], harness.alone(GENERATIONS[0]))


def test_running_out_of_memory_halves_the_batch_and_goes_on(harness):
    others = [Input(tuple(range(n, n + 4))) for n in range(0, 40, 4)]
    sweep, capture = sweep_of(np.arange(12) // 3, others[0].ids), Forward(others, Site(EVERY))
    generation = Generate(tuple(b for request in GENERATIONS for b in request.branches), SAMPLED)
    conversations = Complete(tuple((f"Is it {n}?",) for n in range(9)), 4)
    harness.fits = 6
    replies = harness.serve(
        *(Ask(*a, LIVE) for a in enumerate([sweep, capture, generation, conversations]))
    )
    expected = harness.alone(sweep)[0].logprobs
    np.testing.assert_allclose(replies[0][0].logprobs, expected, atol=1e-4)
    for reading, own in zip(replies[1], harness.alone(capture), strict=True):
        np.testing.assert_allclose(reading.activations, own.activations, atol=1e-3)
    assert_same(replies[2], harness.alone(generation))
    assert replies[3] == harness.alone(conversations)

    harness.fits = 0
    (error,) = harness.serve(Ask(4, sweep, LIVE)).values()
    assert isinstance(error, TomvizError)
    assert "ran out of memory" in str(error)


def test_a_request_that_a_process_died_with_comes_back_in_halves(harness):
    upper = sweep_of([0] * 12)
    harness.serve(Ask(0, upper, LIVE))
    assert harness.rows[-1] == 1 + 12
    harness.serve(Ask(1, upper, LIVE, deaths=1))
    assert harness.rows == [1 + 6] * 2
