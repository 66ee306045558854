"""The PPT rewrite by rule: offline, repeatable, and open about its guesses."""

from tomviz.belief.rewrite.rules.rewriter import rewrite_by_rules

__all__ = ["rewrite_by_rules"]
