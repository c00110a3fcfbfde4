"""Simpler ways to answer, to set beside the model."""
