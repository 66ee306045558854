"""The process that owns a model, the client that asks things of it, and chat services."""
