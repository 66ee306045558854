"""What reading is worth in the short game, as a table and a sentence for each dataset."""

import pandas as pd

from tomviz.core.intervals import Estimate, draws_of, estimate, mean, percent
from tomviz.data.downloads import DATASETS
from tomviz.negotiation.agent.exchanges import Insight
from tomviz.negotiation.tournament.report import INSIGHT_TITLES, in_points
from tomviz.negotiation.ultimatum.result import Ultimatums
from tomviz.store.report import Report, Summary, estimates_of, listed, records


def points_of(result: Ultimatums) -> dict[str, pd.DataFrame]:
    """By dataset's title: a row for each person, and a column for each insight."""
    return {
        DATASETS[str(name)].title: own.pivot(index="person", columns="insight", values="points")
        for name, own in result.offers.groupby("dataset")
    }


def lead(points: pd.DataFrame, over: Insight, of: Insight = Insight.ON) -> Estimate:
    return mean(points[of] - points[over])


def share_of_truth(points: pd.DataFrame) -> Estimate:
    """How much of what the truth would gain is gained by reading."""
    gains = points[[Insight.ON, Insight.TRUTH]].sub(points[Insight.OFF], axis=0).to_numpy()
    return estimate(draws_of(gains, lambda sums: sums[:, 0] / sums[:, 1].clip(1e-9)), len(points))


def table(result: Ultimatums) -> pd.DataFrame:
    """For people to read."""
    columns = {}
    for title, points in points_of(result).items():
        columns[f"{title}: points"] = [in_points(mean(points[own])) for own in INSIGHT_TITLES]
        leads = (lead(points, Insight.OFF, own) for own in INSIGHT_TITLES)
        columns[f"{title}: over reading off"] = [
            in_points(own, "+") * any((own.low, own.high)) for own in leads
        ]
    return pd.DataFrame({"The agent": INSIGHT_TITLES.values(), **columns})


def on_reading(title: str, points: pd.DataFrame) -> str:
    gain, words, share = (
        lead(points, Insight.OFF),
        lead(points, Insight.WORDS),
        share_of_truth(points),
    )
    return (
        f"On the talk of {gain.n} people in {title}, reading on {gain.against(0)} reading off, by "
        f"{in_points(gain, '+')} points. That is {percent(share.value)} ({percent(share.low)} to "
        f"{percent(share.high)}) of what the truth would gain. It {words.against(0)} the words "
        f"alone, at {in_points(words, '+')}."
    )


class UltimatumReport(Report[Ultimatums]):
    def summary(self) -> Summary:
        result = self.result
        value = {"id": result.id, "manifest": result.manifest, "figures": records(self.estimates)}
        lines = [f"{result.manifest.command} ({result.id}), with 95% intervals"]
        lines += [on_reading(*own) for own in points_of(result).items()]
        return value, lines + listed(table(result).set_index("The agent"))

    @property
    def estimates(self) -> pd.DataFrame:
        named = {
            (title, name): mean(points[insight])
            for title, points in points_of(self.result).items()
            for insight, name in INSIGHT_TITLES.items()
        }
        return estimates_of(named, "dataset", "insight")
