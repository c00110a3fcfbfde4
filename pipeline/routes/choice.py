"""Which route answers."""

from physicsformer.adapter.prefix_lm import Judging
from physicsformer.adapter.reader.saving import has_reader
from physicsformer.core.errors import UserError
from physicsformer.mechanics.identify.physics import has_physics
from physicsformer.pipeline.routes.parts import NOT_SPATIAL, Parts
from physicsformer.pipeline.routes.prefix import PrefixRoute
from physicsformer.pipeline.routes.query import QueryRoute
from physicsformer.pipeline.routes.route import Route
from physicsformer.pipeline.routes.spatial import SpatialRoute


def choose_route(parts: Parts, name: str | None, protocol: str, how: Judging = Judging()) -> Route:
    """By default it is the query route, where the model has its parts and sees the whole clip."""
    if name not in (None, "prefix", "query"):
        raise UserError(f"the route is prefix or query, not {name!r}")
    folder = parts.folder
    lacks = "reader" if not has_reader(folder) else None if has_physics(folder) else "physics for flat worlds"
    if name == "query" and lacks:
        raise UserError(f"{folder}: this model has no {lacks}, so it answers only on the prefix route")
    if name == "query" and protocol != "clip":
        raise UserError("the query route needs the whole clip; pass --protocol clip, or --route prefix")
    if name == "prefix" or lacks or protocol != "clip":
        return PrefixRoute(parts, how)
    return QueryRoute(parts, parts.world_model)


def choose_3d_route(parts: Parts, name: str | None, protocol: str = "clip") -> SpatialRoute:
    if name == "query" or protocol != "clip":
        raise UserError("a 3-D scene is answered on the prefix route, from its whole clip")
    if not parts.record.adapter.scene.fact_width:
        raise UserError(f"{parts.folder}: {NOT_SPATIAL}")
    return SpatialRoute(parts)


def choose_rollout_route(parts: Parts, name: str | None) -> Route:
    """A rollout has no words to read, so the engine makes it even for a model that has no reader."""
    by_engine = name != "prefix" and has_physics(parts.folder)
    return QueryRoute(parts, parts.world_model) if by_engine else PrefixRoute(parts)
