import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tomviz.core.intervals import Estimate, mean, net_rate, rate, resampled


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_a_rate_has_scipys_wilson_interval(outcomes):
    expected = stats.binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    estimate = rate(outcomes)
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-9)
    assert estimate.low <= estimate.value <= estimate.high


def test_a_mean_has_scipys_t_interval():
    values = np.random.default_rng(0).normal(size=12)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (mean(values).low, mean(values).high) == pytest.approx(expected)


def test_resampling_agrees_with_scipys_bootstrap():
    values = np.repeat([1, 0, -1], [30, 62, 8])
    expected = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    assert (resampled(values).low, resampled(values).high) == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize(("up", "down"), [(0.02, 0.01), (0.25, 0.05), (0.4, 0.4)])
def test_a_net_rates_interval_covers_the_truth(up, down):
    samples = np.random.default_rng(0).choice([1, -1, 0], (2000, 80), p=[up, down, 1 - up - down])
    estimates = [net_rate(sample) for sample in samples]
    assert np.mean([e.low <= up - down <= e.high for e in estimates]) > 0.935
    assert np.mean([e.high - e.low for e in estimates]) < 1.4 * 2 * 1.96 * samples.mean(1).std()


@pytest.mark.parametrize("estimate", [net_rate, resampled])
def test_no_flips_at_all_is_not_certainty(estimate):
    assert estimate([0] * 50).low < -0.03
    assert estimate([0] * 50).high > 0.03


def test_an_estimate_reads_with_its_interval_and_n():
    assert str(Estimate(-0.001, -0.08, 0.079, 90)) == "0% (95% interval −8% to 8%, n = 90)"
