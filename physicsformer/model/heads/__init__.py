"""One file for each head of the encoder."""
