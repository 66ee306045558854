"""Timing and profiling code, and the script that prints the shipped results as tables."""
