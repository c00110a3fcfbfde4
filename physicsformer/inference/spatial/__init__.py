"""From a 3-D scene to its worlds."""
