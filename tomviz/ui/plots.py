"""Showing a chart."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st


def plot(figure: go.Figure, key: str, **settings: Any) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, **settings)
