"""The adapter that points at objects and reads their events."""
