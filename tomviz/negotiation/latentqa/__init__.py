"""LatentQA: asking the activations questions in words, and steering through the answers."""
