"""Slips in the words that decide what a question means. Slips in names are mended where they are matched."""

from functools import lru_cache

from physicsformer.query.names.vocabulary import is_slip

_CORE = """would will what which when where many much times never without with before after first last second next
    happen happens happened collide collided collision collisions touch touched strike struck bump bumped bounce
    bounced crash contact enter entered leave exit into scene start started starts stop stopped moving move moved still
    stationary rest object objects anything something everything other remove removed absent missing there were have
    been does heavy heavier heaviest lighter lightest fast faster fastest slower slowest speed mass weight twice half
    double seconds cause caused because responsible prevent needed necessary should could color shape material describe
    beginning video clip between change changes following event within"""
CORE = _CORE.split()


@lru_cache(maxsize=4096)
def mended(word: str) -> str:
    """A word that only adds an ending, as "collides" does, is no slip."""
    if word in CORE or (word[-1] in "sd" and word[:-1] in CORE):
        return word
    return next((core for core in CORE if is_slip(word, core)), word)
