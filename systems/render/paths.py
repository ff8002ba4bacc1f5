"""Where a world's agents went, and the arena as they found it, as JSON data that can be drawn without the scenario."""

import base64
from typing import Any, Literal

import numpy as np
import pydantic

from ...ecs import EcotopeError, Grid, Plane, World
from .canvas import SHAPES
from .checks import check_ticks
from .describer import Describer, centres
from .palettes import Palette, Shading
from .scene import Crowd, Lines, Scene
from .styles import KindStyle

MOST_PATHS = 30
"""Of each kind."""


class _Data(pydantic.BaseModel, allow_inf_nan=False, defer_build=True):
    pass


class Track(_Data):
    kind: str
    colour: int
    everyone: int
    """How many of the kind there were."""
    places: list[list[tuple[float, float]]]
    """Those of each agent that was followed, tick by tick until its death."""


class _Marks(_Data):
    shape: Literal[SHAPES]  # type: ignore[valid-type]
    rows: list[tuple[float, float, float, float, int]]
    """x, y, size, degrees and colour."""


class _Lines(_Data):
    is_wall: bool
    directed: bool
    has_widths: bool
    rows: list[tuple[float, float, float, float, float, int]]
    """Both ends, width and colour."""


class _Layer(_Data):
    levels: str
    """A 16-bit number for each cell, in base 64."""
    shape: tuple[int, int]
    shades: list[tuple[int, float]]
    """The colour and opacity of each level."""


class Paths(_Data):
    first_tick: int
    ticks: int
    tracks: list[Track]
    on_grid: bool
    space: dict[str, Any]
    sides: tuple[pydantic.PositiveFloat, pydantic.PositiveFloat]
    period: tuple[pydantic.PositiveFloat, pydantic.PositiveFloat]
    marks: list[_Marks]
    lines: list[_Lines]
    layers: list[_Layer]

    def scene(self) -> Scene:
        """The arena as it began. Raises ValueError if the parts do not fit each other."""
        space = (Grid if self.on_grid else Plane)(**self.space)
        scene = Scene(self.first_tick, space, *self.sides, self.period, {}, [])
        for marks in self.marks:
            x, y, size, degrees, colours = np.array(marks.rows, float).reshape(-1, 5).T
            colours = colours.astype(np.uint32)
            style, shapes = KindStyle("", 0, marks.shape, {}), [(marks.shape, slice(None))]
            size = size[0] if len(set(size)) == 1 else size
            scene.crowds.append(Crowd(style, x, np.arange(len(x)), x, y, size, degrees, colours, shapes))
        for lines in self.lines:
            rows = np.array(lines.rows, float).reshape(-1, 6)
            widths = rows[:, 4] if lines.has_widths else None
            drawn = Lines(rows[:, :4], rows[:, 5].astype(np.uint32), widths, lines.directed)
            (scene.walls if lines.is_wall else scene.links).append(drawn)
        for layer in self.layers:
            colours, opacities = np.array(layer.shades, float).reshape(-1, 2).T.copy()
            levels = np.frombuffer(base64.b64decode(layer.levels), "<u2").reshape(layer.shape)
            if levels.max() >= len(colours) or layer.shape != self.layers[0].shape:
                raise ValueError("a layer does not fit")
            palette = Palette("", colours.astype(np.uint32), opacities)
            scene.layers.append((Shading(palette, 0, len(colours) - 1), levels))
        return scene


def trace_paths(world: World, ticks: int | None = None, arena: int = 0) -> Paths:
    """Step the world on, and follow the agents that it has now."""
    ticks = check_ticks(world.scenario.ticks if ticks is None else ticks)
    if (space := world.scenario.space) is None:
        raise EcotopeError("this scenario has no space, so its agents have no paths.")
    start = Describer(world.scenario, arena).scene(world.step(0))
    shape = ("neighbours",) if isinstance(space, Grid) else ()
    backdrop: dict[str, Any] = {
        "on_grid": isinstance(space, Grid),
        "space": {name: getattr(space, name) for name in ("width", "height", "wrap", "see_across", *shape)}
        | ({} if shape else {"cell": space.layer_cell}),
        "sides": (start.width, start.height),
        "period": start.period,
        "marks": [_marks(crowd, *part) for crowd in start.crowds for part in crowd.shapes],
        "lines": [_lines(lines, True) for lines in start.walls] + [_lines(lines, False) for lines in start.links],
        "layers": [_layer(*layer) for layer in start.layers],
    }
    tracks = _follow(world, start, ticks, arena)
    return Paths(first_tick=start.tick, ticks=int(world.ticks[arena]) - start.tick, tracks=tracks, **backdrop)


def _follow(world: World, start: Scene, ticks: int, arena: int) -> list[Track]:
    """The kinds that act; and of those, the ones that move, if any does."""
    kinds = world.scenario.agents or world.scenario.brains or world.scenario.kinds
    crowds = [crowd for crowd in start.crowds if crowd.style.name in kinds and len(crowd.ids)]
    places = [
        {id: [(x, y)] for id, x, y in zip(*(part[:MOST_PATHS].tolist() for part in (c.ids, c.x, c.y)), strict=True)}
        for c in crowds
    ]
    for _ in range(ticks):
        if world.stopped[arena]:
            break
        world.step()
        for crowd, followed in zip(crowds, places, strict=True):
            oldest = world.rows(crowd.style.name, arena)[:MOST_PATHS]
            x, y = centres(start.space, oldest["position.x"], oldest["position.y"])
            for id, place in zip(oldest["id"].tolist(), zip(x.tolist(), y.tolist(), strict=True), strict=True):
                if id in followed:
                    followed[id].append(place)
    tracks = [
        Track(kind=crowd.style.name, colour=crowd.style.colour, everyone=len(crowd.ids), places=[*followed.values()])
        for crowd, followed in zip(crowds, places, strict=True)
    ]
    return [track for track in tracks if any(len(set(path)) > 1 for path in track.places)] or tracks


def _marks(crowd: Crowd, shape: str, which: Any) -> dict[str, Any]:
    parts = np.broadcast_arrays(crowd.x, crowd.y, crowd.size, crowd.degrees, crowd.colours)
    return {"shape": shape, "rows": _finite(np.column_stack(parts)[which])}


def _lines(lines: Lines, is_wall: bool) -> dict[str, Any]:
    has_widths = lines.width is not None
    parts = np.broadcast_arrays(*lines.ends.T, lines.width if has_widths else 0.0, lines.colours)
    rows = _finite(np.column_stack(parts))
    return {"is_wall": is_wall, "directed": lines.directed, "has_widths": has_widths, "rows": rows}


def _layer(shading: Shading, values: np.ndarray) -> dict[str, Any]:
    shades = zip(shading.palette.colours.tolist(), shading.palette.opacities.tolist(), strict=True)
    levels = base64.b64encode(shading.levels(values).astype("<u2").tobytes()).decode()
    return {"levels": levels, "shape": values.shape, "shades": list(shades)}


def _finite(rows: np.ndarray) -> list[Any]:
    """The others would not be drawn."""
    return rows[np.isfinite(rows).all(axis=1)].tolist()
