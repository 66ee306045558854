"""The home page's five minutes, for people who know nothing of language models."""
