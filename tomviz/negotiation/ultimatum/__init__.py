"""The short game, scored on what held-out people really said before any offer."""
