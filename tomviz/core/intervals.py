"""95% intervals for a figure over stories or dialogues."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

_Z = float(ndtri(0.975))
_RESAMPLES = 10_000
_DIALOGUE_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    n: int

    @classmethod
    def in_row(cls, row: Any) -> Self:
        """From a table that has its four fields among the columns."""
        return cls(float(row.value), float(row.low), float(row.high), int(row.n))

    def against(self, even: float) -> str:
        """A verb for a gain or a win rate, which claims only what the interval allows."""
        if self.low > even:
            return "beats"
        return "trails" if self.high < even else "can't be told from"

    def __str__(self) -> str:
        value, low, high = (percent(x) for x in (self.value, self.low, self.high))
        return f"{value} (95% interval {low} to {high}, n = {self.n})"


def percent(fraction: float) -> str:
    return f"{fraction:z.0%}".replace("-", "−")


def briefly(estimate: Estimate) -> str:
    """For a table's cell."""
    return f"{percent(estimate.value)} ({percent(estimate.low)} to {percent(estimate.high)})"


def rate(outcomes: ArrayLike) -> Estimate:
    """The share of true outcomes, with Wilson's interval."""
    values = np.asarray(outcomes, dtype=float)
    n, p = len(values), float(values.mean())
    centre = (n * p + _Z**2 / 2) / (n + _Z**2)
    half = _Z * (n * p * (1 - p) + _Z**2 / 4) ** 0.5 / (n + _Z**2)
    return Estimate(p, min(max(centre - half, 0.0), p), max(min(centre + half, 1.0), p), n)


def net_rate(differences: ArrayLike) -> Estimate:
    """The mean of paired differences (−1, 0 or 1), with Bonett and Price's interval.

    Unlike resampling, it keeps a width when no story differs, as in most cells of a sweep.
    """
    values = np.asarray(differences, dtype=float)
    n, value = len(values), float(values.mean())
    up, down = ((int(np.sum(side)) + 1) / (n + 2) for side in (values > 0, values < 0))
    half = _Z * ((up + down - (up - down) ** 2) / (n + 2)) ** 0.5
    return Estimate(value, max(up - down - half, -1.0), min(up - down + half, 1.0), n)


def mean(measurements: ArrayLike) -> Estimate:
    """The mean, with Student's interval."""
    values = np.asarray(measurements, dtype=float)
    n, value = len(values), float(values.mean())
    half = float(stdtrit(n - 1, 0.975) * values.std(ddof=1) / n**0.5)
    return Estimate(value, value - half, value + half, n)


def resampled(differences: ArrayLike, seed: int = 0) -> Estimate:
    """The mean of paired differences, with a percentile interval from resampling the stories."""
    values = np.asarray(differences, dtype=float)
    if np.ptp(values) == 0:  # every resample would be the same, and claim certainty
        return net_rate(values)
    levels, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(values), counts / len(values), _RESAMPLES)
    low, high = np.quantile(draws @ levels / len(values), [0.025, 0.975]).tolist()
    return Estimate(float(values.mean()), low, high, len(values))


def draws_of(tallies: np.ndarray, formula: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """The figure itself, then its value on each resample of `tallies`, [dialogues, counts].

    Equally many dialogues always get the same resamples, so subtracting two methods' is paired.
    """
    n = len(tallies)
    weights = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), _DIALOGUE_RESAMPLES)
    return formula(np.vstack([np.ones(n), weights]) @ tallies)


def estimate(draws: np.ndarray, n: int) -> Estimate:
    low, high = np.quantile(draws[1:], [0.025, 0.975]).tolist()
    return Estimate(float(draws[0]), low, high, n)
