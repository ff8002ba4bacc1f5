"""An image to paint on, with no display and no OpenGL."""

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .colours import BLACK, WHITE, is_dark, mix
from .raster import lines, marks, sectors, stencil

_HALVES = {
    "square": [(1, 0), (1, 1), (-1, 1), (-1, 0)],
    "triangle": [(1, 0), (-0.8, 1), (-0.8, 0)],
    "rhombus": [(1.1, 0), (0, 0.8), (-1.1, 0)],
    "hexagon": [(1.1547, 0), (0.57735, 1), (-0.57735, 1), (-1.1547, 0)],
    "boid": [(1.1, 0), (-0.9, 0.72), (-0.45, 0)],
    "kite": [(1.1, 0), (-0.35, 0.68), (-0.85, 0)],
}
"""The corners (ahead, aside) of one side of each shape, in radii."""
SHAPES = ("circle", *_HALVES, "agent")


class Box(NamedTuple):
    """A rectangle of pixels, with y down."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def inset(self, by: float) -> "Box":
        return Box(self.left + by, self.top + by, self.right - by, self.bottom - by)

    def holds(self, x: Any, y: Any) -> Any:
        return (x >= self.left) & (x < self.right) & (y >= self.top) & (y < self.bottom)


class Canvas:
    """Coordinates are in pixels. Colours come from `colours.pixel`."""

    def __init__(self, width: int, height: int) -> None:
        self.pixels = np.zeros((height, width), np.uint32)
        self.box = Box(0, 0, width, height)
        self.clip = (0, 0, width, height)

    def within(self, box: Box) -> "Canvas":
        """The same pixels, of which only those in the box can be painted."""
        part = Canvas.__new__(Canvas)
        part.pixels, part.box = self.pixels, self.box
        left, top, right, bottom = self.clip
        x1, x2 = (round(min(max(x, left), right)) for x in (box.left, box.right))
        y1, y2 = (round(min(max(y, top), bottom)) for y in (box.top, box.bottom))
        part.clip = (x1, y1, max(x1, x2), max(y1, y2))
        return part

    @property
    def area(self) -> np.ndarray:
        """The pixels that can be painted."""
        left, top, right, bottom = self.clip
        return self.pixels[top:bottom, left:right]

    def fill(self, box: Box, colour: int) -> None:
        self.within(box).area[:] = colour

    def outline(self, box: Box, colour: int) -> None:
        left, top, right, bottom = map(round, box)
        for y in top - 1, bottom:
            self.fill(Box(left - 1, y, right + 1, y + 1), colour)
        for x in left - 1, right:
            self.fill(Box(x, top, x + 1, bottom), colour)

    def pill(self, box: Box, colour: int) -> None:
        """A box with round ends."""
        radius, y = box.height / 2, box.centre[1]
        self.lines([box.left + radius, y, max(box.right - radius, box.left + radius), y], colour, box.height)

    def marks(self, shape: str, x: Any, y: Any, radius: Any, colour: Any, degrees: Any = -90.0) -> None:
        """One shape or many: each of the numbers, and the colour, may be an array."""
        x, y, radius, degrees = (_each(part, np.size(x)) for part in (x, y, radius, degrees))
        marks(self.pixels, self.clip, x, y, radius, degrees, *_edges(shape), _each(colour, len(x), np.uint32), 0.6)
        if shape == "agent":
            pointers = np.where(radius > 2.5, radius * 0.66, np.nan)
            colours, which = np.unique(colour, return_inverse=True)
            inks = np.array([WHITE if is_dark(under) else mix(under, BLACK, 0.6) for under in colours.tolist()])
            inks = _each(inks[which.reshape(np.shape(colour))], len(x), np.uint32)
            marks(self.pixels, self.clip, x, y, pointers, degrees, *_edges("boid"), inks, 0.0)

    def lines(self, ends: Any, colour: Any, width: Any = 1.0, opacity: float = 1.0) -> None:
        """A line for each (x1, y1, x2, y2). The colour and the width may be arrays."""
        ends = np.array(ends, float, order="C").reshape(-1, 4)
        widths, colours = _each(width, len(ends)), _each(colour, len(ends), np.uint32)
        lines(self.pixels, self.clip, ends, widths, colours, float(opacity))

    def curves(self, x: np.ndarray, y: np.ndarray, colour: int, width: float = 1.0, opacity: float = 1.0) -> None:
        """Join the points along the last axis."""
        self.lines(np.stack([x[..., :-1], y[..., :-1], x[..., 1:], y[..., 1:]], axis=-1), colour, width, opacity)

    def sectors(self, fans: np.ndarray, colour: int, opacity: float) -> None:
        sectors(self.pixels, self.clip, np.array(fans, float, order="C"), colour, opacity)

    def text(self, x: float, y: float, text: str, colour: int, size: int = 13, align: float = 0.0) -> int:
        """Write a line centred on `y`, and give its width. `align` is 0 to start at `x` and 1 to end there."""
        mask = _lettering(text, size)
        height, width = mask.shape
        stencil(self.pixels, self.clip, round(x - align * width), round(y) - height // 2, mask, colour)
        return width

    def image(self) -> Image.Image:
        return Image.frombytes("RGB", self.pixels.shape[::-1], self.pixels.data, "raw", "BGRX")


def text_width(text: str, size: int = 13) -> int:
    return _lettering(text, size).shape[1]


@functools.lru_cache(maxsize=1024)
def shortened(text: str, width: float, size: int = 13) -> str:
    """The text, with as much cut from its middle as it takes to fit."""
    short, kept = text, min(len(text), int(width / size * 4))
    while kept > 2 and _font(size).getlength(short) > width:
        kept -= 1
        short = text[: kept // 2] + "…" + text[len(text) - (kept + 1) // 2 :]
    return short


@functools.lru_cache(maxsize=256)
def wrapped(text: str, width: float, size: int = 13) -> tuple[str, ...]:
    """The text in lines that fit. A word is broken only if it is too long for a line of its own."""
    measure, lines = _font(size).getlength, []
    for paragraph in text.splitlines():
        line = ""
        for word in re.findall(r"\s*\S+", paragraph):
            if line and measure(line + word) > width:
                lines.append(line)
                line, word = "", word.lstrip()
            line += word
            while len(line) > 1 and (whole := measure(line)) > width:
                fitting = max(int(len(line) * width / whole) - 1, 1)
                lines.append(line[:fitting])
                line = line[fitting:]
        lines.append(line)
    return tuple(lines)


def _each(values: Any, count: int, dtype: Any = float) -> np.ndarray:
    return np.ascontiguousarray(values, dtype) if np.ndim(values) else np.full(count, values, dtype)


@functools.cache
def _edges(shape: str) -> tuple[Any, float]:
    if shape not in _HALVES:
        return ((0.0, 0.0, 0.0),) * 3, 1.0
    corners = np.array(_HALVES[shape], float)
    along = np.diff(corners, axis=0)
    normals = np.column_stack([along[:, 1], -along[:, 0]]) / np.hypot(*along.T)[:, None]
    edges = np.column_stack([normals, (normals * corners[1:]).sum(axis=1)])[[0, 1, -1]]
    return tuple(map(tuple, edges.tolist())), float(np.hypot(*corners.T).max())


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


@functools.lru_cache(maxsize=2048)
def _lettering(text: str, size: int) -> np.ndarray:
    font, text = _font(size), " ".join(text.splitlines())
    mask = Image.new("L", (int(font.getlength(text)) + 1, sum(font.getmetrics())))
    ImageDraw.Draw(mask).text((0, 0), text, fill=255, font=font)
    return np.array(mask)
