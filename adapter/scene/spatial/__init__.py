"""What the `scene` adapter adds for 3-D scenes, and for exits with a direction."""
