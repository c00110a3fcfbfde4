"""Which of a scene's things a phrase names."""
