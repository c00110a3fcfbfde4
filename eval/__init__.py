"""Metrics and results. This package computes, and draws nothing."""
