"""The ways to steer an agent, each with its control."""
