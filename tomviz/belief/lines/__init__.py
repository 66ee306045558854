"""Belief lines: what each person in a passage believes, and what is true, sentence by sentence."""
