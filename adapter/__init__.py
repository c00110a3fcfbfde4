"""From worlds to verdicts: the prefix adapter, the language model and their training."""
