"""One direction for "noticed it", and what it does to a story's answer."""
