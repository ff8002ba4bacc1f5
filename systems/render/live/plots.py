"""The curves of a run's counts and series, and the histogram of a field."""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....ecs import EcotopeError, World
from ..colours import DISTINCT, Theme, css, pixel
from ..palettes import Values
from ..scene import Key, Scene
from ..trace import Trace, worth_charting
from . import widgets
from .playback import Playback
from .stage import Stage, plain_fields
from .widgets import Section, Widget

NOTHING = "nothing"
_MOST_KEPT = 1000  # rows of the world's own series, where those are cleared
_MOST_MARKS, _MOST_BARS = 60, 30


class Plots:
    def __init__(self, playback: Playback, stage: Stage, clears: bool) -> None:
        """With `clears`, the world's own series are dropped once they have been read."""
        self._playback, self._stage, self._clears = playback, stage, clears
        self.histogram_of = NOTHING

    def begin(self, world: World) -> None:
        scenario = world.scenario
        self._names = list(world.history.series_names if world.history.keeps_series else scenario.kinds)
        self._trace, self._by_category = Trace(), Trace()
        self._labels: list[Any] = []
        self._fields: dict[str, tuple[str | None, Values]] = {}  # by option: the kind, or None for a layer
        for kind in scenario.kinds:
            fields = plain_fields(scenario, kind) | {"age": Values("age", np.dtype(int))}
            self._fields |= {f"{kind}: {name}": (kind, values) for name, values in fields.items()}
        for name in scenario.layers:
            self._fields[f"layer: {name}"] = None, Values(name, world.layer(name).dtype)
        self.histogram_of = self.histogram_of if self.histogram_of in self._fields else NOTHING
        self.sample()
        self.sample_categories(self._stage.scene)

    def sample(self) -> None:
        """Read the ticks that have run since the last call. Of a world that keeps no series, only the present."""
        self._trace.add_many(self._playback.tick, rows := self._latest_rows())
        if self._clears and len(rows) > _MOST_KEPT:
            with contextlib.suppress(EcotopeError):  # a recorder takes them away
                self._playback.world.series(self._playback.arena, clear=True)

    def _latest_rows(self) -> np.ndarray:
        world, arena = self._playback.world, self._playback.arena
        if world.history.keeps_series:
            return world.history.kept_series(arena)
        return np.array([list(world.counts(arena).values())], float)

    def _so_far(self) -> tuple[np.ndarray, np.ndarray]:
        """Up to the tick on show. If that is in the past, the trace may since have dropped it."""
        ticks, values = self._trace.until(tick := self._playback.tick)
        if len(ticks) and ticks[-1] < tick and len(rows := self._latest_rows()):
            return np.append(ticks, tick), np.vstack([values, rows[-1]])
        return ticks, values

    def cut(self, tick: int) -> None:
        self._trace.cut(tick)
        self._by_category.cut(tick)

    def sample_categories(self, scene: Scene) -> list[Key]:
        """No series counts those that a look tells apart, so they are counted as they are shown."""
        keys = _categories(scene)
        if self._labels != (labels := [self._stage.colour_by, *(key.label for key in keys)]):
            self._labels, self._by_category = labels, Trace()
        self._by_category.add(scene.tick, [key.count for key in keys])
        return keys

    def sections(self, theme: Theme) -> Iterator[Section]:
        kinds = len(self._playback.world.scenario.kinds)
        labels = {key.label for key in _categories(self._stage.shown) if not key.is_rare}
        in_series = bool(labels) and labels <= {name.partition(".")[2] for name in self._names}
        if not in_series or np.ptp(self._trace.until(math.inf)[1][:, :kinds], axis=0).any():
            yield widgets.section("counts", "Counts", [functools.partial(self._counts, not in_series, theme)])
        if charts := _charts(self._names[kinds:]):
            yield widgets.section("series", "Series", [functools.partial(self._series, charts, theme)])
        choose = functools.partial(setattr, self, "histogram_of")
        field = widgets.choice("histogram of", "Of", self.histogram_of, [NOTHING, *self._fields], choose, key="g")
        yield widgets.section("histogram", "Histogram", [field, functools.partial(self._histogram, theme)])

    def _counts(self, by_category: bool, theme: Theme) -> Iterator[Widget]:
        scene = self._stage.scene
        keys = self.sample_categories(scene) if by_category else []
        ticks, values = self._so_far()
        kinds = [(style.name, style.colour, values[:, self._names.index(style.name)]) for style in scene.kinds]
        if keys:
            seen, counts = self._by_category.until(scene.tick)
            lines = [
                (key.label, key.colour, y) for key, y in zip(keys, counts.T, strict=True) if y.any() or not key.is_rare
            ]
            yield self._curves("categories", "", seen, lines, theme)
        if kinds and len(ticks):
            counts = np.column_stack([y for *_, y in kinds])
            if not keys or np.ptp(counts, axis=0).any():
                lines = [line for line, is_shown in zip(kinds, worth_charting(counts), strict=True) if is_shown]
                yield self._curves("kinds", "", ticks, lines, theme)

    def _series(self, charts: dict[str, list[str]], theme: Theme) -> Iterator[Widget]:
        ticks, values = self._so_far()
        drawn = {key.label: key.colour for key in _categories(self._stage.shown)}
        for title, names in charts.items():
            lines = [
                (name, drawn.get(name.partition(".")[2], pixel(usual)), values[:, self._names.index(name)])
                for name, usual in zip(names, itertools.cycle(DISTINCT))
            ]
            yield self._curves(f"series {title}", "", ticks, lines, theme)

    def _curves(self, id: str, label: str, ticks: np.ndarray, lines: list[Any], theme: Theme) -> Widget:
        lines = [(name, css(theme.legible(colour)), y) for name, colour, y in lines]
        return widgets.curves(id, label, ticks, lines, self._marks(ticks))

    def _marks(self, ticks: np.ndarray) -> list[tuple[int, str]]:
        """Of interventions that lie too close to tell apart, as those of one drag do, the last."""
        made = self._playback.world.interventions
        if not (made and len(ticks)):
            return []
        gap = max((ticks[-1] - ticks[0]) // _MOST_MARKS, 1)
        last = {one.tick // gap: one for one in made if one.tick >= ticks[0]}
        return [(one.tick, str(one)) for one in last.values()]

    def _histogram(self, theme: Theme) -> Iterator[Widget]:
        if self.histogram_of == NOTHING:
            return
        world, arena, (kind, field) = self._playback.world, self._playback.arena, self._fields[self.histogram_of]
        colour = next((style.colour for style in self._stage.scene.kinds if style.name == kind), pixel(DISTINCT[0]))
        if kind is None:
            values = world.layer(field.name, arena).ravel()
        else:
            rows = world.rows(kind, arena)
            values = self._playback.tick - rows["born"] if field.name == "age" else rows[field.name]
        names = field.categories
        edges, counts = (range(len(names) + 1), [(values == one).sum() for one in names]) if names else binned(values)
        yield widgets.bars("bars", "", edges, counts, css(theme.legible(colour)), list(names.values()) or None)


def binned(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges at round numbers, which hold still from one tick to the next, and how many values lie between them."""
    is_whole, values = values.dtype.kind != "f", np.array(values, float)
    values = values if (known := np.abs(values) < 1e300).all() else values[known]
    if not len(values):
        return np.array([0, 1]), np.array([0])
    low, high = values.min(), values.max()
    least = max((high - low) / _MOST_BARS or abs(high) / 10 or 1, abs(high) * 1e-12, 1e-300, is_whole)
    unit = 10.0 ** math.floor(math.log10(least))
    width = next(unit * step for step in (1, 2, 5, 10) if unit * step >= least)
    width = 1 if is_whole and high == low else width
    bins = np.floor(values / width)
    counts = np.bincount((bins - (first := bins.min())).astype(np.intp))
    return (first + np.arange(len(counts) + 1)) * width, counts


def _categories(scene: Scene) -> list[Key]:
    kinds = {style.name for style in scene.kinds}
    return [key for key in scene.populations if key.label not in kinds]


def _charts(names: list[str]) -> dict[str, list[str]]:
    """The members of an enum share a chart, and so do series whose names end in the same word."""
    charts: dict[str, list[str]] = {}
    for name in names:
        charts.setdefault(name.partition(".")[0] if "." in name else name.rpartition("_")[2], []).append(name)
    return charts
