"""The key to a scene, and the running chart of its populations."""

import numpy as np

from .canvas import Box, Canvas, text_width
from .colours import Theme, mix
from .scene import Scene


class Legend:
    """Kinds with their counts and layers with their colours, in rows. Nothing moves as the numbers change."""

    def __init__(self, scene: Scene, width: float, size: int) -> None:
        self._size, self._places = size, []
        widths = [
            1.3 * size + text_width(f"{kind} {max(count * 10, 100):,}{self._note(scene, kind)}", size)
            for kind, count in scene.counts.items()
        ]
        widths += [text_width(f"{layer.style.name} 0.00 00.0", size) + 4.2 * size for layer in scene.layers]
        x = y = 0.0
        for needed in widths:
            if x and x + needed > width:
                x, y = 0.0, y + 1.7 * size
            self._places.append((x, y + 0.85 * size))
            x += needed + 0.8 * size
        self.height = round(y + 1.7 * size)

    def paint(self, canvas: Canvas, scene: Scene, left: float, top: float, theme: Theme) -> None:
        size, places = self._size, ((left + x, top + y) for x, y in self._places)
        for style, (x, y) in zip(scene.kinds, places, strict=False):
            if style.shape == "line":
                canvas.lines([x + 1, y, x + size - 1, y], style.colour, 3)
            else:
                facing = 0 if style.shape in ("boid", "agent") else -90
                canvas.marks(style.shape, x + size / 2, y, size / 2, style.colour, facing)
            x += 1.3 * size
            x += canvas.text(x, y, f"{style.name} ", theme.ink, size)
            canvas.text(x, y, f"{scene.counts[style.name]:,}{self._note(scene, style.name)}", theme.muted, size)
        for layer, (x, y) in zip(scene.layers, places, strict=False):
            x += canvas.text(x, y, f"{layer.style.name} ", theme.ink, size)
            x += canvas.text(x, y, f"{number(layer.low, 3)} ", theme.muted, size)
            step = max(size // 4, 1)
            for level in np.linspace(0, len(layer.style.colours) - 1, 14).astype(int):
                colour = mix(theme.floor, int(layer.style.colours[level]), layer.style.opacities[level])
                canvas.fill(Box(x, y - 0.35 * size, x + step, y + 0.35 * size), colour)
                x += step
            canvas.text(x, y, f" {number(layer.high, 3)}", theme.muted, size)

    @staticmethod
    def _note(scene: Scene, kind: str) -> str:
        return f" ({scene.notes[kind]})" if kind in scene.notes else ""


class Populations:
    """The counts of a whole run in bounded memory: when it is full, every other one is dropped."""

    _MOST = 600

    def __init__(self) -> None:
        self.samples: list[list[int]] = []
        self._gap = 1

    def add(self, tick: int, counts: dict[str, int]) -> None:
        if self.samples and tick < self.samples[-1][0]:
            self.samples, self._gap = [], 1
        if not self.samples or tick >= self.samples[-1][0] + self._gap:
            self.samples.append([tick, *counts.values()])
        if len(self.samples) > self._MOST:
            self.samples = self.samples[::2]
            self._gap = max((tick - self.samples[0][0]) // len(self.samples), 1)

    def paint(self, canvas: Canvas, scene: Scene, box: Box, theme: Theme, size: int = 11) -> None:
        samples = np.array([*self.samples, [scene.tick, *scene.counts.values()]], float)
        first, counts = samples[0, 0], samples[:, 1:]
        # A constant count that is far above the changing ones, such as that of walls, would flatten their curves.
        changing = np.ptp(counts, axis=0) > 0
        shown = (counts[0] <= 2 * counts[:, changing].max(initial=0)) | (not changing.any())
        most = _round_up(counts[:, shown].max(initial=1))
        plot = Box(box.left + text_width(f"{most:,}", size) + 6, box.top + size / 2, box.right, box.bottom - 1.6 * size)
        canvas.fill(plot, theme.floor)
        canvas.outline(plot, theme.rule)
        canvas.text(plot.left - 5, plot.top, f"{most:,}", theme.muted, size, align=1)
        canvas.text(plot.left - 5, plot.bottom, "0", theme.muted, size, align=1)
        canvas.text(plot.left, plot.bottom + size, f"tick {int(first):,}", theme.muted, size)
        canvas.text(plot.right, plot.bottom + size, f"{scene.tick:,}", theme.muted, size, align=1)
        x = plot.left + (samples[:, 0] - first) / max(scene.tick - first, 1) * plot.width
        for at in np.flatnonzero(shown):
            canvas.curves(x, plot.bottom - counts[:, at] / most * plot.height, scene.kinds[at].colour, size / 7)


def number(value: float, digits: int = 4) -> str:
    """Short, and without an exponent where that can be helped."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def _round_up(count: float) -> int:
    unit = 10 ** int(np.log10(count))
    return next(int(unit * step) for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if int(unit * step) > count)
