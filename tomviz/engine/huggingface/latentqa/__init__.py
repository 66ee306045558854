"""LatentQA's passes: a decoder reads another pass's activations, and answers in words."""
