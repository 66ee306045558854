"""Result dataclasses, and the versioned bundles that hold them on disk."""
