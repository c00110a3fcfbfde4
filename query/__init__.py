"""Queries: their type, running one over sampled worlds, plans, and answers as sentences."""
