"""Video files, written a frame at a time."""

import contextlib
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from .checks import find_ffmpeg


class Gif:
    """Each frame holds only the pixels that changed, in a palette of its own."""

    END = b";"

    def __init__(self, file: BinaryIO, width: int, height: int, fps: float) -> None:
        self._file = file
        self._file.write(b"GIF89a" + struct.pack("<HHBBB", width, height, 0x70, 0, 0))
        self._file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00")  # loop for ever
        self._shown = np.zeros((height, width), np.uint32)
        self._fps, self._frames = fps, 0

    def write(self, pixels: np.ndarray, times: int = 1) -> None:
        """It is shown for as long as so many frames."""
        changed = pixels != self._shown
        changed[0, 0] |= not changed.any()
        rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        part = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        palette, chosen = _quantise(pixels, changed)
        indices = np.full(changed[part].shape, len(palette), np.uint8)
        indices[changed[part]] = chosen
        frame = Image.fromarray(indices)
        frame.putpalette(palette.tobytes() + bytes(3))
        began, ends = (round(100 * n / self._fps) for n in (self._frames, self._frames + times))  # in hundredths
        pieces = GifImagePlugin.getdata(
            frame,
            (int(columns[0]), int(rows[0])),
            duration=10 * (ends - began),
            disposal=1,
            transparency=len(palette),
            include_color_table=True,
        )
        self._file.write(b"".join(pieces))
        self._file.flush()
        pieces.clear()  # Pillow keeps the list on a class, which only the cycle collector would free
        self._shown[:] = pixels
        self._frames += times

    def close(self) -> None:
        with self._file:
            self._file.write(self.END)


def _quantise(pixels: np.ndarray, changed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A palette, and each changed pixel's place in it. Flat colours stay exact, or what moves would leave a trail."""
    values = pixels[changed]
    runs = np.flatnonzero(np.append(True, values[1:] != values[:-1]))  # far fewer to sort than the pixels
    colours, inverse = np.unique(values[runs], return_inverse=True)
    channels = colours.view(np.uint8).reshape(-1, 4)[:, 2::-1]
    across, down = ((pixels == np.roll(pixels, 2, axis)) | (pixels == np.roll(pixels, -2, axis)) for axis in (1, 0))
    flat = np.bincount(inverse, np.add.reduceat((across & down)[changed], runs, dtype=np.int32))
    exact = np.argsort(-flat, kind="stable")[: min(np.count_nonzero(flat), 230)]
    swatch, sample = (Image.fromarray(channels[None, ::step].copy()) for step in (1, len(colours) // 4096 + 1))
    blends = sample.quantize(24, Image.Quantize.MAXCOVERAGE)
    palette = np.concatenate([channels[exact], np.array(blends.getpalette(), np.uint8).reshape(-1, 3)[:24]])
    blends.putpalette(palette.tobytes())
    nearest = np.array(swatch.quantize(palette=blends, dither=Image.Dither.NONE))[0]
    nearest[exact] = np.arange(len(exact))  # Pillow finds the nearest only roughly
    return palette, nearest[inverse].repeat(np.diff(runs, append=len(values)))


class Mp4:
    """H.264 as slides and browsers play it, through a pipe to ffmpeg."""

    def __init__(self, path: Path, width: int, height: int, fps: float) -> None:
        source = f"-v error -y -f rawvideo -pix_fmt bgra -s {width}x{height} -r {fps} -i -"
        coding = (
            "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p "
            "-c:v libx264 -preset veryfast -crf 20 -movflags +faststart -f mp4"
        )
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._ffmpeg = subprocess.Popen(
            [find_ffmpeg(), *source.split(), *coding.split(), f"file:{path}"],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,  # so that after Ctrl-C it still finishes the file
        )

    def write(self, pixels: np.ndarray) -> None:
        assert self._ffmpeg.stdin
        self._ffmpeg.stdin.write(pixels.data)

    def close(self) -> None:
        assert self._ffmpeg.stdin
        with contextlib.suppress(OSError):  # if it has died, its status says so
            self._ffmpeg.stdin.close()
        with self._log:
            if status := self._ffmpeg.wait():
                self._log.seek(0)
                said = self._log.read().decode(errors="replace").strip().partition("\n")[0]
                raise OSError(f"ffmpeg stopped with status {status}" + f": {said}" * bool(said))
