"""The perspective study: a projection at each layer, its edits, and their flips."""
