"""Flat worlds: from a clip to its states and properties, and on to sampled worlds and their events."""
