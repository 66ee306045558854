"""Figures computed from results: rates, intervals and timings."""
