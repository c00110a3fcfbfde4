"""A schema is a function from a random generator to a `Setup`; it knows no engine."""
