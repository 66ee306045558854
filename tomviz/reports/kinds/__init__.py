"""Each kind of artifact's own summary and checks. Importing this registers them all."""

from tomviz.reports.kinds import belief, comparison, concept, scores, study, tournament, trained
from tomviz.reports.summary import check_usable, exported_tables, summarise

__all__ = [
    "belief",
    "check_usable",
    "comparison",
    "concept",
    "exported_tables",
    "scores",
    "study",
    "summarise",
    "tournament",
    "trained",
]
