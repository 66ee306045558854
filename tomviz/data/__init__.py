"""Datasets and users' files, read into frozen dataclasses."""
