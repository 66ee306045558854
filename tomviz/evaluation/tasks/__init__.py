"""What methods are scored on. Each task adds itself to `TASKS`."""
