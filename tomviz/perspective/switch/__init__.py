"""One direction that switches a character's belief, and holds none of any story's answers."""
