import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference import dense_anchored, dense_edit, dense_ridge
from tomviz.belief.study.projection import ALPHAS, HeldOut, fit
from tomviz.belief.study.result import Pairs
from tomviz.belief.survey import assign_folds

DENSE = {"ridge": dense_ridge, "anchored": dense_anchored}
problems = given(
    st.sampled_from(list(ALPHAS)), st.integers(4, 30), st.integers(3, 40), st.integers(0, 99)
)


def sample(n, width, seed):
    """Pairs under a map that isn't symmetric, so that a transposed W would show."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n + 1, width)) + 2
    y = x + x @ rng.normal(size=(width, width)) / width**0.5 + rng.normal(size=x.shape) / 3
    return x[:-1], y[:-1], x[-1], y[-1]


@problems
def test_the_factored_projection_equals_the_dense_formulas(kind, n, width, seed):
    x, y, new, target = sample(n, width, seed)
    projection, (w, b) = fit(kind, x, y), DENSE[kind](x, y)
    np.testing.assert_allclose(projection.predict(new), new @ w + b, atol=1e-5)
    expected = [dense_edit(w, b, new, target, alpha) for alpha in ALPHAS[kind]]
    np.testing.assert_allclose(projection.edits(new, target, ALPHAS[kind]), expected, atol=1e-4)


@problems
def test_a_smaller_alpha_pushes_harder_and_lands_nearer(kind, n, width, seed):
    x, y, new, target = sample(n, width, seed)
    projection = fit(kind, x, y)
    deltas = projection.edits(new, target, ALPHAS[kind])
    assert np.all(np.diff(np.linalg.norm(deltas, axis=1)) < 0)
    assert np.all(
        np.diff(np.linalg.norm(projection.predict(new + deltas) - target, axis=1)) > -1e-9
    )


@pytest.mark.parametrize("kind", ALPHAS)
def test_identical_stories_give_a_finite_projection(kind):
    x = np.ones((5, 8))
    projection = fit(kind, x, 2 * x)
    np.testing.assert_allclose(projection.predict(x[0]), 2, atol=1e-4)
    assert np.isfinite(projection.edits(x[0], 3 * x[0], ALPHAS[kind])).all()


@given(st.integers(1, 200), st.integers(0, 99))
def test_folds_are_even_and_a_limit_moves_no_story(n, seed):
    folds = assign_folds(n, seed)
    assert np.ptp(np.bincount(folds, minlength=5)) <= 1
    assert folds.tolist() == assign_folds(200, seed)[:n].tolist()


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("kind", ALPHAS)
def test_a_held_out_story_has_no_say_in_its_projection(kind, shuffled):
    x, y, new, _ = sample(20, 12, seed=0)
    folds = assign_folds(20, seed=0)
    spoilt = np.where((folds == 3)[:, None], np.nan, 0)
    clean, other = (
        HeldOut({0: Pairs(x + extra, y + extra)}, folds, 3, seed=0).projection(kind, 0, shuffled)
        for extra in (0, spoilt)
    )
    np.testing.assert_array_equal(clean.predict(new), other.predict(new))


def test_shuffling_leaves_no_story_with_its_own_partner():
    identity, folds = np.eye(20), assign_folds(20, seed=0)
    held_out = HeldOut({0: Pairs(identity, identity)}, folds, 0, seed=0)
    partners = held_out.projection("ridge", 0, shuffled=True).predict(identity).argmax(1)
    train = np.flatnonzero(folds != 0)
    assert sorted(partners[train]) == train.tolist()
    assert not np.any(partners[train] == train)
