"""Plotly figures, each a function of a result."""
