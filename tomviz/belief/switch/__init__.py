"""One direction for "knows it", and what it does to a person's belief."""
