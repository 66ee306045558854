"""The ways of answering. Each is a function from a Bench to a Candidate."""
