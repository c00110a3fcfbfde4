"""Presets, and the stages of a run."""
