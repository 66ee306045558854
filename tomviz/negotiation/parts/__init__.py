"""What all of a negotiator's trained parts share: their job, their manifest and finding them."""
