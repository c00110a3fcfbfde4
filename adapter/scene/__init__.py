"""The `scene` adapter: 64 tokens that describe a scene, from which the language model reasons."""
