"""What `ablate` and `report` do."""
