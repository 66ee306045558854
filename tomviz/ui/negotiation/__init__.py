"""Widgets for the Negotiations and Chat pages."""
