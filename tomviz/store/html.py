"""A result as one HTML page, which asks the network for nothing."""

from pathlib import Path

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from tomviz.core import style
from tomviz.store.result import Result

_TEMPLATE = Path(__file__).with_name("report.html")
_CELLS = {"border": 0, "na_rep": "", "float_format": "{:.3g}".format}


def as_html(result: Result) -> bytes:
    report = result.report
    heading, table = report.listing
    page = jinja2.Template(_TEMPLATE.read_text("utf-8"), autoescape=True).render(
        result=result,
        title=report.title,
        lines=report.introduction,
        figures={caption: _drawn(figure) for caption, figure in report.figures().items()},
        heading=heading,
        table=None if table is None else Markup(table.to_html(index=False, **_CELLS)),
        command=report.shared_command,
        plotly=Markup(get_plotlyjs()),
    )
    return page.encode()


def _drawn(figure: go.Figure) -> Markup:
    figure = go.Figure(figure).update_layout(template="plotly_white")
    options = {"full_html": False, "include_plotlyjs": False, "config": style.toolbar("figure")}
    return Markup(figure.to_html(default_height=figure.layout.height, **options))
