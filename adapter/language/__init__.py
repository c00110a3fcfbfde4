"""The language model: loading it, its masks and its LoRAs."""
