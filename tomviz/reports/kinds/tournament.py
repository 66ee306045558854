"""Tournaments, as commands print them."""

from tomviz.artifacts.kinds.tournament import Tournament
from tomviz.evaluation.tournament import findings
from tomviz.reports.summary import Summary, listed, records, summarise


@summarise.register
def _of_tournament(tournament: Tournament) -> Summary:
    games = findings.games_of(tournament)
    parts = findings.parts_of(games)
    value = {"id": tournament.id, "manifest": tournament.manifest}
    value |= {name: records(findings.figures(own)) for name, own in parts.items()}
    lines = [f"{tournament.manifest.command} ({tournament.id}), with 95% intervals"]
    lines += [findings.on_honesty(tournament)]
    for name, own in parts.items():
        lines += ["", f"{findings.PARTS[name]}. {findings.on_reading(own)}"]
        lines += listed(findings.table(own).set_index("The agent"))
    return value, lines
