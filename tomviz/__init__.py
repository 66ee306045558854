"""See how a language model tracks other people's minds, change it, and watch the effect."""
