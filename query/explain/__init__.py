"""Answers, as values and as sentences."""
