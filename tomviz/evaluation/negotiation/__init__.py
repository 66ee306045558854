"""Scoring the readers and the dials on held-out dialogues."""
