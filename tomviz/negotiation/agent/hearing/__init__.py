"""Understanding a turn by rule: what it does, and what it offers. No model is needed."""
