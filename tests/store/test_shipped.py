"""What ships with the product, and what the docs say of it."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.shipped_tables import (
    shipped,
)
from tomviz.belief.study.estimates import (
    cell_stories,
    headline,
    layers_beating_mean_shift,
    opening_story,
)
from tomviz.belief.study.material import rewrites_of
from tomviz.belief.study.projection import ALPHAS
from tomviz.belief.study.result import Study
from tomviz.belief.survey import suitable_readout
from tomviz.data.downloads import is_sample
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import JudgeRequest, find_comparison
from tomviz.evaluation.marks import figures_of, marked
from tomviz.evaluation.methods.dials import asked_for, steering_figures
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.result import BenchmarkRun
from tomviz.evaluation.task import TASKS, checksum
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import Trainable, dialogues_for
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.steering import DEFAULT_STRENGTH
from tomviz.storage import SHIPPED, digest
from tomviz.store import migrations
from tomviz.store.catalogue import all_results, find
from tomviz.store.result import Result
from tomviz.ui import library

ANCHORED = "anchored"
LAYERS = {
    "builtin-smollm2-360m": range(32),
    "bigtom-smollm2-135m": range(30),
    "bigtom-smollm2-360m": range(32),
    "bigtom-smollm2-1.7b": range(2, 24, 3),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_shipped_study_is_whole_and_uses_the_readout_that_suits_its_model(name):
    study = find(Study, name=name)
    assert study.manifest.layers == tuple(LAYERS[name])
    assert len(study.stories) == (200 if "bigtom" in name else 128)
    edits = 2 * 7 + 6 if "360m" in name else 2 * 9 + 4  # the other models' lack a control
    assert len(study.edits) == len(study.kept) * len(LAYERS[name]) * 2 * edits
    assert study.manifest.readout == suitable_readout(study.manifest.letter_bias, ModelSpec(), [])


@pytest.mark.parametrize("name", LAYERS)
def test_a_shipped_study_was_made_from_todays_stories_and_rules(name, request):
    if "bigtom" in name:
        request.getfixturevalue("real_datasets")
    study = find(Study, name=name)
    assert list(rewrites_of(study)) == study.stories["story"].tolist()


@pytest.mark.parametrize("name", ["builtin-smollm2-360m", "bigtom-smollm2-360m"])
def test_on_the_default_model_tune_opens_on_a_flip_with_nothing_to_capture(name):
    study = find(Study, name=name)
    assert layers_beating_mean_shift(study, ANCHORED) == list(range(32))
    for kind in ALPHAS:
        head = headline(study, kind)
        assert study.pairs(head.layer).x.shape == (len(study.kept), 960)
        cell = cell_stories(study, kind, head.layer, head.alpha).set_index("story")
        assert cell.loc[opening_story(study, kind), "net_flip"]


def test_the_shipped_parts_learned_from_todays_training_data_and_have_every_score(real_datasets):
    results = all_results()
    for part in (
        find_trained(kind, DEFAULT_MODEL, results) for kind in (Probes, PriceProbes, Agent)
    ):
        limit = None if isinstance(part, Probes) else len(part.manifest.trained_on)
        dialogues = dialogues_for(Trainable(part.kind), limit)
        assert part.manifest.checksum == digest([dialogue.checksum for dialogue in dialogues])
    cards = library.scorecards(DEFAULT_MODEL)
    assert set(cards) == set(TASKS) - {"fantom"}
    assert cards["steering"].manifest.strength == DEFAULT_STRENGTH


def test_the_shipped_steering_figures_follow_from_its_replies_and_todays_judge():
    card = library.scorecards(DEFAULT_MODEL)["steering"]
    desires = card.replies[card.replies["dial"].str.startswith("desire")]
    assert desires["hit"].equals(
        desires["text"].map(lambda t: f"desire:{asked_for(t)}") == desires["dial"]
    )
    np.testing.assert_allclose(steering_figures(card.replies)["value"], card.figures["value"])


def test_every_shipped_answer_opens_and_gives_its_figures_under_todays_scorers(real_datasets):
    runs = [a for a in shipped(BenchmarkRun) if a.manifest.task != "fantom" or is_sample()]
    words = {a.manifest.task: a for a in runs if a.manifest.method == "words"}
    for one in runs:
        task = TASKS[one.manifest.task]
        cases = task.sample(one.manifest.limit)
        assert (one.manifest.checksum, one.manifest.learned_from_fantom) == (
            checksum(cases),
            False,
        )
        plain = None if one is words[task.name] else marked(task, cases, words[task.name].responses)
        pd.testing.assert_frame_equal(
            figures_of(task, marked(task, cases, one.responses), plain), one.figures
        )
    answered = {a.manifest.method for a in runs if a.manifest.task == "negotiationtom"}
    assert answered == set(EvalRequest("negotiationtom").fitting_methods)


def test_the_shipped_comparison_is_of_the_shipped_agent_and_the_adapters_that_would_be_trained():
    (comparison,), artifacts = shipped(Comparison), all_results()
    request = JudgeRequest(ModelSpec.of(comparison.manifest.model))
    assert find_comparison(request, artifacts).folder == comparison.folder
    assert {artifact.id for artifact in artifacts}.isdisjoint(comparison.manifest.parts[1:])
    assert len(comparison.replies.drop_duplicates(["dialogue", "turn"])) >= 300


def test_shipped_results_stay_under_90_mb():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*/*")) < 90e6


@pytest.mark.parametrize(("was", "now"), migrations.RERUN.items())
def test_a_link_to_a_result_that_once_shipped_opens_its_rerun(was, now):
    opened = migrations.link({"studies": f"{was},other", "step": "9"}, ())
    assert opened == {"studies": f"{find(Result, name=now).id},other", "stop": "switch"}
    assert migrations.link({"study": was}, [was]) == {"study": was}  # the user has their own
    assert not (SHIPPED / was).exists()
