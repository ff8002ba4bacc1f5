"""The only module that uses pyglet: a window that shows finished pixels, and passes on clicks and keys."""

import contextlib
import ctypes
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyglet

pyglet.options.shadow_window = False  # or importing the modules below would need a display
pyglet.options.debug_gl = False
pyglet.options.dpi_scaling = "stretch"

from pyglet import gl  # noqa: E402
from pyglet.window import key  # noqa: E402

if TYPE_CHECKING:
    from .dashboard import Dashboard

_NAMED_KEYS = {key.LEFT: "left", key.RIGHT: "right", key.UP: "up", key.DOWN: "down", key.ESCAPE: "escape", key.F1: "?"}
_LONGEST_CLICK = 4  # pixels; a press that moves further is a drag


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
    def __init__(self, dashboard: "Dashboard | None", size: tuple[int, int], title: str, visible: bool = True) -> None:
        self._dashboard: Any = dashboard
        with _keeping_signal_handlers():
            self.native: Any = pyglet.window.Window(*size, title, resizable=True, vsync=False, visible=visible)
        self._texture, self._frame = gl.GLuint(), gl.GLuint()
        gl.glGenTextures(1, ctypes.byref(self._texture))
        gl.glGenFramebuffers(1, ctypes.byref(self._frame))
        self._shape, self._dragged = (0, 0), 0.0
        self._pointer: tuple[float, float] | None = None
        if dashboard:
            self.native.set_minimum_size(*dashboard.SMALLEST)
            self.native.push_handlers(self)

    @property
    def size(self) -> tuple[int, int]:
        return self.native.get_size()

    def poll(self) -> None:
        self.native.switch_to()
        self.native.dispatch_events()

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
        self._dashboard.press("q")
        return True

    def on_expose(self) -> None:
        self._dashboard.stale = True

    def on_resize(self, width: int, height: int) -> None:
        self._dashboard.stale = True

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if symbol in _NAMED_KEYS:
            self._dashboard.press(_NAMED_KEYS[symbol])
        return symbol in _NAMED_KEYS  # or pyglet would close the window on Escape

    def on_text(self, text: str) -> None:
        self._dashboard.press(text.lower())  # as typed, so that any keyboard layout works and held keys repeat

    def on_mouse_motion(self, x: float, y: float, dx: float, dy: float) -> None:
        self._pointer = x, y

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._dragged = 0.0

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> None:
        self._pointer = x, y
        self._dragged += abs(dx) + abs(dy)
        if self._dragged > _LONGEST_CLICK:
            self._dashboard.drag(dx, -dy)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if self._dragged <= _LONGEST_CLICK:
            self._dashboard.click(x, self.size[1] - y)

    def on_mouse_scroll(self, x: float, y: float, sideways: float, notches: float) -> None:
        if sys.platform == "win32" and self._pointer:  # there pyglet leaves the display's scale in this event alone
            x, y = self._pointer
        self._dashboard.scroll(x, self.size[1] - y, notches)
