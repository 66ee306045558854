"""The ways of answering a task. Each adds itself to `METHODS`."""
