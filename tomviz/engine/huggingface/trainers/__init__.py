"""The training requests that the worker answers."""
