"""The picture of the arena: where the camera is, what decides the colours, and the key to them."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....components import Look
from ....ecs import Grid, Scenario
from ...species import coloured_by_species
from .. import hexagons
from ..arena import paint_arena
from ..camera import Camera, Lens
from ..canvas import Box, Canvas
from ..colours import ACCENT, Theme, css
from ..describer import Describer
from ..legend import number, ramp
from ..scene import Crowd, Key, Scene
from ..styles import single_fields
from . import widgets
from .playback import Playback
from .widgets import Widget

USUAL, SPECIES = "as the scenario says", "species"
_NEAR = 12  # pixels within which a click finds an entity, however small that is


@dataclass(frozen=True)
class Frame:
    """A copy of all that a picture needs. It can be painted on any thread, while the world moves on."""

    scene: Scene
    size: tuple[int, int]
    lens: Lens
    theme: Theme
    lines: bool
    chosen: int | None
    cursor: tuple[float, float, float] | None
    """Where a tool would act, and its radius, in the scene's units."""

    def paint(self) -> Canvas:
        canvas, lens = Canvas(*self.size), self.lens
        canvas.fill(canvas.box, self.theme.page)
        paint_arena(canvas, self.scene, lens, self.theme, self.lines, self.chosen)
        if found := self.chosen and self.scene.find(self.chosen):
            crowd, at = found
            size = np.broadcast_to(crowd.size, crowd.x.shape)[at]
            self._ring(canvas, *lens.to_screen(crowd.x[at], crowd.y[at]), size * lens.scale * 0.7 + 5)
        if self.cursor:
            x, y = lens.to_screen(*self.cursor[:2])
            for colour, width in (self.theme.floor, 3.6), (self.theme.ink, 1.4):
                canvas.lines([x - 8, y, x + 8, y, x, y - 8, x, y + 8], colour, width)
            if self.cursor[2]:
                self._ring(canvas, x, y, self.cursor[2] * lens.scale)
        return canvas

    def _ring(self, canvas: Canvas, x: float, y: float, radius: float) -> None:
        turns = np.linspace(0, 2 * math.pi, 49)
        for colour, width in (0xFF1A2029, 4.0), (ACCENT, 2.0):  # it shows on any floor
            canvas.curves(x + radius * np.cos(turns), y + radius * np.sin(turns), colour, width)


class Stage:
    def __init__(self, playback: Playback, lines: bool) -> None:
        self._playback, self.lines, self.camera, self.colour_by = playback, lines, Camera(), USUAL
        self.box = Box(0, 0, 800, 800)
        """The frame that pointers are aimed at."""

    def begin(self, describer: Describer, scenario: Scenario) -> None:
        """Turn to another run, keeping the camera."""
        self._describer, self._styled, self._seen = describer, (scenario, USUAL), None
        self._fields = {kind: plain_fields(scenario, kind) for kind in scenario.kinds}
        fields = dict.fromkeys(name for names in self._fields.values() for name in names)
        self._colourings = [USUAL, *[SPECIES] * ("species.colour" in fields), *fields]
        self.colour_by = self.colour_by if self.colour_by in self._colourings else USUAL
        self.shown: Scene = self.scene
        """That of the last frame. Its places and ids are still good, and are what the user points at."""

    @property
    def scene(self) -> Scene:
        """Of the world as it is now."""
        world = self._playback.world
        if self._styled != (style := (world.scenario, self.colour_by)):
            self._describer.restyle(world.scenario, self._looks(world.scenario))
            self._styled, self._seen = style, None
        if self._seen != (state := self._playback.state):
            self._scene, self._seen = self._describer.scene(world), state  # type: ignore[assignment]
        return self._scene

    @property
    def lens(self) -> Lens:
        return self.camera.lens(self.shown, self._view)

    @property
    def _view(self) -> Box:
        return self.box.inset(2)

    def frame(self, size: tuple[int, int], theme: Theme, chosen: int | None, follows: bool, cursor: Any) -> Frame:
        self.box, self.shown = Box(0, 0, *size), (scene := self.scene)
        if follows and chosen and (found := scene.find(chosen)):
            self.camera.x, self.camera.y = found[0].x[found[1]] / scene.width, found[0].y[found[1]] / scene.height
        crowds = [
            dataclasses.replace(crowd, colours=_on_floor(scene, theme, crowd.colours)).detached(
                self.lines or bool(chosen)
            )
            for crowd in scene.crowds
        ]
        copy = dataclasses.replace(scene, crowds=crowds, layers=[(one, cells.copy()) for one, cells in scene.layers])
        return Frame(copy, size, self.lens, theme, self.lines, chosen, cursor)

    # What the user does

    def controls(self) -> list[Widget]:
        def set_to(name: str) -> Any:
            return lambda value: setattr(self, name, value)

        return [
            widgets.choice("colour", "Colour by", self.colour_by, self._colourings, set_to("colour_by"), key="v"),
            widgets.switch("lines", "Lines of sight", self.lines, set_to("lines"), key="l"),
            widgets.button("zoom in", "Zoom in", lambda: self.zoom(2, *self.box.centre), key="z"),
            widgets.button("zoom out", "Zoom out", lambda: self.zoom(-2, *self.box.centre), key="x"),
        ]

    def zoom(self, notches: float, x: float, y: float) -> None:
        self.camera.magnify(self.shown, self._view, 1.2**notches, x, y)

    def pan(self, dx: float, dy: float) -> None:
        self.camera.pan(self.shown, self._view, dx, dy)

    def entity_at(self, x: float, y: float) -> int | None:
        """The id of the nearest that is under a pixel."""
        lens, nearest, id = self.lens, math.inf, None
        for crowd in self.shown.crowds:
            across, down = lens.to_screen(crowd.x, crowd.y)
            distances = np.hypot(across - x, down - y)
            hits = np.flatnonzero(distances <= np.maximum(crowd.size * lens.scale * 0.7, _NEAR))
            if len(hits) and distances[at := hits[distances[hits].argmin()]] <= nearest:
                nearest, id = distances[at], int(crowd.ids[at])
        return id

    def position(self, x: float, y: float) -> tuple[Any, Any]:
        """The position in the space that is nearest to a place of the scene."""
        space = self.shown.space
        if hexagons.is_hexagonal(space):
            x, y = (int(part) for part in hexagons.cells_at(np.array(x), np.array(y)))
        x, y = (min(max(at, 0.0), math.nextafter(side, 0)) for at, side in ((x, space.width), (y, space.height)))
        return (int(x), int(y)) if isinstance(space, Grid) else (float(x), float(y))

    # The key

    def legend(self, theme: Theme) -> Iterator[Widget]:
        scene = self.scene
        keys = (key for keys in scene.keys for key in keys if key.count or not key.is_rare)
        entries = [_entry(key, scene, theme) for key in keys]
        for entry in entries if self.colour_by == SPECIES else ():
            if entry["label"] == "colour" and "ramp" in entry:  # its numbers only pick the colours
                entry |= {"label": SPECIES, "low": "", "high": ""}
        yield widgets.legend("legend", entries)

    def _looks(self, scenario: Scenario) -> dict[str, Any]:
        looks, by = dict(scenario.looks), "species.colour" if self.colour_by == SPECIES else self.colour_by
        for kind in (kind for kind, fields in self._fields.items() if by in fields):
            look = looks.get(kind, Look())
            if look.by != by:
                shape = look.shape if isinstance(look.shape, str) else None
                look = dataclasses.replace(look, colour=None, shape=shape, by=by, low=None, high=None)
            looks[kind] = coloured_by_species(look) if self.colour_by == SPECIES else look
        return looks


def plain_fields(scenario: Scenario, kind: str) -> dict[str, Any]:
    """Those that hold one number. The brain's bookkeeping would tell nobody anything."""
    return {name: one for name, one in single_fields(scenario.rows[kind]).items() if not name.startswith("brain.")}


def creatures_first(crowds: list[Crowd]) -> list[Crowd]:
    """Those with a heading, or else all that have members."""
    crowds = [crowd for crowd in crowds if len(crowd.ids)]
    return [crowd for crowd in crowds if np.ndim(crowd.degrees)] or crowds


def _on_floor(scene: Scene, theme: Theme, colours: Any) -> Any:
    """A kind's one colour may have been chosen for another background."""
    is_covered = scene.layers and scene.layers[0][0].palette.opacities.min() > 0.5
    return colours if is_covered or np.ndim(colours) else theme.legible(colours)


def _entry(key: Key, scene: Scene, theme: Theme) -> dict[str, Any]:
    entry: dict[str, Any] = {"label": key.label + key.note, "count": key.count}
    if key.shape:
        is_kind = any(key.label == style.name for style in scene.kinds)
        entry |= {"shape": key.shape, "colour": css(_on_floor(scene, theme, key.colour) if is_kind else key.colour)}
    if key.bar:
        colours = [css(colour) for colour in ramp(key.bar.palette, theme)]
        entry |= {"ramp": colours, "low": number(key.bar.low, 3), "high": number(key.bar.high, 3)}
    return entry
