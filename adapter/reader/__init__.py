"""The reader: a LoRA with which the language model writes a question as a query."""
