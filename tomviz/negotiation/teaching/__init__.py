"""Teaching a model to hear a person's turns, and to speak its own, in any scenario."""
