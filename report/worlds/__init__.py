"""Pictures of a flat scene and its worlds, still or moving."""
