"""Training probes, agents, decoders and adapters."""
