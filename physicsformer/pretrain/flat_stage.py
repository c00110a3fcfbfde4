"""The config of a stage that is gone."""

from physicsformer.core.config import Config


class FlatConfig(Config):
    episodes: int = 0
