"""The earlier name of `edits`."""

from tomviz.perspective.edits import Subject, Variant, score

__all__ = ["Subject", "Variant", "score"]
