"""Scoring a trained artifact at each layer, beside its controls and the baselines."""
