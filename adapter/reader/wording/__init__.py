"""The grammar that writes the reader's training questions, each with its query. All of it is model-written."""
