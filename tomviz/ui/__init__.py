"""Widgets that pages share. Pages only arrange them."""

from pathlib import Path

STYLESHEET = Path(__file__).with_name("style.css")
