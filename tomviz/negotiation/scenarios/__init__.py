"""What a negotiation is about."""
