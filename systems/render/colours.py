"""Colours as pixels, and the few that everything else is drawn in."""

import functools
from dataclasses import dataclass
from typing import Any

from matplotlib.colors import get_named_colors_mapping, is_color_like, to_rgb

from ...ecs import EcotopeError, unknown

DARK, LIGHT = "#11161d", "#ffffff"
INPUT, OUTPUT, HIDDEN = "#2f7fe0", "#f58a1f", "#8793a1"
DISTINCT = ("#56b4e9", "#f5a623", "#2ecc9a", "#e879b9", "#f0e442", "#a78bfa", "#ef6548", "#c9d1d9")
RISING = ("#2fc4f2", "#ffd93d", "#ff4f38")
"""From low to high. All of it shows on a dark floor and on a white one."""
EXCITES, INHIBITS = "#27a35a", "#e0443e"


def pixel(colour: Any) -> int:
    """The pixel for anything that matplotlib takes as a colour."""
    if not is_color_like(colour):
        near = unknown("colour", str(colour), [name for name in get_named_colors_mapping() if name.isalpha()])
        raise EcotopeError(near.partition(" Choose from")[0] + ' A colour is a name or "#rrggbb".')
    return int.from_bytes([255, *(round(255 * part) for part in to_rgb(colour))], "big")


def rgb(colour: int) -> tuple[float, float, float]:
    _, red, green, blue = colour.to_bytes(4, "big")
    return red / 255, green / 255, blue / 255


@functools.lru_cache(maxsize=1024)
def from_css(colour: str) -> int:
    return pixel(colour)


def css(colour: int) -> str:
    return f"#{colour & 0xFFFFFF:06x}"


def lightness(colour: int) -> float:
    red, green, blue = rgb(colour)
    return 0.3 * red + 0.6 * green + 0.1 * blue


def is_dark(colour: int) -> bool:
    return lightness(colour) < 0.5


@functools.lru_cache(maxsize=4096)
def mix(first: int, second: int, share: float) -> int:
    """`first`, moved this share of the way to `second`."""
    pairs = zip(first.to_bytes(4, "little"), second.to_bytes(4, "little"), strict=True)
    return int.from_bytes([round(a + (b - a) * share) for a, b in pairs], "little")


WHITE, BLACK, ACCENT = pixel("white"), pixel("black"), pixel("#ffd54a")


@dataclass(frozen=True)
class Theme:
    """What goes with a background."""

    floor: int
    page: int
    rule: int
    muted: int
    ink: int

    @property
    def accent(self) -> int:
        return from_css("#5aa9ff" if is_dark(self.floor) else "#1a66c8")

    @property
    def field(self) -> int:
        """The face of a button or a field."""
        return mix(self.page, self.ink, 0.09)

    @classmethod
    def on(cls, background: str) -> "Theme":
        floor = pixel(background)
        ink = pixel("#e9eef5" if is_dark(floor) else "#1a2029")
        return cls(floor, mix(floor, ink, 0.05 * is_dark(floor)), mix(floor, ink, 0.2), mix(floor, ink, 0.62), ink)

    def legible(self, colour: int) -> int:
        """The colour, moved toward the ink if it would hardly show on the floor."""
        floor, own, ink = map(lightness, (self.floor, colour, self.ink))
        wanted = floor + (ink - floor) * (0.2 if is_dark(self.floor) else 0.4)
        return mix(colour, self.ink, (wanted - own) / (ink - own)) if abs(own - floor) < abs(wanted - floor) else colour
