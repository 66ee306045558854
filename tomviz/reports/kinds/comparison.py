"""Pairwise comparisons of steering methods, as commands print them."""

from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.evaluation.judging import findings as wins
from tomviz.evaluation.judging.verdicts import matches_in
from tomviz.reports.summary import Summary, check_usable, listed, records, summarise


@summarise.register
def _of_comparison(comparison: Comparison) -> Summary:
    manifest, judge = comparison.manifest, wins.judge_name(comparison)
    value = {
        "id": comparison.id,
        "judge": judge,
        "manifest": manifest,
        "figures": records(comparison.figures),
        "validation": records(comparison.validation),
    }
    lines = [f"{manifest.command} ({comparison.id}), with 95% intervals"]
    lines += [wins.on_judge(comparison), wins.LABEL_CAVEAT, wins.on_strengths(comparison)]
    return value, lines + listed(wins.overview(comparison.figures, judge).astype(str))


@check_usable.register
def _check_comparison(comparison: Comparison) -> None:
    if comparison.figures.empty:
        raise ValueError("it has no figures")
    for match in matches_in(comparison.figures):
        wins.on_match(comparison.figures, *match, wins.judge_name(comparison))
