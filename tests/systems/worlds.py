"""Small things that the library's tests share."""

import numpy as np

from ecotope.ecs import Grid, Plane

SPACES = {
    "plane": Plane(21, 17),
    "torus": Plane(21, 17, wrap=True),
    "grid": Grid(21, 17),
    "wrapped grid": Grid(21, 17, wrap=True),
}


def places(columns):
    """As complex numbers."""
    return columns.position.x + 1j * columns.position.y


def velocities(columns):
    return columns.velocity.x + 1j * columns.velocity.y


def shortest(offsets, space):
    if not space.wrap:
        return offsets
    width, height = space.width, space.height
    return (offsets.real + width / 2) % width - width / 2 + 1j * ((offsets.imag + height / 2) % height - height / 2)


def distance_to_walls(points, lines):
    """From each point to each row of x1, y1, x2, y2."""
    start, along = lines[:, 0] + 1j * lines[:, 1], lines[:, 2] - lines[:, 0] + 1j * (lines[:, 3] - lines[:, 1])
    offsets = points[..., None] - start
    return abs(offsets - np.clip((offsets / along).real, 0, 1) * along)


def tiled(lines, space, rings=1):
    """With the copies that a space has beyond its wrapped edges."""
    steps = range(-rings, rings + 1) if space.wrap else [0]
    return np.concatenate([lines + np.tile([i * space.width, j * space.height], 2) for i in steps for j in steps])
