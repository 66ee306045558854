"""Pairwise comparisons of steering methods, as commands print them."""

from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.evaluation.judging import findings as wins
from tomviz.evaluation.judging.entrants import MATCHES
from tomviz.reports.summary import Summary, check_usable, listed, records, summarise


@summarise.register
def _of_contest(contest: Comparison) -> Summary:
    manifest, judge = contest.manifest, wins.judge_name(contest)
    value = {
        "id": contest.id,
        "judge": judge,
        "manifest": manifest,
        "figures": records(contest.figures),
        "validation": records(contest.validation),
    }
    lines = [f"{manifest.command} ({contest.id}), with 95% intervals"]
    lines += [wins.on_judge(contest), wins.LABEL_CAVEAT, wins.on_strengths(contest)]
    return value, lines + listed(wins.overview(contest.figures, judge).astype(str))


@check_usable.register
def _check_comparison(comparison: Comparison) -> None:
    for match in MATCHES:
        wins.on_match(comparison.figures, *match, wins.judge_name(comparison))
