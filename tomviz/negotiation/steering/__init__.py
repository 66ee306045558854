"""The ways to steer an agent. Each module that defines one adds it to `method.METHODS`."""
