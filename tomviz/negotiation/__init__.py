"""Reading a negotiator's mind from activations, and steering an agent by it (Jafari et al.)."""
