"""The ideas that every feature shares, as plain values. Nothing here holds a model."""
