"""System identification: the properties under which the engine best replays a clip."""
