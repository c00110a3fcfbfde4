"""Benchmarks: each piece of work beside a stated baseline."""
