"""Showing a chart, which can be saved as SVG."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tomviz.core.style import toolbar


@lru_cache(maxsize=128)
def kept(make: Callable[..., Any], *arguments: Hashable) -> Any:
    """A finished result's chart or table, which is slow to make and the same for every session."""
    return make(*arguments)


def plot(figure: go.Figure, key: str, **settings: Any) -> None:
    st.plotly_chart(figure, key=key, config=toolbar(key), **settings)
