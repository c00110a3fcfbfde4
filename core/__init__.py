"""Errors, files, configs and run folders: no physics and no torch."""
