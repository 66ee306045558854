"""A study as one HTML page, which asks the network for nothing."""

from pathlib import Path, PureWindowsPath

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from tomviz.artifacts.kinds.study import NET, Study
from tomviz.charts import study as charts
from tomviz.charts import style
from tomviz.charts.heatmap import heatmap, reach_of
from tomviz.perspective.analysis import findings
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.analysis.subset import whole_of
from tomviz.perspective.analysis.tables import Measure, cell_stories
from tomviz.perspective.material import questions_of

_TEMPLATE = Path(__file__).with_name("report.html")


def report(study: Study) -> bytes:
    kind, source = study.projections[0], study.manifest.data.source
    head = headline(study, kind)
    page = jinja2.Template(_TEMPLATE.read_text("utf-8"), autoescape=True).render(
        title=findings.title(study),
        study=study,
        command=study.manifest.command.replace(source, PureWindowsPath(source).name),
        summary=[findings.on_answers(whole_of(study)), findings.on_readout(study)],
        explanation=findings.EDITS_EXPLAINED,
        projections={own: _sections(study, own) for own in study.projections},
        errors=_drawn(charts.error_lines(study)),
        head=head,
        rows=cell_stories(study, kind, head.layer, head.alpha).itertuples(),
        questions=questions_of(whole_of(study)),
        plotly=Markup(get_plotlyjs()),
    )
    return page.encode()


def _sections(study: Study, kind: str) -> list[tuple[str, Markup]]:
    """Each finding, with the chart that shows it."""
    head, shown = headline(study, kind), (kind, NET, Measure.FLIPS)
    flips = f"{findings.on_flips(head)} {findings.on_pasting(study, head.layer)}"
    references = f"{findings.on_references(head)} {findings.on_other_story(study, kind)}"
    found = {
        flips: heatmap(study, *shown, reach_of([study], *shown), (head.layer, head.alpha)),
        references: charts.headline_bars(head),
        findings.on_curve(study, kind, head.layer): charts.flip_curves(study, kind, [head.layer]),
    }
    drawn = [(words, _drawn(figure)) for words, figure in found.items()]
    return [*drawn, (findings.on_errors(study, kind), Markup())]


def _drawn(figure: go.Figure) -> Markup:
    figure.update_layout(template="plotly_white")
    options = {"full_html": False, "include_plotlyjs": False, "config": style.toolbar("figure")}
    return Markup(figure.to_html(default_height=figure.layout.height, **options))
