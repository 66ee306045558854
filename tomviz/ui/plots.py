"""Showing a chart, which can be saved as SVG."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tomviz.charts.style import toolbar


def plot(figure: go.Figure, key: str, **settings: Any) -> None:
    st.plotly_chart(figure, key=key, config=toolbar(key), **settings)
