"""Speeds, periods, masses and their like, from a fit to the tracks or from a sampled world."""
