"""Widgets that pages share. Pages only arrange them."""

from pathlib import Path

STYLESHEET = Path(__file__).with_name("style.css")
SCRIPT = f"<script>{Path(__file__).with_name('page.js').read_text('utf-8')}</script>"
