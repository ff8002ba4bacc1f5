"""What one arena looks like at one tick, as arrays. Pictures, videos and the window all draw this."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...ecs import Grid, Scenario, World
from .styles import KindStyle, LayerStyle, has_heading, styles_of


@dataclass(frozen=True)
class Crowd:
    """The living entities of one kind, in the order of their ids and in world units."""

    style: KindStyle
    rows: np.ndarray
    ids: np.ndarray
    x: np.ndarray
    y: np.ndarray
    size: Any
    degrees: Any
    """Each of these two is an array, or one number for all."""

    def amount(self, part: str, which: Any) -> np.ndarray | None:
        """The look's `sight`, `half_angle`, `danger` or `body` for some of the entities."""
        amount = self.style.amounts.get(part)
        if amount is None:
            return None
        return self.rows[amount][which].astype(float) if isinstance(amount, str) else np.full(len(which), amount)


@dataclass(frozen=True)
class Shading:
    """A layer's cells, and the values at the ends of its colours."""

    style: LayerStyle
    values: np.ndarray
    low: float
    high: float


@dataclass
class Scene:
    """Its rows and layers are the world's own memory, good until the world moves on. The rest are copies."""

    tick: int
    space: Any
    width: float
    height: float
    counts: dict[str, int]
    kinds: list[KindStyle]
    layers: list[Shading]
    crowds: list[Crowd] = field(default_factory=list)
    walls: list[tuple[KindStyle, np.ndarray]] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    """What the legend adds about a kind."""

    @property
    def wraps(self) -> bool:
        return bool(self.space and self.space.wrap)

    def find(self, id: int) -> tuple[Crowd, int] | None:
        for crowd in self.crowds:
            at = int(np.searchsorted(crowd.ids, id))
            if at < len(crowd.rows) and crowd.ids[at] == id:
                return crowd, at
        return None

    def places(self, ids: np.ndarray) -> np.ndarray:
        """An (x, y) for each id; NaN for those that are gone."""
        places = np.full((len(ids), 2), np.nan)
        for crowd in self.crowds:
            if len(crowd.rows):
                at = np.minimum(np.searchsorted(crowd.ids, ids), len(crowd.rows) - 1)
                found = crowd.ids[at] == ids
                places[found] = np.column_stack([crowd.x[at], crowd.y[at]])[found]
        return places


class Describer:
    """Makes the scenes of one run, and keeps default sizes and colour ranges steady from one to the next."""

    def __init__(self, scenario: Scenario, arena: int = 0) -> None:
        self.kinds, self.layers = styles_of(scenario)
        self._scenario, self._arena = scenario, arena
        self._ranges: dict[str, tuple[float, float]] = {}
        self._most = 1

    def scene(self, world: World) -> Scene:
        rows = {style.name: world.rows(style.name, self._arena) for style in self.kinds}
        counts = {kind: len(table) for kind, table in rows.items()}
        self._most = max(self._most, sum(counts.values()))
        space = self._scenario.space
        width, height = (space.width, space.height) if space else (1.0, 1.0)
        layers = [self._shading(style, world.layer(style.name, self._arena)) for style in self.layers]
        scene = Scene(int(world.ticks[self._arena]), space, width, height, counts, self.kinds, layers)
        if space is None:
            self._line_up(scene, rows)
            return scene
        for style in self.kinds:
            table = rows[style.name]
            if style.shape == "line":
                ends = np.column_stack([table[f"segment.{end}"] for end in ("x1", "y1", "x2", "y2")])
                scene.walls.append((style, ends))
            elif "position.x" in (table.dtype.names or ()):
                scene.crowds.append(self._placed(scene, style, table))
        scene.crowds.sort(key=lambda crowd: np.ndim(crowd.degrees))  # creatures go over things
        return scene

    def _placed(self, scene: Scene, style: KindStyle, rows: np.ndarray) -> Crowd:
        on_grid = isinstance(scene.space, Grid)
        size: Any = style.amounts.get("size", style.amounts.get("body"))
        if size is None and on_grid:
            size = 1.0 if style.shape == "square" else 0.8
        elif size is None:
            size = math.sqrt(scene.width * scene.height / max(self._most, 600)) * 0.65
        elif isinstance(size, str):
            size = rows[size].astype(float)
        x, y = (rows[f"position.{axis}"] + 0.5 * on_grid for axis in "xy")
        return Crowd(style, rows, rows["id"].copy(), x, y, size, _degrees(rows))

    def _line_up(self, scene: Scene, rows: dict[str, np.ndarray]) -> None:
        """With no space, kinds stand in rows, and each entity's area shows one of its numbers."""
        across = math.ceil(math.sqrt(self._most + len(rows) ** 2 / 4) + len(rows) / 2)
        scene.width = scene.height = across
        first_row = 0
        for style in self.kinds:
            table, size = rows[style.name], np.array(0.8)
            numbers = [name for name in self._scenario.rows[style.name].columns if table[name].ndim == 1]
            shown = style.amounts.get("size", numbers[0] if numbers else None)
            if isinstance(shown, str) and len(table):
                values = table[shown].astype(float)
                low, high = self._range(f"{style.name}.{shown}", values)
                size = 0.95 * np.sqrt(0.04 + 0.96 * (values - low) / ((high - low) or 1))
                size = size if high > low else np.array(0.8)
                scene.notes[style.name] = f"area: {shown}"
            down, along = np.divmod(np.arange(len(table)), across)
            scene.crowds.append(
                Crowd(style, table, table["id"].copy(), along + 0.5, first_row + down + 0.5, size, -90.0)
            )
            first_row += -(-len(table) // across)

    def _shading(self, style: LayerStyle, values: np.ndarray) -> Shading:
        low, high = style.low, style.high
        if low is None or high is None:
            least, most = self._range(style.name, values)
            low, high = least if low is None else low, most if high is None else high
        return Shading(style, values, low, max(low, high))

    def _range(self, name: str, values: np.ndarray) -> tuple[float, float]:
        """The finite extremes so far."""
        low, high = float(values.min()), float(values.max())
        if not math.isfinite(high - low):
            finite = values[np.isfinite(values)]
            low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
        least, most = self._ranges.get(name, (low, high))
        self._ranges[name] = min(low, least), max(high, most)
        return self._ranges[name]


def _degrees(rows: np.ndarray) -> Any:
    fields = rows.dtype.names or ()
    if "heading.degrees" in fields:
        return rows["heading.degrees"].astype(float)
    if has_heading(fields):
        return np.degrees(np.arctan2(rows["velocity.y"], rows["velocity.x"], dtype=np.float32), dtype=float)
    return -90.0
