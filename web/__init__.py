"""The page that `physicsformer serve` shows. It needs the extra `web`."""
