"""Which part of an arena is shown, and where its places fall on the screen."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .canvas import Box
from .scene import Scene


class Lens(NamedTuple):
    """Pixels from world units."""

    scale: float
    left: float
    top: float

    def to_screen(self, x: Any, y: Any) -> tuple[Any, Any]:
        return x * self.scale + self.left, y * self.scale + self.top

    def to_world(self, x: Any, y: Any) -> tuple[Any, Any]:
        return (x - self.left) / self.scale, (y - self.top) / self.scale

    def arena(self, scene: Scene) -> Box:
        return Box(self.left, self.top, *self.to_screen(scene.width, scene.height))


@dataclass
class Camera:
    """At zoom 1 the whole arena fits. `x` and `y` are the middle of the view, as shares of the arena's sides."""

    zoom: float = 1.0
    x: float = 0.5
    y: float = 0.5

    def lens(self, scene: Scene, box: Box) -> Lens:
        scale = self.zoom * min(max(box.width, 1) / scene.width, max(box.height, 1) / scene.height)
        x, y = box.centre
        return Lens(scale, x - self.x * scene.width * scale, y - self.y * scene.height * scale)

    def pan(self, scene: Scene, box: Box, dx: float, dy: float) -> None:
        """Drag the arena by so many pixels. It cannot leave the view."""
        scale = self.lens(scene, box).scale
        self.x = min(max(self.x - dx / scale / scene.width, 0.0), 1.0)
        self.y = min(max(self.y - dy / scale / scene.height, 0.0), 1.0)

    def magnify(self, scene: Scene, box: Box, factor: float, x: float, y: float) -> None:
        """Zoom, keeping what is at this pixel where it is."""
        place = self.lens(scene, box).to_world(x, y)
        self.zoom = min(max(self.zoom * factor, 0.5), 10_000.0)
        moved_x, moved_y = self.lens(scene, box).to_screen(*place)
        self.pan(scene, box, x - moved_x, y - moved_y)
