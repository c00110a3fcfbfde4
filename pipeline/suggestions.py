"""Questions that fit a scene, made from the events of its likeliest world."""

from collections.abc import Iterator

from physicsformer.data.scene import Scene
from physicsformer.mechanics.worlds.world import SCENE, World
from physicsformer.pipeline.routes.query import QueryRoute
from physicsformer.query.language.paraphrase import Paraphrase
from physicsformer.query.names.matcher import Names, Thing


def suggestions(route: QueryRoute, scene: Scene) -> list[str]:
    """Only those that the reader understands."""
    model, names = route.world_model(scene), Names(scene)
    questions = list(_questions(model.sample({}, model.horizon, 1)[0], names, has_future=model.horizon > 0))
    readings = route.read([(question, names) for question in questions])
    return [q for q, reading in zip(questions, readings, strict=True) if reading.sure and reading.query.ask != "refuse"]


def _questions(world: World, names: Names, has_future: bool) -> Iterator[str]:
    words, clip_end = Paraphrase(names), names.scene.duration
    objects = [words.thing(thing) for thing in names.objects]
    hits = [event for event in world.events if event.kind == "collision" and event.time <= clip_end]
    entries = [event for event in world.events if event.kind == "enter" and event.other != SCENE]
    within = "" if has_future else f" in the next {clip_end:.2g} seconds"
    yield f"What will happen{within or ' next'}?"
    for entry in entries[:1]:
        place, subject = words.thing(Thing("region", entry.other)), objects[entry.object]
        yield f"Will {subject} go into {place}?" if entry.time > clip_end else f"Why did {subject} go into {place}?"

    fastest_first = sorted(range(len(objects)), key=lambda i: -world.moving[:, i].sum() * world.moving[0, i])
    striker = next((i for i in fastest_first if not hits or i in hits[0][2:]), 0)
    for hit in hits[:1]:
        struck = objects[hit.object + hit.other - striker]
        yield f"What would have happened without {struck}?"
        yield f"Is {objects[striker]} heavier than {struck}?"
    for hit in hits[1:2]:
        yield f"Why did {objects[hit.object]} and {objects[hit.other]} collide?"

    unvisited = [region for region in names.regions if all(entry.other != region.number for entry in entries)]
    others = [i for i in range(len(objects)) if i != striker and all(entry.object != i for entry in entries)]
    if others:
        target = min(others, key=lambda i: sum(i in hit[2:] for hit in hits))
        aim = f"{objects[target]} goes into {words.thing((unvisited or names.regions)[0])}" if names.regions else ""
        yield f"How should I hit {objects[striker]} so that {aim or f'it hits {objects[target]}'}{within}?"
