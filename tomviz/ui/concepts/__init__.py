"""Making and judging a concept, and talking to a model that concepts read and steer."""
