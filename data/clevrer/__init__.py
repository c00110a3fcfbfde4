"""Readers for CLEVRER's official files and for tracks."""
