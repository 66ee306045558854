"""The general request, against a stock model that makes a whole pass for everything."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import tiny
from tests.engine.in_process import InProcess, needs_cuda
from tests.reference import Reference
from tomviz.core.sites import EVERY, Add, Replace, Site
from tomviz.engine.forward import Cache, Forward, Input
from tomviz.engine.huggingface import forward
from tomviz.engine.protocol import Dtype
from tomviz.errors import TomvizError

PROMPT = tuple(range(100, 112))
OPTIONS = ((20, 21, 22), (20, 21, 23, 24), (30,), (20, 21), (40, 41))
OPTION_ROWS = 4  # 20, 21, 23 and 40: an option's final token needs none


def noise(*shape):
    return np.random.default_rng(shape).normal(size=(*shape, 32)).astype(np.float32)


VARIANTS = (
    [Add(Site(2), noise())],
    [Replace(Site(1, 4), noise())],
    [],
    [Add(Site(0, range(4, 8)), noise()), Replace(Site(2, (9, 5)), noise(2))],
    [Add(Site((1, 2), -1), noise(2, 1), onward=True)],
    [Replace(Site(slice(1, 3), slice(None, 3)), noise(2, 3))],
    [Add(Site(0, -2), noise()), Replace(Site(0, -2), noise(1)), Add(Site(0, -2), noise(1, 1))],
    [Replace(Site(-1, (3, -1)), noise(2), onward=True)],
)
REQUEST = Forward([Input(PROMPT, OPTIONS, VARIANTS)], Site((3, 0, 1), (-1, 2, 5)), top_k=3)


def assert_matches(client, reference, request, tolerance=5e-4):
    found = client.forward(request)
    for one, outputs in zip(request.inputs, found, strict=True):
        _, unedited, _ = reference.intervene(one.ids, [], one.continuations, request.read)
        rows = [
            reference.intervene(one.ids, v, one.continuations, request.read) for v in one.variants
        ]
        activations, logprobs, following = map(np.array, zip(*rows, strict=True))
        likeliest = -np.sort(-following)[:, : request.top_k]
        for own, expected in (
            (outputs.activations, activations),
            (outputs.logprobs, logprobs),
            (outputs.unedited, np.broadcast_to(unedited, logprobs.shape)),
            (outputs.top_logprobs, likeliest),
            (np.take_along_axis(following, outputs.top_ids, 1), likeliest),
        ):
            assert own.shape == expected.shape
            np.testing.assert_allclose(own, expected, atol=tolerance, rtol=tolerance)
    return found


@pytest.fixture(scope="module")
def reference(tiny_folder):
    return Reference(tiny_folder())


@pytest.fixture
def client(tiny_folder):
    return InProcess(tiny_folder())


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_family_matches_the_reference(family, tiny_folder):
    client, reference = InProcess(tiny_folder(family)), Reference(tiny_folder(family))
    (outputs,) = assert_matches(client, reference, REQUEST)
    moved = np.abs(outputs.logprobs - outputs.unedited).max(axis=1)
    assert [own > 1e-2 for own in moved] == [bool(edits) for edits in VARIANTS]
    unedited = [
        Input(PROMPT, OPTIONS),
        Input(PROMPT[:7]),
        Input((*PROMPT, 20, 21, 23, 9, 9), OPTIONS),
    ]
    assert_matches(client, reference, replace(REQUEST, inputs=unedited))


@needs_cuda
@pytest.mark.parametrize("cache", [Cache.DISK, Cache.PREFIX])
def test_on_cuda_too(cache, client, reference):
    assert client.ready.device.startswith("cuda")
    assert_matches(client, reference, replace(REQUEST, cache=cache))


def test_the_plain_path_matches_too_with_a_whole_pass_for_each(client, reference):
    rows = client.count_rows()
    assert_matches(client, reference, replace(REQUEST, plain=True))
    assert min(count for _, count in rows) >= len(PROMPT)


def test_small_batches_change_nothing(client, reference, monkeypatch):
    monkeypatch.setattr(forward, "_ROWS", 1)
    assert_matches(client, reference, replace(REQUEST, inputs=[*REQUEST.inputs, Input(PROMPT)]))


@st.composite
def requests(draw):
    """Few distinct tokens, so that prompts and continuations often share their starts."""

    def some(elements, least, most, **options):
        return st.lists(elements, min_size=least, max_size=most, **options).map(tuple)

    def sites(tokens, least):
        places = (some(st.integers(0, n - 1), least, 3, unique=True) for n in (4, tokens))
        return st.builds(Site, *places)

    def edit(kind, site, onward):
        return kind(site, noise(len(site.layers), len(site.tokens)), onward)

    inputs, token = [], st.integers(5, 7)
    for ids in draw(some(some(token, 1, 8), 1, 3)):
        edits = st.builds(edit, st.sampled_from([Add, Replace]), sites(len(ids), 1), st.booleans())
        options, variants = some(some(token, 1, 3), 0, 3), some(some(edits, 0, 2), 1, 3)
        inputs.append(Input(ids, draw(options), draw(variants), draw(st.booleans())))
    read = draw(sites(min(len(one.ids) for one in inputs), 0))
    cache = draw(st.sampled_from([Cache.DISK, Cache.PREFIX]))
    return Forward(inputs, read, draw(st.integers(0, 2)), cache, draw(st.booleans()))


def test_any_request_matches_the_reference_whatever_the_caches_hold(tiny_folder, reference):
    client = InProcess(tiny_folder(), prefix_bytes=2**20)
    given(requests())(lambda request: assert_matches(client, reference, request) and None)()


def test_patching_every_token_of_a_layer_gives_the_other_prompts_answers(client):
    other = (*PROMPT[:4], 7, 8, *PROMPT[6:])
    (source,) = client.forward(Forward([Input(other, [(20,), (30,)])], Site(EVERY, EVERY)))
    patches = [[Replace(Site(at, EVERY), source.activations[0, at])] for at in range(4)]
    (patched,) = client.forward(Forward([Input(PROMPT, [(20,), (30,)], patches)]))
    np.testing.assert_allclose(patched.logprobs, source.logprobs.repeat(4, axis=0), atol=1e-4)
    assert np.abs(patched.logprobs - patched.unedited).min() > 1e-2


def test_options_follow_one_copy_of_the_prompt_and_an_edit_runs_only_what_it_changes(client):
    rows = client.count_rows()
    client.forward(Forward([Input(PROMPT, OPTIONS, keep_context=True)], Site(EVERY, EVERY)))
    assert rows == [(layer, len(PROMPT) + OPTION_ROWS) for layer in range(4)]

    rows.clear()
    variants = [[Replace(Site(layer, token), noise())] for layer in (2, 1) for token in (11, 8)]
    client.forward(Forward([Input(PROMPT, OPTIONS, variants)]))
    from_8, from_11 = 4 + OPTION_ROWS, 1 + OPTION_ROWS
    assert rows == [(2, 2 * from_8), (3, 3 * from_8), (2, 2 * from_11), (3, 3 * from_11)]


def test_the_prefix_cache_pays_for_new_tokens_alone_and_writes_nothing(client, reference, tmp_path):
    request = Forward([Input(PROMPT, OPTIONS[2:3])], cache=Cache.PREFIX)
    client.forward(request)
    rows, longer = client.count_rows(), Input((*PROMPT, 7, 8), OPTIONS)
    assert_matches(client, reference, replace(request, inputs=[longer]))
    assert rows == [(layer, 2 + OPTION_ROWS) for layer in range(4)]
    assert not (tmp_path / "cache").exists()


def test_scores_from_the_prefix_cache_are_computed_once_for_each_edit(client, reference):
    def patching(vector):
        return Forward(
            [Input(PROMPT, OPTIONS, [[Replace(Site(1, 8), vector)]])], cache=Cache.PREFIX
        )

    client.forward(patching(np.ones(32)))
    rows = client.count_rows()
    assert_matches(client, reference, patching(np.ones(32)))
    assert not rows
    assert_matches(client, reference, patching(-np.ones(32)))
    assert rows


@pytest.mark.parametrize("cache", [Cache.HALF, Cache.PREFIX])
def test_a_request_that_only_reads_stops_at_its_highest_layer(cache, client, reference):
    rows, inputs = client.count_rows(), [Input(PROMPT), Input(PROMPT[:6]), Input((9, *PROMPT))]
    assert_matches(client, reference, Forward(inputs, Site((1, 0), (0, -1)), cache=cache), 2e-3)
    assert {layer for layer, _ in rows} == {0, 1}


@pytest.mark.parametrize("dtype", Dtype)
def test_an_edit_of_zero_is_the_unedited_row_of_its_pass(dtype, tiny_folder):
    client = InProcess(tiny_folder(), dtype)
    assert client.ready.packed_tokens > 1000
    # Rounding a product's input to 8 bits can turn a sum's last bit into a whole step.
    tolerance = 0.05 if dtype.bits else 1e-5
    variants = [[Add(Site(layer, at), np.zeros(32))] for layer in range(4) for at in (3, -1)]
    for options in (OPTIONS, [(20,), (30,)]):
        (outputs,) = client.forward(Forward([Input(PROMPT, options, variants)]))
        np.testing.assert_allclose(outputs.logprobs, outputs.unedited, atol=tolerance)


def test_a_tiny_edit_has_a_tiny_effect_in_proportion(client):
    variants = [[Add(Site(1, 5), size * noise())] for size in (0.01, 0.02)]
    (outputs,) = client.forward(Forward([Input(PROMPT, OPTIONS, variants)]))
    once, twice = outputs.logprobs - outputs.unedited
    assert 1e-4 < np.abs(once).max() < 0.1
    np.testing.assert_allclose(twice, 2 * once, rtol=0.05, atol=2e-5)


def edited(site, vectors):
    return Forward([Input(PROMPT, variants=[[Add(site, vectors)]])])


def test_a_request_that_makes_no_sense_says_why(client):
    for request, message in (
        (edited(Site(4), noise()), "has layers 0 to 3, so 4"),
        (edited(Site(0, (2, 12)), noise()), "has tokens 0 to 11"),
        (edited(Site(0, slice(12, None)), noise()), "needs a layer and a token"),
        (edited(Site(0, (1, 2)), noise(3)), r"\(3, 32\), don't fit .* \(1, 2, 32\)"),
        (Forward([Input(PROMPT)], Site(0, -13)), "has tokens 0 to 11"),
        (Forward([Input(())]), "one or more token ids"),
        (Forward([Input(PROMPT, [(5,), ()])]), "one or more token ids"),
        (Forward([Input(PROMPT, [(tiny.VOCABULARY,)])]), "ids from 0 to 1499"),
        (Forward([Input(PROMPT, variants=[])]), "needs a variant"),
        (Forward([Input(PROMPT)], top_k=-1), "top_k must be"),
        (Forward([Input(PROMPT, [(5,) * 502])]), "takes 513 tokens"),
        (replace(REQUEST, cache=Cache.HALF), "only requests that just read"),
    ):
        with pytest.raises(TomvizError, match=message):
            client.forward(request)
