"""The Python API, and the examples in its manual."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from tests.conftest import install, real_model
from tomviz import api
from tomviz.artifacts.catalogue import find_study
from tomviz.backends.protocol import DEFAULT_MODEL
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.projection import RIDGE_PENALTY
from tomviz.storage import APP_ROOT


def test_the_manuals_examples_run_on_the_real_models(tmp_path, monkeypatch):
    real_model(DEFAULT_MODEL)
    real_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    monkeypatch.chdir(tmp_path)
    manual, made = (APP_ROOT / "docs" / "python.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, made)
    assert (
        made["study"].flips().loc["net", "value"]
        == headline(find_study(made["study"].id)).net_flip.value
    )
    assert {view.shape for view in made["views"].values()} == {(32, 960)}
    assert set(made["flips"]["edit"]) == {"true_belief", "false_belief"}
    assert "water" in made["replies"]["steered"].lower()
    assert made["readings"]["said"].iloc[-1] == made["replies"]["steered"]
    assert (tmp_path / "report.html").exists()


def test_the_ridge_projection_is_scikit_learns(tiny_study):
    install(tiny_study)
    study = api.open_study(tiny_study.id)
    (x, y), (weights, bias) = study.activations(2), study.projection(2, kind="Ridge")
    expected = Ridge(RIDGE_PENALTY, fit_intercept=False).fit(x.astype(float), y)
    np.testing.assert_allclose(weights, expected.coef_.T, atol=1e-4)
    assert not bias.any()


def test_a_saved_study_opens_again_and_its_tables_are_copies(tiny_study, tmp_path):
    api.Study(tiny_study).save(tmp_path / "mine.ZIP")
    study = api.open_study(tmp_path / "mine.ZIP")
    study.stories.pop("fold")
    pd.testing.assert_frame_equal(study.stories, tiny_study.stories)


MISTAKES = {
    "no activations at layer 1. It has: 0, 4": lambda study: study.activations(1),
    "isn't one of anchored, ridge": lambda study: study.flips(kind="lasso"),
    "ends in one of .html": lambda study: study.save("study.pdf"),
    "setup is empty": lambda _: api.rewrite(api.Story("mine", "Al", *[""] * 7)),
    "isn't one of float32": lambda _: api.Model(dtype="half"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(api.TomvizError, match=message):
        MISTAKES[message](api.open_study("builtin-smollm2-360m"))
