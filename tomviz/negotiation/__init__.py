"""Reading, steering and playing a negotiator, after Jafari et al."""
