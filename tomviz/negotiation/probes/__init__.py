"""Linear probes that read a negotiator's desires, beliefs and intentions from activations."""
