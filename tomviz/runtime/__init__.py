"""The worker process that owns a model, the client that asks it, and the runner of long jobs."""
