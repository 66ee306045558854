import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from scipy.stats import binomtest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tomviz.core.probe import RULES, Probe, accuracies
from tomviz.errors import TomvizError


def examples(classes=2, rows=90, seed=0):
    draws = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    x = draws.normal(size=(rows, 12)) + draws.normal(size=(classes, 12))[y] / 2
    return 3 + x * draws.uniform(0.5, 4, 12), y


X, Y = examples()


def stock_ridge():
    return make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 5, 6), alpha_per_target=True))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("components", [None, 5])
def test_ridge_and_logistic_scores_are_scikit_learns(classes, components):
    (x, y), (new, _) = examples(classes), examples(classes, seed=1)
    reduce = [PCA(components, whiten=True)] if components else []
    logistic = make_pipeline(*reduce, StandardScaler(), LogisticRegression(C=0.1)).fit(x, y)
    probe = Probe.fit(x, y, "logistic", components)
    np.testing.assert_allclose(probe(new), logistic.decision_function(new), atol=1e-6)
    assert (probe.predict(new) == logistic.predict(new)).all()

    targets = (y if classes == 2 else np.eye(classes)[y]) - 0.5
    expected = make_pipeline(*reduce, stock_ridge()).fit(x, targets).predict(new)
    np.testing.assert_allclose(Probe.fit(x, y, "ridge", components)(new), expected, atol=1e-6)


def test_a_mass_mean_probe_picks_the_nearer_mean_and_points_from_one_to_the_other():
    labels, (new, _) = np.array(["no", "yes"])[Y], examples(seed=1)
    probe = Probe.fit(X, labels, "mass-mean")
    assert (probe.predict(new) == NearestCentroid().fit(X, labels).predict(new)).all()
    gap = X[Y == 1].mean(0) - X[Y == 0].mean(0)
    np.testing.assert_allclose(probe.direction(7)[7], gap / np.linalg.norm(gap), atol=1e-6)
    assert probe.predict(X[Y == 1].mean(0)) == "yes"


def test_held_out_accuracy_and_its_interval_are_scikit_learns_and_scipys():
    folds = np.random.default_rng(0).integers(5, size=len(Y))
    right = (cross_val_predict(stock_ridge(), X, Y - 0.5, cv=PredefinedSplit(folds)) > 0) == Y
    found = accuracies(RULES["ridge"], X[:, None], Y, folds).iloc[0]
    interval = binomtest(right.sum(), len(right)).proportion_ci(method="wilson")
    assert (found.value, found.low, found.high) == pytest.approx((right.mean(), *interval))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("classes", [2, 3])
def test_cross_validation_finds_the_planted_layer_and_not_its_controls(rule, classes):
    labels = np.arange(120) % classes
    x = np.random.default_rng(0).normal(size=(120, 2, 20))
    x[np.arange(120), 1, labels] += 8
    texts = [f"word{n % 7} again" for n in range(120)]
    table = Probe.cross_validate(x, labels, rule, texts=texts, layers=[4, 9])
    found = table.set_index(["layer", "method"])["value"]
    assert (len(found), found.pop((9, "probe"))) == (6, 1)
    assert found.max() < 1 / classes + 0.15


def test_the_words_alone_show_when_they_give_the_label_away():
    texts = pd.Series([f"{'yes' if label else 'no'} {n}" for n, label in enumerate(Y)])
    table = Probe.cross_validate(X, Y, "mass-mean", texts=texts)
    assert table.set_index("method").loc["words", "value"] == 1


def test_groups_keep_a_probe_from_remembering_a_text_and_count_once():
    draws = np.random.default_rng(0)
    x, labels = draws.normal(size=(60, 200)).repeat(4, 0), np.arange(60).repeat(4) % 2
    groups = pd.Series([f"story {n // 4}" for n in range(240)], index=draws.permutation(240))
    leaky, grouped = (Probe.cross_validate(x, labels, groups=own).iloc[0] for own in (None, groups))
    assert (leaky.value, leaky.n, grouped.n) == (1, 240, 60)
    assert grouped.low < 0.5 < grouped.high


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("components", [None, 50])
def test_the_smallest_set_and_a_constant_layer_are_scored(rule, components):
    x = np.stack([np.ones((4, 3)), np.eye(3)[[0, 0, 1, 1]]], axis=1)
    table = Probe.cross_validate(x, ["a", "a", "b", "b"], rule, components)
    assert table["value"].between(0, 1).all()
    assert table.query("method == 'probe' and layer == 0")["value"].item() <= 0.5


@pytest.mark.parametrize("names", [[False, True], [3, 5], ["é", "b", "c"]])
def test_a_saved_probe_reads_the_same(tmp_path, names):
    x, y = examples(len(names))
    probe = Probe.fit(x, [names[at] for at in y], "logistic")
    probe.save(tmp_path / "probe.safetensors")
    loaded = Probe.load(str(tmp_path / "probe.safetensors"))
    np.testing.assert_allclose(loaded(x), probe(x))
    assert (loaded.classes, loaded(x).shape) == (tuple(sorted(names)), probe(x).shape)


def test_a_file_that_is_no_probe_is_refused(tmp_path):
    path, tensors = tmp_path / "other", {"weights": np.ones(2), "bias": np.ones(1)}
    with pytest.raises(TomvizError, match="Can't read"):
        Probe.load(path)
    for about, cause in [({}, "as a saved probe"), ({"tomviz_format": "2"}, "newer tomviz")]:
        safetensors.numpy.save_file(tensors, path, about or None)
        with pytest.raises(TomvizError, match=cause):
            Probe.load(path)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Probe.fit(X, Y[1:]), "need 90 labels, and there are 89"),
        (lambda: Probe.fit(X, "ab" * 45), "need 90 labels"),
        (lambda: Probe.fit(X, [None, *Y[1:]]), "missing"),
        (lambda: Probe.fit(X, np.c_[Y, Y]), "single value"),
        (lambda: Probe.fit(X, X[:, 0]), "Labels name classes"),
        (lambda: Probe.fit(X, ["a"] * 90), "Every label is 'a'"),
        (lambda: Probe.fit(X[:, 0], Y), r"\[rows, width\]"),
        (lambda: Probe.fit([["a"]], Y), "array of numbers"),
        (lambda: Probe.fit(X * np.nan, Y), "NaN"),
        (lambda: Probe.fit(X.reshape(90, 3, 4), Y), "one layer, and these are 3"),
        (lambda: Probe.fit(X, Y, "forest"), "ridge, logistic, mass-mean"),
        (lambda: Probe.fit(X, Y, components=0), "above 0"),
        (lambda: Probe.fit(X, Y)(X[:, :5]), "width 12"),
        (lambda: Probe.fit(*examples(3)).direction(0), "two labels"),
        (lambda: Probe.cross_validate(X, Y, groups=Y), "Only one row or group"),
        (lambda: Probe.cross_validate(X, Y, groups=[1, 2]), "need 90 groups"),
        (lambda: Probe.cross_validate(X, Y, texts=Y), "must be a string"),
        (lambda: Probe.cross_validate(X, Y, layers=[1, 2]), "need 1 layers"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(TomvizError, match=cause):
        call()


def test_importing_it_leaves_scikit_learn_unloaded():
    code = "import sys, tomviz.core.probe; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
