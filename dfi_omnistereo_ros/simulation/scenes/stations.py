"""Chooses where the cameras stand, and scatters things around them."""

import math
from collections.abc import Sequence

from . import hazards
from .builder import Area, Builder, Place, Station
from .materials import Material
from .props import Prop
from .terrain import random_level
from .textures import pick

VIEWS = 6
_CLEARANCE = 0.35  # metres


def vary_levels(builder: Builder, area: Area, floor: Material, share: float = 0.4) -> list[tuple[Place, float]]:
    """In `share` of the scenes. Returns the edges."""
    count = (builder.rng.random() < share) * pick(builder.rng, (1, 2, 3))
    return [edge for _ in range(count) if (edge := random_level(builder, area, floor))]


def add_stations(builder: Builder, area: Area, edges: Sequence[tuple[Place, float]], perspective_share: float) -> None:
    """Fills up the builder's stations. Many look at an edge, and most panoramas get hazards."""
    rng = builder.rng
    for attempt in range(300):
        if len(builder.stations) == VIEWS:
            break
        x, y = area.random_point(rng)
        towards_x, towards_y = area.random_point(rng)
        yaw = pick(rng, (rng.uniform(0, math.tau), math.atan2(towards_y - y, towards_x - x)))
        if edges and rng.random() < 0.6:
            edge, width = pick(rng, edges)
            x, y, _ = edge.at((-rng.uniform(0.45, 3.5), rng.uniform(-0.4, 0.4) * width, 0))
            yaw = edge.yaw + rng.normal(0, 0.5)
        if area.holds(x, y) and (builder.claim(Area.around(x, y, _CLEARANCE, _CLEARANCE)) or attempt > 280):
            perspective = rng.random() < perspective_share
            height = rng.uniform(0.8, 1.8) if perspective else pick(rng, (rng.uniform(0.3, 1.2), rng.uniform(0.5, 1.8)))
            pitch = rng.uniform(-0.05, 0.4) * perspective
            builder.stations.append(Station((x, y, builder.floor_at(x, y) + height), yaw, pitch, perspective))
    for station in builder.stations:
        if not station.perspective:
            hazards.put_in_view(builder, station, pick(rng, (0, 0, 1, 2, 3, 5)))
            if rng.random() < 0.14:
                hazards.put_beside(builder, station)


def scatter(builder: Builder, area: Area, kinds: Sequence[Prop], count: float) -> None:
    rng = builder.rng
    for _ in range(round(count)):
        yaw = rng.uniform(0, math.tau) if rng.random() < 0.35 else int(rng.integers(4)) * math.pi / 2
        pick(rng, kinds)(builder.place(*area.random_point(rng), yaw))
