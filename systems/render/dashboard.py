"""What the window shows, and what its keys, buttons and clicks do. It needs no window itself."""

import math

import numpy as np

from ...ecs import Grid, World
from .arena import paint_arena
from .camera import Camera
from .canvas import Box, Canvas, shortened, text_width
from .colours import ACCENT, Theme, mix
from .describer import Describer
from .inspector import Inspector
from .legend import Legend, Populations, number
from .scene import Scene

SPEEDS = (0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 1000, math.inf)
"""In ticks a second."""

KEYS = (
    ("Space", "pause or play"),
    (". or N", "one tick"),
    ("+ and -", "faster and slower"),
    ("M", "flat out, or back"),
    ("L", "toggle lines"),
    ("click", "inspect an agent"),
    ("I", "inspect the next agent"),
    ("F", "follow it"),
    ("wheel, Z and X", "zoom in and out"),
    ("drag, arrows", "pan"),
    ("0", "the whole arena"),
    ("R", "restart with the next seed"),
    ("Esc", "let go of the agent"),
    ("H or ?", "these keys"),
    ("Q", "close the window"),
)
_PANS = {"left": (80, 0), "right": (-80, 0), "up": (0, 80), "down": (0, -80)}
_PANEL, _BAR, _GAP = 400, 44, 12


class Dashboard:
    SMALLEST = (720, 480)

    def __init__(self, speed: float | None, lines: bool, paused: bool, arena: int, background: str) -> None:
        self.speed, self.lines, self.paused, self._arena = speed or 0.0, lines, paused, arena
        self.camera, self.caption = Camera(), ""
        self.inspector: Inspector | None = None
        self.following = self.shows_keys = self.can_restart = False
        self.stale = True
        """Whether something has changed since the last `paint`."""
        self.steps_wanted, self.restart_wanted, self.close_wanted = 0, False, False
        self.rate = 0.0
        """The ticks a second that are really being run."""
        self.buttons: dict[str, Box] = {}
        """Where the button for each key is."""
        self._theme, self._canvas = Theme.on(background), Canvas(1, 1)
        self._usual_speed = 60.0

    def begin(self, world: World) -> None:
        """Turn to another world, keeping the speed and the view."""
        self._describer, self.populations = Describer(world.scenario, self._arena), Populations()
        self.speed = self.speed or (10 if isinstance(world.scenario.space, Grid) else 60)
        self.inspector, self.following, self.restart_wanted, self.steps_wanted = None, False, False, 0
        self.paint(world, self.SMALLEST)
        self.stale = True

    # Input

    def press(self, key: str) -> None:
        self.stale = True
        match key:
            case " ":
                self.paused, self.steps_wanted = not self.paused, 0
            case "." | "n":
                self.steps_wanted += self.paused
                self.paused = True
            case "+" | "=":
                self.speed = next((speed for speed in SPEEDS if speed > self.speed), self.speed)
            case "-" | "_":
                self.speed = next((speed for speed in reversed(SPEEDS) if speed < self.speed), self.speed)
            case "m" if self.speed < math.inf:
                self._usual_speed, self.speed = self.speed, math.inf
            case "m":
                self.speed = self._usual_speed
            case "l":
                self.lines = not self.lines
            case "i":
                self._inspect_next()
            case "f":
                if not (self.inspector and self.inspector.alive):
                    self._inspect_next()
                self.following = bool(self.inspector) and not self.following
                self.camera.zoom = max(self.camera.zoom, 2.0) if self.following else self.camera.zoom
            case "z" | "x":
                self.scroll(*self.view.centre, 2 if key == "z" else -2)
            case "left" | "right" | "up" | "down":
                self.drag(*_PANS[key])
            case "0":
                self.camera, self.following = Camera(), False
            case "r":
                self.restart_wanted = self.can_restart
            case "h" | "?":
                self.shows_keys = not self.shows_keys
            case "escape" if self.shows_keys:
                self.shows_keys = False
            case "escape":
                self.inspector, self.following = None, False
            case "q":
                self.close_wanted = True

    def click(self, x: float, y: float) -> None:
        for key, box in self.buttons.items():
            if box.holds(x, y):
                self.press(key)
        if not self.view.holds(x, y):
            return
        self.press("escape")
        lens, nearest = self.camera.lens(self.scene, self.view), math.inf
        for crowd in self.scene.crowds:
            across, down = lens.to_screen(crowd.x, crowd.y)
            distances = np.hypot(across - x, down - y)
            hits = np.flatnonzero(distances <= np.maximum(crowd.size * lens.scale * 0.7, 12))
            if len(hits) and distances[at := hits[distances[hits].argmin()]] <= nearest:
                nearest, self.inspector = distances[at], Inspector(int(crowd.ids[at]), crowd.style, self._arena)

    def drag(self, dx: float, dy: float) -> None:
        self.following, self.stale = False, True
        self.camera.pan(self.scene, self.view, dx, dy)

    def scroll(self, x: float, y: float, notches: float) -> None:
        self.stale = True
        if self.view.holds(x, y):
            self.camera.magnify(self.scene, self.view, 1.2**notches, x, y)
        elif self.inspector:
            self.inspector.scrolled -= int(np.sign(notches))

    def _inspect_next(self) -> None:
        """The next in age of the creatures, or of everything if nothing has a heading."""
        crowds = [crowd for crowd in self.scene.crowds if len(crowd.ids)]
        crowds = [crowd for crowd in crowds if np.ndim(crowd.degrees)] or crowds
        if crowds:
            ids = np.concatenate([crowd.ids for crowd in crowds])
            later = ids[ids > (self.inspector.id if self.inspector else 0)]
            id = int((later if len(later) else ids).min())
            self.inspector = Inspector(id, next(crowd.style for crowd in crowds if id in crowd.ids), self._arena)

    # Output

    def paint(self, world: World, size: tuple[int, int]) -> Canvas:
        width, height = map(max, size, self.SMALLEST)
        if self._canvas.pixels.shape != (height, width):
            self._canvas = Canvas(width, height)
        canvas, theme = self._canvas, self._theme
        self.scene = scene = self._describer.scene(world)
        self.view = Box(_GAP, _GAP, width - _PANEL - _GAP, height - _BAR)
        if self.inspector:
            self.inspector.update(world, scene)
        canvas.fill(canvas.box, theme.page)
        self._paint_view(canvas.within(self.view.inset(-1)), scene)
        panel = Box(width - _PANEL + 4, _GAP, width - _GAP - 2, height - _BAR)
        self._paint_panel(canvas.within(panel.inset(-4)), world, scene, panel)
        self._paint_buttons(canvas, height - _BAR + 9)
        if self.shows_keys:
            self._paint_keys(canvas)
        self.stale = False
        return canvas

    def _paint_view(self, canvas: Canvas, scene: Scene) -> None:
        chosen = self.inspector.id if self.inspector else None
        found = scene.find(chosen) if chosen else None
        if found and self.following:
            self.camera.x, self.camera.y = found[0].x[found[1]] / scene.width, found[0].y[found[1]] / scene.height
        lens = self.camera.lens(scene, self.view)
        paint_arena(canvas, scene, lens, self._theme, self.lines, chosen)
        if self.camera.zoom > 1:
            canvas.outline(self.view, self._theme.rule)
        if found:
            crowd, at = found
            x, y = lens.to_screen(crowd.x[at], crowd.y[at])
            radius = np.broadcast_to(crowd.size, crowd.x.shape)[at] * lens.scale * 0.7 + 5
            turns = np.linspace(0, 2 * math.pi, 49)
            canvas.curves(x + radius * np.cos(turns), y + radius * np.sin(turns), ACCENT, 1.8)

    def _paint_panel(self, canvas: Canvas, world: World, scene: Scene, box: Box) -> None:
        theme, y = self._theme, box.top + 10
        canvas.text(box.left, y, f"tick {scene.tick:,}", theme.ink, 20)
        ended = world.stopped[self._arena]
        wanted = "flat out" if self.speed == math.inf else f"{self.speed:,g} ticks/s"
        lagging = 0 < self.rate < 0.85 * self.speed
        real = f" ({number(self.rate, 2)}/s)" * lagging
        state = "ended" if ended else f"paused · {wanted}" if self.paused else wanted + real
        canvas.text(box.right, y + 2, state, ACCENT if ended or self.paused else theme.ink, 13, align=1)
        about = " · ".join(filter(None, [self.caption, f"seed {world.seed}"]))
        canvas.text(box.left, y + 24, shortened(about, box.width, 12), theme.muted, 12)
        legend = Legend(scene, box.width, 13)
        legend.paint(canvas, scene, box.left, y + 36, theme)
        y += 42 + legend.height
        if not self.inspector or box.bottom - y > 480:
            chart = Box(box.left, y, box.right, y + (100 if self.inspector else 200))
            self.populations.paint(canvas, scene, chart, theme)
            y = chart.bottom + 6
        canvas.fill(Box(box.left, y, box.right, y + 1), theme.rule)
        if self.inspector:
            self.inspector.paint(canvas, Box(box.left, y + 8, box.right, box.bottom), theme)
        else:
            canvas.text(box.left, y + 20, "Click an agent to see its components and its brain.", theme.muted)

    def _paint_buttons(self, canvas: Canvas, top: float) -> None:
        theme, x = self._theme, float(_GAP)
        buttons = [
            (" ", "Play" if self.paused else "Pause", False),
            (".", "Step", False),
            ("-", "Slower", False),
            ("+", "Faster", False),
            ("l", "Toggle lines", self.lines),
            ("f", "Follow", self.following),
            ("0", "Fit", False),
            *[("r", "Restart", False)] * self.can_restart,
            ("h", "Keys (H)", self.shows_keys),
        ]
        for key, label, is_on in buttons:
            self.buttons[key] = box = Box(x, top, x + max(text_width(label) + 20, 62), top + 26)
            canvas.fill(box, mix(theme.page, ACCENT, 0.3) if is_on else mix(theme.page, theme.ink, 0.1))
            canvas.text(*box.centre, label, theme.ink, align=0.5)
            x = box.right + 6

    def _paint_keys(self, canvas: Canvas) -> None:
        keys = [entry for entry in KEYS if entry[0] != "R" or self.can_restart]
        x, y = max(self.view.centre[0], 190), self.view.centre[1] - 11 * len(keys)
        box = Box(x - 175, y - 16, x + 175, y + 22 * len(keys) + 16)
        canvas.fill(box, self._theme.page)
        canvas.outline(box, self._theme.muted)
        for row, (key, meaning) in enumerate(keys):
            canvas.text(x - 45, y + 22 * row + 11, key, ACCENT, align=1)
            canvas.text(x - 28, y + 22 * row + 11, meaning, self._theme.ink)
