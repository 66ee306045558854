"""The Story page: one story, and all that can be seen and changed in it."""
