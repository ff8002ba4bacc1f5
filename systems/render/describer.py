"""From a world to its scenes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...ecs import Grid, Scenario, World
from . import hexagons
from .palettes import Palette, Shading
from .scene import Crowd, Key, Lines, Scene
from .styles import KindStyle, has_heading, kind_styles, layer_palettes, link_styles

MOST_LINKS = 20_000
"""Of one name. Of more, an even sample is drawn."""


class Describer:
    """Makes the scenes of one run, and keeps default sizes and colour ranges steady from one to the next."""

    def __init__(self, scenario: Scenario, arena: int = 0) -> None:
        self.restyle(scenario)
        self._arena, self._most = arena, 1
        self._ranges: dict[tuple[str, str], tuple[float, float]] = {}
        if self._links and scenario.space is None:
            from .network_layout import NetworkLayout  # it loads networkx and SciPy

            self._layout = NetworkLayout()

    def restyle(self, scenario: Scenario, looks: Mapping[str, Any] | None = None) -> None:
        """Go on with other settings, which a look may name, or with other looks for the kinds."""
        self.kinds, self._layers = kind_styles(scenario, looks), layer_palettes(scenario)
        self._scenario, self._links = scenario, link_styles(scenario)

    def scene(self, world: World) -> Scene:
        rows = {style.name: world.rows(style.name, self._arena) for style in self.kinds}
        counts = {kind: len(table) for kind, table in rows.items()}
        self._most = max(self._most, sum(counts.values()))
        space = self._scenario.space
        width, height = period = (space.width, space.height) if space else (1.0, 1.0)
        if hexagons.is_hexagonal(space):
            period, (width, height) = (width, height * hexagons.ROW), hexagons.extent(int(width), int(height))
        scene = Scene(int(world.ticks[self._arena]), space, width, height, period, counts, self.kinds)
        links = {style.name: world.links(style.name, self._arena) for style in self._links}
        if space is not None:
            self._place(scene, rows)
        elif links:
            self._lay_out(scene, rows, links)
        else:
            self._line_up(scene, rows)
        for style in self._links:
            self._join(scene, style, links[style.name])
        for palette in self._layers:
            values = world.layer(palette.title, self._arena)
            shading = self._shading("", palette, values)
            scene.layers.append((shading, values))
            scene.keys.append(_layer_keys(shading))
        return scene

    def _place(self, scene: Scene, rows: dict[str, np.ndarray]) -> None:
        for style in self.kinds:
            table = rows[style.name]
            colours, shapes = self._dress(scene, style, table, len(table))
            if style.shape == "line":
                ends = np.column_stack([table[f"segment.{end}"] for end in ("x1", "y1", "x2", "y2")])
                scene.walls.append(Lines(ends, colours, _amount(table, style.amounts.get("size"))))
            elif "position.x" in (table.dtype.names or ()):
                size = style.amounts.get("size", style.amounts.get("body", self._usual_size(scene, style)))
                size = 2 * table["radius.value"] if style.is_disc else size
                place, ids = centres(scene.space, table["position.x"], table["position.y"]), table["id"].copy()
                scene.crowds.append(
                    Crowd(style, table, ids, *place, _amount(table, size), _degrees(table), colours, shapes)
                )
        scene.crowds.sort(key=lambda crowd: np.ndim(crowd.degrees))  # creatures go over things

    def _usual_size(self, scene: Scene, style: KindStyle) -> float:
        if scene.cell_shape:
            return 1.0 if style.shape == scene.cell_shape else 0.8
        return math.sqrt(scene.width * scene.height / max(self._most, 600)) * 0.65

    def _line_up(self, scene: Scene, rows: dict[str, np.ndarray]) -> None:
        """With no space, kinds stand in rows, and each entity's area shows one of its numbers."""
        across = math.ceil(math.sqrt(self._most + len(rows) ** 2 / 4) + len(rows) / 2)
        scene.width = scene.height = across
        first_row = 0
        for style in self.kinds:
            table = rows[style.name]
            numbers = [name for name in self._scenario.rows[style.name].columns if table[name].ndim == 1]
            shown = style.amounts.get("size", numbers[0] if numbers and not style.by else None)
            down, along = np.divmod(np.arange(len(table)), across)
            self._add_unplaced(scene, style, table, along + 0.5, first_row + down + 0.5, shown)
            first_row += -(-len(table) // across)

    def _lay_out(self, scene: Scene, rows: dict[str, np.ndarray], links: dict[str, Any]) -> None:
        """With no space, linked entities stand where springs would hold them."""
        scene.width = scene.height = side = max(3.6 * math.sqrt(self._most), 22)
        ids = np.sort(np.concatenate([table["id"] for table in rows.values()]))
        ends = np.concatenate([np.column_stack([table["source"], table["target"]]) for table in links.values()])
        places = 1 + (side - 2) * self._layout.places(ids, ends, scene.tick)
        for style in self.kinds:
            table = rows[style.name]
            x, y = places[ids.searchsorted(table["id"])].T
            self._add_unplaced(scene, style, table, x, y, style.amounts.get("size"))

    def _join(self, scene: Scene, style: KindStyle, table: dict[str, np.ndarray]) -> None:
        source, target = table["source"], table["target"]
        colours, _ = self._dress(scene, style, table, len(source), charted=False)
        drawn = (source * 0.7548776662 + target * 0.5698402910) % 1 * len(source) < MOST_LINKS  # the same in each frame
        ends = np.hstack([scene.places(source[drawn]), scene.places(target[drawn])])
        parts = colours, _amount(table, style.amounts.get("size"))
        colours, width = (part[drawn] if np.ndim(part) else part for part in parts)
        scene.links.append(Lines(ends, colours, width, self._scenario.links[style.name].directed))

    def _add_unplaced(self, scene: Scene, style: KindStyle, rows: np.ndarray, x: Any, y: Any, shown: Any) -> None:
        """Entities that are about a unit wide. If `shown` names a field, their areas follow it."""
        size, note = np.array(shown if isinstance(shown, float) and self._links else 0.8), ""
        if isinstance(shown, str):
            values, note = rows[shown].astype(float), f" (area: {shown})"
            low, high = self._range(style.name, shown, values)
            if high > low:
                size = (2.0 if self._links else 0.95) * np.sqrt(0.04 + 0.96 * (values - low) / (high - low))
        colours, shapes = self._dress(scene, style, rows, len(rows), note)
        scene.crowds.append(Crowd(style, rows, rows["id"].copy(), x, y, size, -90.0, colours, shapes))

    def _dress(
        self, scene: Scene, style: KindStyle, table: Any, count: int, note: str = "", charted: bool = True
    ) -> tuple[Any, list[tuple[str, Any]]]:
        """The colours and shapes of a table's rows, as a `Crowd` has them. Adds their keys to the scene."""
        palette, one_shape = style.palette, [(style.shape, slice(None))]
        keys = [Key(style.name, style.shape, style.colour, count, note, is_population=charted)]
        scene.keys.append(keys)
        if palette is None:
            return style.colour, one_shape
        shading = self._shading(style.name, palette, table[style.by])
        levels = shading.levels(table[style.by])
        if palette.categories is None:
            keys.append(Key(palette.title, bar=shading))
            return palette.colours[levels], one_shape
        labels, shapes = [*palette.categories.values(), "other"], palette.shapes or [style.shape] * len(palette.colours)
        keys[0] = Key(style.name, count=count, note=note)
        tallies = np.bincount(levels, minlength=len(labels)).tolist()
        for level, tally in enumerate(tallies[: len(labels) - palette.is_complete]):
            colour, is_other = int(palette.colours[level]), level == len(labels) - 1
            keys.append(Key(labels[level], shapes[level], colour, tally, is_population=charted, is_rare=is_other))
        by_shape = [(shape, (np.array(shapes) == shape)[levels]) for shape in dict.fromkeys(palette.shapes)]
        return palette.colours[levels], by_shape or one_shape

    def _shading(self, owner: str, palette: Palette, values: np.ndarray) -> Shading:
        low, high = palette.low, palette.high
        if palette.categories:
            return Shading(palette)
        if low is None or high is None:
            least, most = self._range(owner, palette.title, values)
            low, high = least if low is None else low, most if high is None else high
        return Shading(palette, low, max(low, high))

    def _range(self, owner: str, name: str, values: np.ndarray) -> tuple[float, float]:
        """The finite extremes so far."""
        if values.size:
            low, high = float(values.min()), float(values.max())
            if not (math.isfinite(low) and math.isfinite(high)):
                return self._range(owner, name, values[np.isfinite(values)])
            least, most = self._ranges.get((owner, name), (low, high))
            self._ranges[owner, name] = min(low, least), max(high, most)
        return self._ranges.get((owner, name), (0.0, 0.0))


def _layer_keys(shading: Shading) -> list[Key]:
    palette = shading.palette
    if palette.categories is None:
        return [Key(palette.title, bar=shading)]
    labelled = zip(palette.categories.values(), palette.colours.tolist(), strict=False)
    return [Key(label, "square", colour) for label, colour in labelled]


def centres(space: Any, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where entities at these positions are drawn."""
    if hexagons.is_hexagonal(space):
        return hexagons.centres(x, y)
    return x + 0.5 * isinstance(space, Grid), y + 0.5 * isinstance(space, Grid)


def _amount(table: Any, amount: Any) -> Any:
    return table[amount].astype(float) if isinstance(amount, str) else amount


def _degrees(rows: np.ndarray) -> Any:
    fields = rows.dtype.names or ()
    if "heading.degrees" in fields:
        return rows["heading.degrees"].astype(float)
    if has_heading(fields):
        return np.degrees(np.arctan2(rows["velocity.y"], rows["velocity.x"], dtype=np.float32), dtype=float)
    return -90.0
