"""How a result draws itself in a notebook."""

from html import escape

import plotly.graph_objects as go


def drawn(words: str, *figures: go.Figure) -> str:
    charts = (own.to_html(full_html=False, include_plotlyjs="cdn") for own in figures)
    return "".join([*(f"<p>{escape(line)}</p>" for line in words.splitlines()), *charts])
