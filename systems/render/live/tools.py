"""What a click or a drag on the arena does: look, move an entity, drop new ones, or paint a layer."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ....components import Position
from ....ecs import EcotopeError, Grid, World
from ..legend import round_up
from . import widgets
from .files import Files
from .playback import Playback
from .stage import Stage
from .widgets import Widget

LOOK, MOVE, DROP, PAINT = "look", "move", "drop", "paint"
USUAL_GENOME = "the usual"
_HINTS = {
    LOOK: "Click to inspect. Drag to pan.",
    MOVE: "Drag an entity. Or aim with the arrows, and Enter brings the inspected one.",
    DROP: "Click or drag to drop. Or aim with the arrows and press Enter.",
    PAINT: "Click or drag to paint. Or aim with the arrows and press Enter.",
}
_LONGEST_CLICK = 4  # pixels; a press that moves further is a drag
_DROPS_APART = 16  # pixels
_MOST_DABS = 16  # for one movement of the pointer


class Tools:
    """It works in the pixels of the last frame. `drag` says whether it has panned."""

    def __init__(
        self, playback: Playback, stage: Stage, change: Callable[..., Any], select: Callable[[int | None], None]
    ) -> None:
        self._playback, self._stage, self._change, self._select = playback, stage, change, select
        self.tool, self.kind, self.genome, self.layer = LOOK, "", USUAL_GENOME, ""
        self._last: tuple[float, float] | None = None  # where the pointer last had an effect, while it is down
        self._is_drag, self._held = False, None

    def begin(self, world: World, files: Files | None) -> None:
        scenario, self._files, self._last = world.scenario, files, None
        self.kinds = [kind for kind, rows in scenario.rows.items() if Position in rows.components]
        self._tools = [LOOK, *[MOVE, DROP] * bool(self.kinds), *[PAINT] * bool(scenario.layers)]
        self.tool = self.tool if self.tool in self._tools else LOOK
        self.choose_kind(self.kind if self.kind in self.kinds else next(iter(self.kinds), ""))
        scene = self._stage.shown
        self._place = scene.width / 2, scene.height / 2
        if scenario.layers:
            widest = round_up(max(scene.width, scene.height) / 5)
            step = 1 if isinstance(scenario.space, Grid) else widest / 100
            self._radii, self.radius = (0, widest, step), step * max(round(widest / step / 5), 1)
            self._choose_layer(self.layer if self.layer in scenario.layers else next(iter(scenario.layers)))

    @property
    def cursor(self) -> tuple[float, float, float] | None:
        return None if self.tool == LOOK else (*self._place, self.radius if self.tool == PAINT else 0.0)

    def controls(self) -> Iterator[Widget]:
        def set_to(name: str) -> Any:
            return functools.partial(setattr, self, name)

        if len(self._tools) > 1:
            yield widgets.choice("tool", "Tool", self.tool, self._tools, set_to("tool"), key="t")
        if self.tool == DROP:
            yield widgets.choice("drop kind", "Kind", self.kind, self.kinds, self.choose_kind)
            if len(self._genomes) > 1:
                yield widgets.choice("drop genome", "Genome", self.genome, self._genomes, set_to("genome"))
        if self.tool == PAINT:
            world = self._playback.world
            yield widgets.choice("paint layer", "Layer", self.layer, world.scenario.layers, self._choose_layer)
            if names := self._categories:
                label = next((name for name in names if names[name] == self.value), next(iter(names)))
                yield widgets.choice("paint value", "Value", label, names, lambda one: set_to("value")(names[one]))
            else:
                whole = world.layer(self.layer).dtype.kind != "f"
                yield widgets.number("paint value", "Value", self.value, set_to("value"), whole=whole)
            yield widgets.slider("paint radius", "Radius", self.radius, self._radii, set_to("radius"))
        yield widgets.text("hint", _HINTS[self.tool], "muted")

    def choose_kind(self, kind: str, genome: str | None = None) -> None:
        """It also looks again for saved genomes."""
        champions = self._playback.world.scenario.champions.get(kind, {})
        saved = self._files.genomes(kind) if self._files and kind else {}
        self.kind, self._genomes = kind, {USUAL_GENOME: None, **{name: name for name in champions}, **saved}
        self.genome = next(one for one in (genome, self.genome, USUAL_GENOME) if one in self._genomes) or USUAL_GENOME

    def _choose_layer(self, layer: str) -> None:
        """The value is at first the highest of its scale."""
        shading, cells = next(one for one in self._stage.scene.layers if one[0].palette.title == layer)
        self._categories = {name: value for value, name in (shading.palette.categories or {}).items()}
        highest = next(reversed(self._categories.values())) if self._categories else shading.high or 1
        self.layer, self.value = layer, float(f"{highest:.3g}") if cells.dtype.kind == "f" else int(highest)

    # The pointer

    def press(self, x: float, y: float) -> None:
        self._last, self._is_drag, self._held = (x, y), False, None
        if self.tool != LOOK:
            self._place = self._stage.lens.to_world(x, y)
        if self.tool == MOVE and (held := self._stage.entity_at(x, y)):
            self._select(held)
            self._held = held  # type: ignore[assignment]
        elif self.tool in (DROP, PAINT) and self._stage.lens.arena(self._stage.shown).holds(x, y):
            self.use(None)

    def drag(self, x: float, y: float) -> bool:
        if self._last is None:
            return False
        (left, top), lens = self._last, self._stage.lens
        distance = math.dist(self._last, (x, y))
        if distance <= (_DROPS_APART if self.tool == DROP else 0 if self._is_drag else _LONGEST_CLICK):
            return False
        self._last, self._is_drag = (x, y), True
        if self.tool == LOOK or (self.tool == MOVE and self._held is None):
            self._stage.pan(x - left, y - top)
            return True
        dabs = math.ceil(distance / (max(self.radius, 0.5) * lens.scale)) if self.tool == PAINT else 1
        for share in np.linspace(0, 1, min(dabs, _MOST_DABS) + 1)[1:].tolist():
            at = left + share * (x - left), top + share * (y - top)
            before, self._place = self._stage.position(*self._place), lens.to_world(*at)
            is_inside = self.tool == MOVE or lens.arena(self._stage.shown).holds(*at)
            if is_inside and self._stage.position(*self._place) != before:
                with contextlib.suppress(EcotopeError):  # a full cell is passed over, and the held one may have died
                    self.use(self._held)
        return False

    def release(self, x: float, y: float) -> None:
        if self._last and not self._is_drag and self.tool == LOOK:
            self._select(self._stage.entity_at(x, y))
        self._last = None

    # The keyboard

    def aim(self, across: int, down: int) -> None:
        """By a cell, or by a few pixels if cells are smaller than that."""
        scene = self._stage.shown
        step = max(12 / self._stage.lens.scale, bool(scene.cell_shape))
        x, y = self._place[0] + across * step, self._place[1] + down * step
        self._place = min(max(x, 0), scene.width), min(max(y, 0), scene.height)

    def use(self, id: int | None) -> None:
        """Act at the cursor. `id` is the entity to move."""
        arena, at = self._playback.arena, self._stage.position(*self._place)
        if self.tool == PAINT:
            self._change(World.paint, self.layer, *at, self.radius, self.value, arena=arena)
        elif self.tool == DROP:
            self._change(World.drop, self.kind, *at, genome=self._genomes[self.genome], arena=arena)
        elif id is None:
            raise EcotopeError("there is nothing to move. Inspect an entity first, with I.")
        else:
            self._change(World.move, id, *at, arena=arena)
