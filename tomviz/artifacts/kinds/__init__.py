"""One module for each kind of artifact."""
