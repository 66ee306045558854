"""Stored results and trained weights, and the saved state of the jobs that make them."""
