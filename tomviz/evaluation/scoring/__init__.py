"""Scoring anyone's answers, in words, as the papers do."""
