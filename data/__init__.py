"""Scenes and questions: their types, how they are simulated and how they are read."""
