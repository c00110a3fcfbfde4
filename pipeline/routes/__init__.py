"""The two routes from a scene and a question to an answer."""
