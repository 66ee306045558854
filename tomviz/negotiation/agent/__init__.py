"""The negotiating agent, and a game against it."""
