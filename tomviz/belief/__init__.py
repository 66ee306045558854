"""What a model takes a story's characters to believe, after Aoki and Kawahara."""
