"""Controls, probes and error analyses."""
