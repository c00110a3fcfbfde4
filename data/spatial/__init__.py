"""3-D scenes: what can be true in them, and the questions on that."""
