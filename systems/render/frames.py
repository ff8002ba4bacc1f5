"""A world as an image: its arena, with a legend beneath."""

import io
from os import PathLike
from typing import Any

from PIL import Image

from ...ecs import EcotopeError, World, write_atomically
from .arena import paint_arena
from .camera import Camera
from .canvas import Box, Canvas, text_width
from .charts import paint_curves
from .checks import check_output
from .colours import DARK, Theme
from .describer import Describer
from .legend import Legend
from .scene import Scene
from .trace import Trace, worth_charting

Size = int | tuple[int, int]

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_SIDES = range(64, 8193)


def picture(
    world: World,
    file: str | PathLike[str] | None = None,
    *,
    size: Size = 800,
    lines: bool = False,
    arena: int = 0,
    legend: bool = True,
    background: str = DARK,
) -> Image.Image:
    """One arena as it is now, also saved if a file is named.

    `size` is the arena's longer side in pixels, margin included, or the whole image's (width, height).
    """
    path = None if file is None else check_output(file, PICTURE_SUFFIXES)
    image = Frames(world, size, lines, arena, legend, False, background).paint(world).image()
    if path:
        contents = io.BytesIO()
        image.save(contents, Image.registered_extensions()[path.suffix.lower()], quality=95)
        write_atomically(path, contents.getvalue())
    return image


def check_size(size: Any) -> None:
    sides = size if isinstance(size, tuple | list) and len(size) == 2 else [size]
    if not all(hasattr(side, "__index__") and side in _SIDES for side in sides):
        raise EcotopeError(f"the size must be {_SIDES[0]} to {_SIDES[-1]} pixels, or two such numbers, not {size!r}.")


class Frames:
    """Paints one run again and again, in a layout that is fixed by how it begins."""

    def __init__(
        self, world: World, size: Size, lines: bool, arena: int, legend: bool, chart: bool, background: str
    ) -> None:
        check_size(size)
        self._describer, self._theme, self._lines = Describer(world.scenario, arena), Theme.on(background), lines
        self._populations = Trace() if chart else None
        self._tick = 0
        scene = self._describer.scene(world)
        longest = max(size) if isinstance(size, tuple | list) else size
        self._text = max(round(longest / 44), 10)
        margin = round(self._text * 0.75) if legend or chart else 0
        scale = (longest - 2 * margin) / max(scene.width, scene.height)
        width = max(_even(scene.width * scale + 2 * margin), _even(longest * 0.6) if legend else 2)
        width = size[0] if isinstance(size, tuple | list) else width
        room = width - 2 * margin - text_width("tick 00,000", self._text)
        self._legend = Legend(scene, room, self._text) if legend else None
        legend_height, chart_height = self._legend.height if self._legend else 0, 8 * self._text * chart
        below = legend_height + chart_height
        height = size[1] if isinstance(size, tuple | list) else _even(scene.height * scale + 2 * margin + below)
        self._canvas = Canvas(width, height)
        self._arena = Box(margin, margin, width - margin, height - margin - below)
        self._legend_top = self._arena.bottom + margin / 2
        self._chart = Box(margin, self._legend_top + legend_height, width - margin, height - margin / 2)

    def paint(self, world: World) -> Canvas:
        """The same canvas each time."""
        canvas, scene, theme = self._canvas, self._describer.scene(world), self._theme
        canvas.fill(canvas.box, theme.page)
        paint_arena(canvas, scene, Camera().lens(scene, self._arena), theme, self._lines)
        if self._legend:
            self._legend.paint(canvas, scene, self._arena.left, self._legend_top, theme)
            y = self._legend_top + 0.85 * self._text
            canvas.text(self._arena.right, y, f"tick {scene.tick:,}", theme.muted, self._text, align=1)
        if self._populations:
            self._paint_chart(self._populations, scene)
        return canvas

    def _paint_chart(self, trace: Trace, scene: Scene) -> None:
        keys = scene.populations
        if scene.tick < self._tick:  # the world has been reset
            trace.cut(-1)
        trace.add(scene.tick, [key.count for key in keys])
        (ticks, counts), self._tick = trace.until(scene.tick), scene.tick
        shown = zip(keys, counts.T, worth_charting(counts), strict=True)
        lines = [(key.colour, y) for key, y, is_shown in shown if is_shown and (y.any() or not key.is_rare)]
        paint_curves(self._canvas, self._chart, self._theme, ticks, lines, size=round(self._text * 0.85))


def _even(length: float) -> int:
    return 2 * round(length / 2) or 2
