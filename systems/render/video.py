"""Recording a run as it goes, for a file or a notebook."""

import base64
import io
import logging
import tempfile
import weakref
from dataclasses import dataclass, field
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, Grid, Observer, World
from ...ecs.errors import check_whole
from ...ecs.world import MOST_TICKS
from .checks import check_output, check_ticks
from .colours import DARK, pixel
from .encoders import Gif, Mp4
from .frames import Frames, Size, check_size

VIDEO_SUFFIXES = (".mp4", ".gif")


class Video(Observer):
    """Streams every `every`th tick to an .mp4 or a .gif. `world.close()` finishes the file.

    If writing fails, the run goes on, a warning is logged, and `failure` says why. `chart` adds the populations'
    curves; the other options are those of `picture`.
    """

    def __init__(
        self,
        file: str | PathLike[str],
        *,
        every: int = 1,
        fps: float | None = None,
        size: Size | None = None,
        lines: bool = False,
        arena: int = 0,
        legend: bool = True,
        chart: bool = False,
        background: str = DARK,
    ) -> None:
        self.file = check_output(file, VIDEO_SUFFIXES)
        self._is_gif = self.file.suffix.lower() == ".gif"
        fastest = 50 if self._is_gif else 240  # browsers slow a faster GIF right down
        self.every = check_whole("`every`", every, 1, MOST_TICKS)
        if fps is not None and not (isinstance(fps, Real) and 0.1 <= fps <= fastest):
            raise EcotopeError(f"fps must be from 0.1 to {fastest}, not {fps!r}. To play faster, raise `every`.")
        size = (480 if self._is_gif else 960) if size is None else size
        check_size(size)
        pixel(background)
        self.frames: int = 0
        self._fps: float | None = fps
        self._options: tuple[Size, bool, int, bool, bool, str] = size, lines, arena, legend, chart, background
        self._painter: Frames
        self.failure: str | None = None
        self._world: weakref.ref[World] | None = None
        self._finish: weakref.finalize | None = None

    def observe(self, world: World) -> None:
        if self._world is None or self._world() is None:
            self._begin(world)
        elif self._world() is not world:
            raise EcotopeError(f"{self.file.name} is recording another world. Close that, or give each its own Video.")
        if self.failure is None:
            try:
                pixels = self._painter.paint(world).pixels
                if self._finish is None:
                    fps = self._fps or (12.5 if isinstance(world.scenario.space, Grid) else 30)
                    form = pixels.shape[1], pixels.shape[0], fps
                    self._encoder = Gif(self.file.open("wb"), *form) if self._is_gif else Mp4(self.file, *form)
                    self._finish = weakref.finalize(self, self._encoder.close)  # for a world that is never closed
                self._encoder.write(pixels)
                self.frames += 1
            except Exception as error:
                self._end(error)

    def close(self, world: World) -> None:
        if self._world and self._world() is world:
            self._end()
            self._world = None

    def _begin(self, world: World) -> None:
        self._end()
        self._painter = Frames(world, *self._options)  # a bad look is refused here, before the first tick
        self._world, self.frames, self.failure = weakref.ref(world), 0, None

    def _end(self, error: Exception | None = None) -> None:
        finish, self._finish = self._finish, None
        try:
            if finish:
                finish()
        except OSError as closing:
            error = closing
        if error:
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            self.failure = f"the video {self.file} failed after {self.frames:,} frames: {reason}."
            logging.getLogger("ecotope").warning("%s The run is not affected.", self.failure)


class Clip(Observer):
    """A small GIF of how an episode of so many ticks begins. It never raises: `failure` says what went wrong."""

    _FRAMES, _BYTES, _SIZE, _LAST_HELD = 80, 500_000, 400, 8

    def __init__(self, ticks: int, on_grid: bool) -> None:
        self.every = 1 if on_grid else min(max(-(-ticks // self._FRAMES), 1), 5)
        self.failure: Exception | None = None
        self._fps = 10 if on_grid else 20
        self._file, self._frames = io.BytesIO(), 0

    def observe(self, world: World) -> None:
        if self.failure or self._frames > self._FRAMES or self._file.tell() > self._BYTES:
            return
        try:
            if not self._frames:
                self._painter = Frames(world, self._SIZE, False, 0, True, False, DARK)
            self._pixels = pixels = self._painter.paint(world).pixels
            if not self._frames:
                self._gif = Gif(self._file, pixels.shape[1], pixels.shape[0], self._fps)
            self._gif.write(pixels)
            self._frames += 1
        except Exception as error:
            self.failure = error

    def finish(self) -> bytes:
        """It rests on its last frame before it begins again."""
        self._gif.write(self._pixels, self._LAST_HELD)
        return self._file.getvalue() + Gif.END


@dataclass(frozen=True)
class Animation:
    """A finished video, which a notebook plays."""

    frames: int
    file: Path | None
    _gif: bytes = field(default=b"", repr=False)

    @property
    def data(self) -> bytes:
        return self.file.read_bytes() if self.file else self._gif

    def _repr_html_(self) -> str:
        encoded = base64.b64encode(self.data).decode()
        if self.file and self.file.suffix.lower() == ".mp4":
            return f'<video src="data:video/mp4;base64,{encoded}" controls autoplay loop muted></video>'
        return f'<img src="data:image/gif;base64,{encoded}" alt="An animation of the arena">'


def animate(
    world: World, ticks: int | None = None, file: str | PathLike[str] | None = None, **options: Any
) -> Animation:
    """Step the world on, by the scenario's number of ticks unless told, and record it. The options are `Video`'s."""
    ticks = check_ticks(world.scenario.ticks if ticks is None else ticks)
    with tempfile.TemporaryDirectory() as folder:
        video = Video(Path(folder, "animation.gif") if file is None else file, **options)
        try:
            video.observe(world.step(0))
            while ticks and not world.finished and not video.failure:
                stretch = min(video.every, ticks)
                video.observe(world.step(stretch))
                ticks -= stretch
        finally:
            video.close(world)
        if video.failure:
            raise EcotopeError(f"{video.failure} The world is whole, at tick {world.tick:,}.")
        if file is None:
            return Animation(video.frames, None, video.file.read_bytes())
    return Animation(video.frames, video.file)
