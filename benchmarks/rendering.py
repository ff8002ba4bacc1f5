"""What a frame costs beside batched `pyglet.shapes`, how the window keeps up, and what long runs cost in memory.

On a server, run it under `xvfb-run -s "-screen 0 1400x900x24"`.
"""

import functools
import math
import random
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil

from ecotope.components import Look
from ecotope.ecs import EcotopeError, Scenario, World
from ecotope.scenarios import flocking, wolf_sheep
from ecotope.systems.render import Session, Video, Viewer, check_display
from ecotope.systems.render.colours import DARK
from ecotope.systems.render.dashboard import Dashboard
from ecotope.systems.render.frames import Frames

from . import walkers
from .harness import Row

SIDE = 800
AGENT_PIXELS = 4
_WARM_FRAMES = 5


def rows(frames: int = 30, seconds: float = 3.0, long_run: int = 20_000) -> Iterator[Row]:
    """Mean times of a frame, stepping left out. The window's rows need a display."""
    for suffix, peaks in _video_memory().items():
        short, long = peaks.values()
        yield Row(f"Python's memory for 2,100 frames of {suffix}", f"{long} MB", f"700 frames: {short} MB", "")
    world = _flock(100_000, "boid")
    yield Row("`picture()` of 100,000 agents", f"{_race(world, {'it': world.picture}, frames)['it']} ms", "", "")
    for name, scenario in _crowds().items():
        taken = _frame_alone(scenario, frames)
        yield Row(f"a live view's frame, {name}", f"{taken} ms", "", "", "33 ms", taken <= 33)
    half, whole = _window_memory(long_run)
    sides = f"{whole:.0f} MB", f"after half of them: {half:.0f} MB"
    yield Row(f"memory after {long_run:,} frames of the window", *sides, "", "flat", whole < 1.03 * half)
    try:
        check_display()
    except EcotopeError:
        yield Row("the window", "not measured: there is no display", "", "")
        return
    for shape in "circle", "boid", "square":
        ours, theirs, share = _beside_shapes(_flock(10_000, shape), shape, frames).values()
        sides = f"{ours} ms", f"batched `pyglet.shapes`: {theirs} ms"
        yield Row(f"a frame of 10,000 {shape}s", *sides, f"{share:.2f}x the time", "within 0.2x", share <= 0.2)
    for name, scenario in _crowds().items():
        seen = _in_the_window(scenario, 60, seconds, "l")
        rate, ticks = seen["frames"], (seen["last"] - seen["first"]) / seconds
        is_met = None if "birds" in name else rate >= 30
        yield Row(f"the window, {name}", f"{rate:.0f} frames/s", f"{ticks:.0f} ticks/s", "", "30 frames/s", is_met)
        usual, slowest = seen["answer"], seen["slowest answer"]
        yield Row(
            f"a key's answer, {name}", f"{usual:.0f} ms", f"slowest: {slowest:.0f} ms", "", "100 ms", usual <= 100
        )
    for name, scenario in (_crowds() | {"100 sheep and wolves": wolf_sheep.scenario}).items():
        share = _flat_out_share(scenario, seconds)
        yield Row(f"flat out in the window, {name}", f"{share:.0%} of headless", "", "", "80%", share >= 0.8)


def _crowds() -> dict[str, Scenario]:
    """The walkers' ticks are cheap, and the birds' too slow for 30 frames a second. The sheep multiply, on a layer."""
    hunt, flock = wolf_sheep.scenario.scaled(1000), flocking.scenario.scaled(500)
    return {"100,000 walkers": walkers.scenario, "100,000 sheep and wolves": hunt, "100,000 birds": flock}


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


def _frame_alone(scenario: Scenario, frames: int) -> float:
    session = Session(scenario, 1, folder=None)
    return _race(session.world, {"it": lambda: session.frame((SIDE, SIDE)).paint()}, frames)["it"]


def _in_the_window(scenario: Scenario, speed: float, seconds: float, key: str | None = None) -> dict[str, float]:
    """The real window's own loop, at its default size. A key comes about five times a second, whatever it is doing."""
    from ecotope.systems.render.window import Window

    session = Session(functools.partial(scenario.world, threads=1), 1, speed=speed, clear_series=True, folder=None)
    poll, show, shown, answers = Window.poll, Window.show, list[float](), list[float]()
    began: tuple[float, float, int] | None = None
    pressed, has_arrived = math.inf, False

    def polled(window: Window) -> None:
        nonlocal has_arrived
        poll(window)
        if key and not has_arrived and time.perf_counter() >= pressed:
            window.dashboard.press(key)
            has_arrived = True

    def showed(window: Window, pixels: np.ndarray) -> None:
        nonlocal began, pressed, has_arrived
        show(window, pixels)
        shown.append(now := time.perf_counter())
        if has_arrived:
            answers.append(now - pressed)
        if has_arrived or len(shown) == _WARM_FRAMES:
            pressed, has_arrived = now + random.uniform(0.1, 0.3), False
            began = began or (now, time.thread_time(), session.world.tick)

    with mock.patch.multiple(Window, poll=polled, show=showed):
        Viewer().show(session, lambda: began is not None and time.perf_counter() - began[0] > seconds)
    assert began
    return {
        "frames": (len(shown) - _WARM_FRAMES) / seconds,
        "answer": 1000 * statistics.median(answers or [0]),
        "slowest answer": 1000 * max(answers, default=0),
        "first": began[2],
        "last": session.world.tick,
        "busy": time.thread_time() - began[1],
    }


def _flat_out_share(scenario: Scenario, seconds: float) -> float:
    """The same ticks with no window and with one, by the time of the thread that runs them."""
    seen = _in_the_window(scenario, math.inf, seconds)
    world = scenario.world(1, threads=1, series=False).step(int(seen["first"]))
    began = time.thread_time()
    world.step(int(seen["last"] - seen["first"]))
    return (time.thread_time() - began) / seen["busy"]


def _window_memory(frames: int) -> tuple[float, float]:
    """The whole process's, after half of the frames and after all. By then the snapshots have filled their room."""
    session, held = Session(wolf_sheep.scenario, 1, speed=math.inf, folder=None), []
    dashboard = Dashboard(session, DARK)
    for frame in range(1, frames + 1):
        session.advance(0.0)
        if frame % 100 == 0:
            dashboard.press("i")
        dashboard.paint(Dashboard.SMALLEST)
        if frame in (frames // 2, frames):
            held.append(psutil.Process().memory_info().rss / 1e6)
    return held[0], held[1]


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
