"""Batched, cached, steered generation gives what a stock model gives with no cache at all."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
from scipy.stats import chisquare

from tests import tiny
from tests.engine.in_process import InProcess
from tests.reference import Reference, gate_lora, with_lora
from tomviz.core.direction import Direction
from tomviz.engine.huggingface import prefill
from tomviz.engine.huggingface.loader import Loaded, load
from tomviz.engine.huggingface.lora import scrambled
from tomviz.engine.huggingface.prefix_cache import Prefix, PrefixCache
from tomviz.engine.huggingface.sampler import Sampler
from tomviz.engine.protocol import Branch, Dtype, Generate, Lora, ModelSpec, Sampling
from tomviz.errors import TomvizError

GREEDY = Sampling(temperature=1, min_p=1, max_tokens=8, longest_repeat=99)
SAMPLED = replace(GREEDY, min_p=0.01)
SHORT = ("Two people talk.\n", "A: Hello\n", "B:")
LONG = ("Two people talk.\n", "A: The water is in the blue jug by the door.\n", "B:")
LISTED = ("Two people talk.\n", "A: Hello\n", " water\n", " blue jug\n", " door\n", "Agent:")


def steering(seed):
    draws = np.random.default_rng(seed)
    return {layer: draws.normal(size=32).astype(np.float32) for layer in (1, 2)}


def marks(*lines):
    return {line: Direction(steering(-line)) * 3 for line in lines}


def pushes_in(client, branch, length):
    """For each layer, what the branch adds at each of that many tokens."""
    ends = [len(client.tokenise(branch.lines[:n]).ids) for n in range(1, len(branch.lines) + 1)]
    spans = [(slice(ends[at - 1], ends[at]), mark) for at, mark in branch.marks.items()]
    pushes = {layer: np.zeros((length, 32), np.float32) for layer in range(4)}
    for tokens, direction in (*spans, (slice(ends[-1] - 1, None), branch.steering)):
        for layer, vector in direction.items():
            pushes[layer][tokens] += vector
    return pushes


def assert_matches(client, reference, branches, adapter=None):
    replies = client.generate(Generate(tuple(branches), GREEDY, adapter))
    for branch, reply in zip(branches, replies, strict=True):
        prompt = client.tokenise(branch.lines).ids
        ids = [*prompt, *reply.tokens]
        logprobs = reference.steered(ids, pushes_in(client, branch, len(ids)), 0)
        logprobs = logprobs[len(prompt) - 1 : -1]
        logprobs[:, :3] = -torch.inf  # the special tokens are never drawn
        assert reply.tokens == tuple(logprobs.argmax(-1).tolist())
        assert len(reply.tokens) > 1
        plain = client.tokenise(branch.rated_after).ids
        rated = reference.steered([*plain, *reply.tokens], {}, 0)[len(plain) - 1 : -1]
        expected = [-row[token] for row, token in zip(rated, reply.tokens, strict=True)]
        np.testing.assert_allclose(reply.surprisals, expected, atol=2e-3)
    return replies


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_branches_of_any_length_and_steering_match_the_reference(family, tiny_folder):
    client, reference = InProcess(tiny_folder(family)), Reference(tiny_folder(family))
    branches = [
        Branch(SHORT, 0, {}, SHORT),
        Branch(SHORT, 0, steering(1), SHORT),
        Branch(LONG, 0, steering(2), LONG),
        Branch(LONG, 0, {}, SHORT),
    ]
    plain, steered, *_ = assert_matches(client, reference, branches)
    assert plain.tokens != steered.tokens


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_marks_act_on_their_own_lines_alone_as_plain_hooks_do(family, tiny_folder):
    client, reference = InProcess(tiny_folder(family)), Reference(tiny_folder(family))
    plain, logits = Branch(LISTED, 0), []
    branches = (
        replace(plain, marks={-3: marks(-3)[-3] * 0}),
        plain,
        replace(plain, marks=marks(-3)),
        replace(plain, marks=marks(-2)),
        replace(plain, steering=steering(1), marks=marks(-4, -2)),
        Branch(LONG, 0, marks=marks(-2)),
    )
    client.loaded.model.register_forward_hook(lambda _m, _i, out: logits.extend(out.logits[0]))
    replies = client.generate(Generate(branches, replace(GREEDY, max_tokens=3)))
    found = torch.stack(logits[-len(branches) :]).log_softmax(-1)
    for branch, reply, last in zip(branches, replies, found, strict=True):
        ids = [*client.tokenise(branch.lines).ids, *reply.tokens[:-1]]
        expected = reference.steered(ids, pushes_in(client, branch, len(ids)), 0)[-1]
        torch.testing.assert_close(last, expected, atol=2e-3, rtol=0)
    changes = (found - found[1]).abs().amax(1)
    assert changes[0] < 1e-3 and changes[2:].min() > 0.02


@pytest.fixture(scope="module")
def client(tiny_folder):
    return InProcess(tiny_folder())


@pytest.fixture
def adapter(tiny_folder, tmp_path):
    weights = tiny.lora(Reference(tiny_folder()).blocks, (2, 3))
    safetensors.torch.save_file(weights, tmp_path / "adapter.safetensors")
    return tmp_path / "adapter.safetensors"


def test_an_adapter_acts_as_pefts_does_and_only_in_its_own_request(client, tiny_folder, adapter):
    bare, adapted = Reference(tiny_folder()), Reference(tiny_folder())
    with_lora(adapted, safetensors.torch.load_file(adapter))
    branches = [Branch(LONG, 0, steering(1), LONG)]
    with_it = assert_matches(client, adapted, branches, adapter)
    assert assert_matches(client, bare, branches) != with_it


def test_marks_hold_under_an_adapter_and_over_several_passes_and_are_never_kept(
    tiny_folder, adapter, monkeypatch
):
    monkeypatch.setattr(prefill, "ROWS_A_PASS", 3)
    client, reference = InProcess(tiny_folder(), prefix_bytes=2**20), Reference(tiny_folder())
    with_lora(reference, safetensors.torch.load_file(adapter))
    plain = Branch(LISTED, 0, {}, LISTED)
    marked = [replace(plain, marks=marks(line)) for line in (-4, -3)]
    for branches in (marked, [plain], marked):
        assert_matches(client, reference, branches, adapter)


def test_a_branchs_own_adapter_acts_at_its_strength_on_the_reply_alone(
    client, tiny_folder, adapter
):
    strengths, start = (0.0, 0.5, 2.0), len(client.tokenise(LONG).ids) - 1
    branches = tuple(Branch(LONG, 0, loras={Lora(adapter): s}) for s in strengths)
    replies, reference = client.generate(Generate(branches, GREEDY)), Reference(tiny_folder())
    layers = with_lora(reference, safetensors.torch.load_file(adapter))
    for strength, reply in zip(strengths, replies, strict=True):
        hooks = gate_lora(layers, start, strength)
        ids = [*client.tokenise(LONG).ids, *reply.tokens]
        expected = reference.steered(ids, {}, 0)[start:-1, 3:].argmax(-1) + 3
        assert reply.tokens == tuple(expected.tolist())
        for hook in hooks:
            hook.remove()
    assert len({reply.tokens for reply in replies}) == 3


@pytest.mark.parametrize("strength", [0, 1e-6])
def test_steering_of_no_strength_runs_its_hooks_and_changes_nothing(strength, tiny_folder, adapter):
    client, hooks = InProcess(tiny_folder()), set()
    vectors = {layer: strength * vector for layer, vector in steering(1).items()}
    block = client.loaded.model.model.layers[2]
    modules = block, block.mlp.up_proj
    block.register_forward_pre_hook(lambda *_: hooks.update(m for m in modules if m._forward_hooks))

    def reply(*settings, **named):
        return client.generate(Generate((Branch(LONG, 0, *settings, **named),), SAMPLED))[0].tokens

    plain = reply()
    assert not hooks
    assert reply(vectors) == reply(loras={Lora(adapter): strength}) == plain
    assert hooks == set(modules)
    assert reply(steering(1)) != plain != reply(loras={Lora(adapter): 1})


def test_a_scrambled_adapter_is_as_large_and_points_elsewhere(adapter):
    weights = safetensors.torch.load_file(adapter)
    own, other = weights["2.mlp.down_proj.up"], scrambled(weights, 1)["2.mlp.down_proj.up"]
    torch.testing.assert_close(other.T @ other, own.T @ own)
    assert abs(torch.cosine_similarity(own.flatten(), other.flatten(), 0)) < 0.3


def test_a_next_turn_goes_on_from_the_kept_prefix_without_the_last_turns_steering(
    client, tiny_folder
):
    client.generate(Generate((Branch(SHORT, 0, steering(1)),), GREEDY))
    later = (*SHORT[:-1], "B: Hello\n", "A: Is it far?\n", "B:")
    assert_matches(client, Reference(tiny_folder()), [Branch(later, 0, {}, later)])


def test_a_seed_gives_the_same_reply_whatever_shares_the_batch(client):
    own = Branch(SHORT, 5)
    alone = client.generate(Generate((own,), SAMPLED))[0]
    among = client.generate(
        Generate((Branch(LONG, 1, steering(1)), own, Branch(SHORT, 6)), SAMPLED)
    )
    assert among[1].tokens == alone.tokens != among[2].tokens


def test_later_turns_pay_for_their_own_tokens_alone_while_others_chat(tiny_folder):
    loaded, rows = load(ModelSpec(tiny_folder())), []
    client = InProcess(loaded, prefix_bytes=2**20)
    loaded.model.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].numel()))
    costs, lines = [], LONG[:1]
    for turn in range(10):
        lines += ("A: Is the water in the jug?\n", "B: It is.\n")
        client.generate(Generate((Branch((f"{turn} others talk.\n", "A:"), 0),), GREEDY))
        rows.clear()
        traced = client.trace(lines, (1, 2), growing=True)
        client.engine.begin(Generate((Branch((*lines, "A:"), 0),), GREEDY))
        costs.append(sum(rows))
    assert costs[1:] == [costs[1]] * 9
    whole = client.trace(lines, (1, 2)).residuals
    assert np.abs(traced.residuals - whole).max() < 1e-3 * np.abs(whole).max()


def test_kept_prefixes_stay_within_their_bytes():
    prefixes = PrefixCache(max_bytes=3 * 160)
    for first in range(5):
        prefixes.keep(None, Prefix((first, 9), {0: torch.zeros(2, 1, 4, 5)}).cut(2))
    assert [len(prefixes.start_of(None, (n, 9, 9)).ids) for n in range(5)] == [0, 0, 2, 2, 2]
    assert prefixes.start_of("an adapter", (4, 9)).ids == ()


def test_a_text_past_the_models_context_is_refused(client):
    with pytest.raises(TomvizError, match="reads at most 512"):
        client.generate(Generate((Branch(("x y z " * 400, "B:"), 0),), GREEDY))


def test_a_trace_has_every_tokens_block_output_cached_or_not(tiny_folder):
    client, reference = InProcess(tiny_folder()), Reference(tiny_folder())
    traced = client.trace(LONG, (1, 3))
    for i, layer in enumerate((1, 3)):
        for end in (1, 5, len(traced.tokens.ids)):
            expected, _ = reference.run(traced.tokens.ids[:end], layer)
            error = np.abs(traced.residuals[i, end - 1] - expected).max()
            assert error < 1e-3 * np.abs(expected).max()
    np.testing.assert_array_equal(client.trace(LONG, (3,)).residuals[0], traced.residuals[1])


def test_lines_get_one_bos_and_a_typed_control_token_stays_text(client):
    ids = client.tokenise(("Hi\n", "A: </s><turn><s>\n")).ids
    assert [token for token in ids if token < 3] == [ids[0]] == [0]


def test_half_precision_generates_under_steering_and_an_adapter(tiny_folder, adapter):
    client = InProcess(tiny_folder(), Dtype.BFLOAT16)
    assert client.ready.device.startswith("cuda") == torch.cuda.is_available()
    branches = (
        Branch(SHORT, 0, {}, SHORT),
        Branch(LONG, 0, steering(1), LONG, {Lora(adapter, 1): 1.0}),
    )
    for reply in client.generate(Generate(branches, SAMPLED, adapter)):
        assert reply.tokens
        assert np.isfinite(reply.surprisals).all()


def drawn(sampling, favourites, context=(), seed=0, steps=1):
    """What a Sampler draws from logits that prefer `favourites`, in that order."""
    tokenizer = tiny.tokenizer()
    logits = torch.full((tiny.VOCABULARY - 8,), -30.0)
    logits[tokenizer.convert_tokens_to_ids(favourites)] = -torch.arange(len(favourites)) / 2
    loaded = Loaded(SimpleNamespace(generation_config=None), tokenizer, None)
    line = Sampler(loaded, sampling, seed, tokenizer.convert_tokens_to_ids(list(context)))
    while not line.is_done and len(line.tokens) < steps:
        line.extend(logits)
    return line


def test_draws_follow_the_tempered_probabilities_above_min_p():
    sampling = replace(GREEDY, temperature=0.7, min_p=0.3)
    texts = [drawn(sampling, list("abcd"), seed=seed).text for seed in range(600)]
    expected = np.exp(-np.arange(3) / 2 / 0.7)
    counts = [texts.count(letter) for letter in "abc"]
    assert sum(counts) == 600
    assert chisquare(counts, 600 * expected / expected.sum()).pvalue > 0.01


def test_a_line_avoids_what_is_forbidden_repeated_empty_or_special():
    assert re.fullmatch(
        "(2x)+", drawn(replace(GREEDY, forbidden=r"\d\d"), ["2", "x"], steps=6).text
    )
    assert drawn(replace(GREEDY, longest_repeat=2), ["c", "d"], context="abcab").text == "d"
    assert drawn(GREEDY, ["Ċ", "a"], context="aĊb", steps=5).text == "aa"
    line = drawn(GREEDY, ["</s>", "Ċ", "a"], steps=5)  # Ċ is the newline
    assert (line.text, line.ended) == ("a", True)


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Yes. It is in the jar. Look there.", "Yes. It is in the jar."),
        ("You could ask Dr. Bo for 2. Go ask! He is in.", "You could ask Dr. Bo for 2. Go ask!"),
    ],
)
def test_once_a_reply_is_long_enough_it_breaks_off_at_the_end_of_a_sentence(said, kept):
    tokenizer, sampling = tiny.tokenizer(), replace(GREEDY, max_tokens=99, enough_tokens=6)
    line = Sampler(
        Loaded(SimpleNamespace(generation_config=None), tokenizer, None), sampling, 0, []
    )
    tokens = iter(tokenizer.encode(said, add_special_tokens=False))
    while not line.is_done:
        line.extend(torch.arange(tiny.VOCABULARY - 8).eq(next(tokens)).float())
    assert (line.text, line.ended) == (kept, False)


@pytest.mark.parametrize(("token", "gap"), [("a", ""), ("Ġa", " ")])
def test_a_reply_tells_whether_it_goes_on_with_its_prompts_last_word(token, gap):
    reply = drawn(GREEDY, [token], context="b").reply
    assert (reply.gap, reply.text) == (gap, "a")
