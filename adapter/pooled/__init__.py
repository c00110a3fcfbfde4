"""The paper's adapter."""
