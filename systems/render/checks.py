"""Refusing, before a run starts, an output or a window that could not be had."""

import os
import tempfile
from collections.abc import Sequence
from numbers import Real
from pathlib import Path

from ...ecs import EcotopeError
from ...ecs.errors import check_whole
from ...ecs.world import MOST_TICKS

INSTALL = 'Install the render extra: pip install "ecotope[render]", or uv sync --extra render.'
_INSTEAD = "--video FILE.gif and --screenshot FILE.png need no window; nor do world.animate() and world.picture()."


def check_output(file: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    """The file's absolute path, if it ends in one of the suffixes (such as ".png") and can be written."""
    path = Path(os.path.expanduser(file)).absolute()
    if path.suffix.lower() not in suffixes:
        raise EcotopeError(f"cannot tell how to write {file}: its name must end in {' or '.join(suffixes)}.")
    try:
        if not path.parent.is_dir():
            raise EcotopeError(f"cannot write {file}: there is no folder {path.parent}. Make it, or choose another.")
        if path.exists():
            path.open("ab").close()
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise EcotopeError(f"cannot write {file}: {error.strerror}. Choose another place.") from None
    if path.suffix.lower() == ".mp4":
        find_ffmpeg()
    return path


def check_ticks(ticks: object) -> int:
    return check_whole("the number of ticks", ticks, 0, MOST_TICKS)


def check_speed(speed: float | None) -> float | None:
    if speed is not None and not (isinstance(speed, Real) and speed > 0):
        raise EcotopeError(f"the speed must be a positive number of ticks a second, not {speed!r}.")
    return speed


def find_ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return imageio_ffmpeg.get_ffmpeg_exe()
    except (ImportError, RuntimeError):
        raise EcotopeError(f"an .mp4 needs imageio-ffmpeg. {INSTALL} Or write a .gif, which needs nothing.") from None


def check_display() -> None:
    """Raise EcotopeError, saying what to install or to use in its place, unless a window can be opened."""
    try:
        import pyglet  # noqa: F401
    except ImportError:
        raise EcotopeError(f"the window needs pyglet. {INSTALL} {_INSTEAD}") from None
    try:
        from .window import Window

        Window(None, (64, 64), "ecotope", visible=False).close()
    except Exception as error:  # each platform and driver has its own
        raise EcotopeError(
            f"cannot open a window, which needs a display and OpenGL 3.3 ({str(error) or type(error).__name__}). "
            + _INSTEAD
        ) from None
