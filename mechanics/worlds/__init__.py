"""Sampled worlds, their events and their measures."""
