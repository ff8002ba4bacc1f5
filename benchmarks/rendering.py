"""What a frame costs, beside batched `pyglet.shapes`, and what a long video costs in memory.

On a server, run it under `xvfb-run -s "-screen 0 1300x900x24"`.
"""

import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ecotope.components import Look
from ecotope.ecs import EcotopeError, World
from ecotope.scenarios import flocking
from ecotope.systems.render import Video, Viewer, check_display
from ecotope.systems.render.colours import DARK
from ecotope.systems.render.frames import Frames

from .harness import Row

SIDE = 800
AGENT_PIXELS = 4


def rows(frames: int = 30) -> Iterator[Row]:
    """Mean times of a frame, stepping left out. The window's rows need a display."""
    for suffix, peaks in _video_memory().items():
        short, long = peaks.values()
        yield Row(f"Python's memory for 2,100 frames of {suffix}", f"{long} MB", f"700 frames: {short} MB", "")
    world = _flock(100_000, "boid")
    yield Row("`picture()` of 100,000 agents", f"{_race(world, {'it': world.picture}, frames)['it']} ms", "", "")
    try:
        check_display()
    except EcotopeError:
        yield Row("the window", "not measured: there is no display", "", "")
        return
    for shape in "circle", "boid", "square":
        ours, theirs, share = _beside_shapes(_flock(10_000, shape), shape, frames).values()
        sides = f"{ours} ms", f"batched `pyglet.shapes`: {theirs} ms"
        yield Row(f"a frame of 10,000 {shape}s", *sides, f"{share:.2f}x the time", "within 0.2x", share <= 0.2)
    yield Row("the whole window, 100,000 agents", f"{_whole_viewer(world, frames)} ms", "", "")


def _flock(agents: int, shape: str) -> World:
    scenario = flocking.scenario.scaled(agents / 200)
    look = Look("royalblue", shape, AGENT_PIXELS * scenario.space.width / SIDE)
    return scenario.extend(looks={"bird": look}).world(1).step(5)


def _race(world: World, rivals: dict[str, Callable[[], Any]], frames: int) -> dict[str, float]:
    """Each draws the same ticks, in turn. On a busy machine a median would jump by whole time slices."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(frames + 2):
        world.step()
        for name, draw in rivals.items():
            began = time.perf_counter()
            draw()
            times[name].append(time.perf_counter() - began)
    return {name: round(1000 * statistics.mean(taken[2:]), 2) for name, taken in times.items()}


def _beside_shapes(world: World, shape: str, frames: int) -> dict[str, float]:
    """From the world's arrays to finished pixels in one window. Only ours is antialiased."""
    import pyglet

    from ecotope.systems.render.window import Window

    window, batch = Window(None, (SIDE, SIDE), "benchmark"), pyglet.graphics.Batch()
    painter, half = Frames(world, SIDE, False, 0, False, False, DARK), AGENT_PIXELS / 2
    make = {
        "circle": lambda: pyglet.shapes.Circle(0, 0, half, batch=batch),  # with pyglet's own number of segments
        "boid": lambda: pyglet.shapes.Triangle(0, 0, -2 * half, half, -2 * half, -half, batch=batch),
        "square": lambda: pyglet.shapes.Rectangle(0, 0, 2 * half, 2 * half, batch=batch),
    }[shape]
    shapes, scale = [make() for _ in world["bird"].position.x], SIDE / world.scenario.space.width

    def ours() -> None:
        window.show(painter.paint(world).pixels)
        pyglet.gl.glFinish()

    def theirs() -> None:
        birds = world["bird"]
        places = zip((birds.position.x * scale).tolist(), (SIDE - birds.position.y * scale).tolist(), strict=True)
        for drawn, place in zip(shapes, places, strict=True):
            drawn.position = place
        if shape == "boid":
            headings = np.degrees(np.arctan2(birds.velocity.y, birds.velocity.x))
            for drawn, degrees in zip(shapes, headings.tolist(), strict=True):
                drawn.rotation = degrees
        window.native.clear()
        batch.draw()
        window.native.flip()
        pyglet.gl.glFinish()

    window.poll()
    times = _race(world, {"ecotope_ms": ours, "shapes_ms": theirs}, frames)
    for drawn in shapes:
        drawn.delete()
    window.close()
    return times | {"share": round(times["ecotope_ms"] / times["shapes_ms"], 3)}


def _whole_viewer(world: World, frames: int) -> float:
    """The real window at its default size, with the panel, the chart and an agent inspected."""
    from pyglet import gl

    from ecotope.systems.render.window import Window

    dashboard = Viewer().dashboard
    dashboard.begin(world)
    dashboard.press("i")
    window = Window(dashboard, (1220, 820), "benchmark")

    def draw() -> None:
        window.poll()
        window.show(dashboard.paint(world, window.size).pixels)
        gl.glFinish()

    taken = _race(world, {"viewer": draw}, frames)["viewer"]
    window.close()
    return taken


def _video_memory() -> dict[str, dict[int, float]]:
    """The peak of Python's and numpy's memory, by the number of frames so far. ffmpeg's own is not counted."""
    peaks: dict[str, dict[int, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in "gif", "mp4":
            video = Video(Path(folder, f"flock.{suffix}"), size=320, chart=True)
            world = flocking.scenario.world(1, observers=[video], series=False).step(5)
            tracemalloc.start()
            peaks[suffix] = {}
            for length in 700, 2100:
                world.step(length - world.tick)
                peaks[suffix][length] = round(tracemalloc.get_traced_memory()[1] / 1e6, 2)
            tracemalloc.stop()
            world.close()
    return peaks
