"""The only module that uses pyglet: a window that shows finished pixels, and passes on clicks and keys."""

import contextlib
import ctypes
import signal
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyglet

pyglet.options.shadow_window = False  # or importing the modules below would need a display
pyglet.options.debug_gl = False
pyglet.options.dpi_scaling = "stretch"

from pyglet import gl  # noqa: E402
from pyglet.window import key, mouse  # noqa: E402

_DESKTOP_BARS = 80  # pixels of a screen's height that a window cannot have
_LEFT_TAB = key.user_key(23)  # on X11, Shift and Tab are a symbol that pyglet knows only by its key code
_NAMED_KEYS = {
    key.ESCAPE: "escape", key.F1: "?", key.TAB: "tab", _LEFT_TAB: "backtab", key.ENTER: "enter", key.NUM_ENTER: "enter",
}  # fmt: skip
_MOTIONS = {
    key.MOTION_LEFT: "left", key.MOTION_RIGHT: "right", key.MOTION_UP: "up", key.MOTION_DOWN: "down",
    key.MOTION_PREVIOUS_PAGE: "pageup", key.MOTION_NEXT_PAGE: "pagedown", key.MOTION_BACKSPACE: "backspace",
    key.MOTION_DELETE: "delete",
}  # fmt: skip
"""These repeat while they are held."""


@contextlib.contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """On macOS, pyglet's first window makes Ctrl-C end the process at once, with nothing saved."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if handler is not None and signal.getsignal(number) != handler:
                signal.signal(number, handler)


class Window:
    def __init__(self, dashboard: Any, size: tuple[int, int], title: str, visible: bool = True) -> None:
        """Input goes to the `Dashboard`, if there is one."""
        self.dashboard = dashboard
        with _keeping_signal_handlers():
            screen = pyglet.display.get_display().get_default_screen()
            size = min(size[0], screen.width), min(size[1], screen.height - _DESKTOP_BARS)
            self.native: Any = pyglet.window.Window(*size, title, resizable=True, vsync=False, visible=visible)
        self._texture, self._frame = gl.GLuint(), gl.GLuint()
        gl.glGenTextures(1, ctypes.byref(self._texture))
        gl.glGenFramebuffers(1, ctypes.byref(self._frame))
        self._shape = 0, 0
        self._pointer: tuple[float, float] | None = None
        self._motion: tuple[float, float] | None = None
        if dashboard:
            self.native.set_minimum_size(*dashboard.SMALLEST)
            self.native.push_handlers(self)

    @property
    def size(self) -> tuple[int, int]:
        return self.native.get_size()

    def poll(self) -> None:
        self.native.switch_to()
        self.native.dispatch_events()
        self._pass_on_motion()

    def show(self, pixels: np.ndarray) -> None:
        height, width = pixels.shape
        self.native.switch_to()
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._frame)
        layout = gl.GL_BGRA, gl.GL_UNSIGNED_BYTE
        if self._shape != (height, width):
            self._shape = height, width
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, width, height, 0, *layout, None)
            gl.glFramebufferTexture(gl.GL_READ_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, self._texture, 0)
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, width, height, *layout, pixels.ctypes.data)
        across, up = self.native.get_framebuffer_size()
        smoothing = gl.GL_NEAREST if (across, up) == (width, height) else gl.GL_LINEAR
        gl.glBlitFramebuffer(0, 0, width, height, 0, up, across, 0, gl.GL_COLOR_BUFFER_BIT, smoothing)  # GL's y is up
        self.native.flip()

    def close(self) -> None:
        self.native.close()

    def on_close(self) -> bool:
        self.dashboard.close_wanted = True
        return True

    def on_expose(self) -> None:
        self.dashboard.stale = True

    def on_resize(self, width: int, height: int) -> None:
        self.dashboard.stale = True

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if name := _NAMED_KEYS.get(symbol):
            self.dashboard.press("backtab" if name == "tab" and modifiers & key.MOD_SHIFT else name)
        return bool(name)  # or pyglet would close the window on Escape

    def on_text_motion(self, motion: int) -> None:
        if motion in _MOTIONS:
            self.dashboard.press(_MOTIONS[motion])

    def on_text(self, text: str) -> None:
        if text.isprintable():
            self.dashboard.press(text.lower())  # as typed, so that any keyboard layout works and held keys repeat

    def on_mouse_motion(self, x: float, y: float, *_: Any) -> None:
        self._pointer = self._motion = x, y

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button == mouse.LEFT:
            self._point("down", x, y)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button == mouse.LEFT:
            self._point("up", x, y)

    def on_mouse_scroll(self, x: float, y: float, sideways: float, notches: float) -> None:
        if sys.platform == "win32" and self._pointer:  # there pyglet leaves the display's scale in this event alone
            x, y = self._pointer
        self._point("wheel", x, y, notches)

    def _pass_on_motion(self) -> None:
        """Only the latest, or a drag whose every step is slow, as through a large world's past, would fall behind."""
        motion, self._motion = self._motion, None
        if motion:
            self._point("move", *motion)

    def _point(self, event: str, x: float, y: float, notches: float = 0.0) -> None:
        self._pass_on_motion()
        self.dashboard.point(event, x, self.size[1] - y, notches)
