"""Making concepts, reading their reports, and steering by them."""
