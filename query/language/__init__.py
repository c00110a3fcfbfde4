"""What a query can say, as types, as a line of text and in plain words."""
