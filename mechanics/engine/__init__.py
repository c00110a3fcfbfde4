"""Geometry, contacts and stepping."""
