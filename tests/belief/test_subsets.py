"""Narrowing a study, and what a stored study says of the controls that it lacks."""

import random
from dataclasses import astuple, replace

import numpy as np
import pytest

from tomviz.belief.study import comparison, findings
from tomviz.belief.study.estimates import errors, headline, held_out_flips
from tomviz.belief.study.result import NET, OTHER_STORY, PROJECTION_FREE, RANDOM, SHUFFLED, among
from tomviz.core.intervals import Estimate
from tomviz.errors import TomvizError
from tomviz.store.html import as_html


def with_only(study, interventions):
    return replace(study, manifest=replace(study.manifest, interventions=interventions))


@pytest.mark.parametrize("kind", ["anchored", "ridge"])
def test_every_figure_of_a_subset_counts_the_same_stories_and_has_an_interval(tiny_study, kind):
    draws, kept = random.Random(0), tiny_study.kept["story"].tolist()
    for size in (2, 3, 5, len(kept) - 1):
        subset = among(tiny_study, draws.sample(kept, size))
        for layer in (None, draws.choice(tiny_study.manifest.layers)):
            head = headline(subset, kind, layer)
            estimates = [*head.flips.values(), *head.advantages.values(), head.off_choice]
            assert {own.n for own in estimates} == set(errors(subset)["n"]) == {size}
            assert np.isfinite(list(map(astuple, estimates))).all()


def test_the_halves_of_a_study_add_up_to_it(tiny_study):
    kept = tiny_study.kept["story"].tolist()
    halves = [headline(among(tiny_study, kept[start::2])).flips for start in (0, 1)]
    for name, whole in headline(tiny_study).flips.items():
        total = sum(half[name].value * half[name].n for half in halves)
        assert total == pytest.approx(whole.value * whole.n)
    nested = among(among(tiny_study, kept[:6]), kept[3:])
    assert held_out_flips(nested).equals(held_out_flips(tiny_study)[kept[3:6]])
    assert findings.title(nested).endswith(f"3 of its {len(kept)} kept stories")
    with pytest.raises(TomvizError, match="Too few"):
        among(tiny_study, kept[:1])


@pytest.mark.parametrize("interval", [(np.nan, np.nan), (np.nan, 1.0), (-1.0, np.nan)])
def test_a_missing_interval_claims_nothing(interval):
    assert Estimate(-0.5, *interval, 1).against(0) == "can't be told from"


def test_a_study_says_which_controls_it_lacks_wherever_it_is_shown(tiny_study):
    def shown(study):
        return " ".join(study.report.summary()[1]), as_html(study).decode().replace("&#39;", "'")

    older = with_only(tiny_study, (NET, RANDOM, PROJECTION_FREE, SHUFFLED))
    lack = "lacks a control: the edit toward another story's view. So its flips may only be"
    assert all(lack in text for text in shown(older))
    assert not any("This study lacks" in text for text in shown(tiny_study))
    (caution,) = comparison.on_controls([tiny_study, older])
    assert lack in caution
    assert comparison.overview([older], "ridge")[OTHER_STORY.label].tolist() == ["not run"]
    assert "lacks 3 controls" in findings.on_missing_controls(with_only(older, (NET, RANDOM)))
