"""Finding where a model keeps a character's belief: patching, the logit lens and probes."""
