"""Showing a chart, which can be saved as SVG."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tomviz.charts.style import toolbar


@lru_cache(maxsize=64)
def kept(chart: Callable[..., go.Figure], *arguments: Hashable) -> go.Figure:
    """A finished result's chart, which is slow to build and the same for every session."""
    return chart(*arguments)


def plot(figure: go.Figure, key: str, **settings: Any) -> None:
    st.plotly_chart(figure, key=key, config=toolbar(key), **settings)
