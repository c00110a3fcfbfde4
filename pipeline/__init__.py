"""Presets, the stages in order, and asking."""
