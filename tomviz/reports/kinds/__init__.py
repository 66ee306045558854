"""Each kind of artifact's own summary and checks. Importing this registers them all."""

from tomviz.reports.kinds import comparison, scores, study, trained
from tomviz.reports.summary import check_usable, exported_tables, summarise

__all__ = [
    "check_usable",
    "comparison",
    "exported_tables",
    "scores",
    "study",
    "summarise",
    "trained",
]
