"""Which words and layers carry a story's answer."""
