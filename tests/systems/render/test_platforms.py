"""What pyglet does on macOS and Windows, played by a stand-in for it."""

import ctypes
import importlib.util
import signal
import sys
from unittest.mock import MagicMock

import pytest


@pytest.fixture
def window(monkeypatch):
    """A copy of the module, on a pyglet that needs no display."""
    pyglet = MagicMock()
    pyglet.gl.GLuint = ctypes.c_uint
    monkeypatch.setitem(sys.modules, "pyglet", pyglet)
    monkeypatch.setitem(sys.modules, "pyglet.window", pyglet.window)
    spec = importlib.util.find_spec("ecotope.systems.render.window")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    pyglet.window.Window.return_value.get_size.return_value = 800, 600
    pyglet.display.get_display().get_default_screen.return_value = MagicMock(width=1366, height=768)
    return module


def test_a_window_fits_a_small_screen(window):
    window.Window(None, (1340, 820), "")
    assert window.pyglet.window.Window.call_args.args[:2] == (1340, 688)


def test_a_window_leaves_the_signal_handlers_as_they_were(window):
    def as_on_macos(*arguments, **options):
        for number in before:
            signal.signal(number, print)
        return MagicMock()

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    window.pyglet.window.Window = as_on_macos
    window.Window(None, (64, 64), "")
    assert {number: signal.getsignal(number) for number in before} == before


@pytest.mark.parametrize(("platform", "wheel_at"), [("win32", (300, 150)), ("linux", (200, 100))])
def test_the_wheel_zooms_about_the_pointer_on_a_scaled_display(window, monkeypatch, platform, wheel_at):
    monkeypatch.setattr(window, "sys", MagicMock(platform=platform))
    shown = window.Window(dashboard := MagicMock(), (800, 600), "")
    shown.on_mouse_motion(200, 100, 1, 1)
    shown.on_mouse_scroll(*wheel_at, 0, 1)
    dashboard.point.assert_called_with("wheel", 200, 500, 1)
