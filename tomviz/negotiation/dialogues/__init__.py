"""Negotiations from the published datasets and from users' files."""
