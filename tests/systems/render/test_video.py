import base64
import errno
import gc
import re
import sys
import tracemalloc

import numpy as np
import pytest
from PIL import Image, ImageSequence

from ecotope.components import Position
from ecotope.ecs import EcotopeError
from ecotope.systems.render import Video, check_display, check_output, encoders

from .drawn_worlds import RED, bare, middle_of, pond, stocked

BARE = {"size": 400, "legend": False, "background": "black"}


def gif_frames(file):
    with Image.open(file) as gif:
        return [(np.asarray(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]


def test_a_gif_plays_back_the_pictures_and_leaves_no_trail(tmp_path):
    recorded, twin = stocked(), stocked()
    for world in recorded, twin:
        world.layer("warmth")[:] = np.random.default_rng(0).random((10, 10))
    recorded.animate(60, tmp_path / "a.gif", every=2, fps=30, **BARE)
    frames = gif_frames(tmp_path / "a.gif")
    assert len(frames) == 31
    assert sum(duration for _, duration in frames[:30]) == 1000
    for frame, _ in frames:
        error = abs(frame.astype(int) - bare(twin)).max(axis=2)
        error[100:140, 60 + 2 * twin.tick : 105 + 2 * twin.tick] //= 40  # the three shapes' edges may be a little off
        error[220:265, 260:300] //= 40
        error[310:330, 150:170] //= 40
        assert np.count_nonzero(error[1:-1, 1:-1]) == 0
        twin.step(2)


def test_a_still_world_keeps_its_frames(tmp_path):
    pond.world().animate(3, tmp_path / "a.gif", **BARE)
    assert len(gif_frames(tmp_path / "a.gif")) == 4


def test_an_mp4_has_every_frame_even_at_an_odd_size_and_name(tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    file = tmp_path / "-a b%d.mp4"
    world = pond.world(observers=[video := Video(file, fps=25, **BARE | {"size": (401, 401)})])
    world.spawn("fish", Position(20, 30))
    world["fish"].drift.speed[:] = 2
    world.step(20).close()
    facts, *frames = ffmpeg.read_frames(str(file.rename(tmp_path / "plain.mp4")))
    assert (video.failure, len(frames), facts["fps"], facts["size"]) == (None, 21, 25, (402, 402))
    first, last = (middle_of(np.frombuffer(frames[at], np.uint8).reshape(402, 402, 3), RED) for at in (1, 20))
    assert np.subtract(last, first) == pytest.approx((19 * 8, 0), abs=1.5)


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_memory_does_not_grow_with_length(suffix, tmp_path):
    if suffix == ".mp4":
        pytest.importorskip("imageio_ffmpeg")
    world = stocked(observers=[Video(tmp_path / f"a{suffix}", size=128, legend=False)], series=False)
    tracemalloc.start()
    try:
        held = []
        for ticks in 50, 400:
            world.step(ticks)
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
        world.close()
    assert held[1] - held[0] < 128 * 128 * 4  # less than one frame


def test_a_full_disk_loses_neither_the_run_nor_the_frames_so_far(tmp_path, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    world = stocked(observers=[video := Video(tmp_path / "a.gif")]).step(4)
    monkeypatch.setattr(encoders.Gif, "write", full)
    world.step(16).close()
    assert "after 5 frames: No space left" in video.failure and video.failure in caplog.text
    assert len(gif_frames(tmp_path / "a.gif")) == 5
    assert world.digest() == stocked().step(20).digest()
    with pytest.raises(EcotopeError, match="No space left"):
        world.animate(2)


def test_the_death_of_ffmpeg_does_not_lose_the_run(tmp_path):
    pytest.importorskip("imageio_ffmpeg")
    world = stocked(observers=[video := Video(tmp_path / "a.mp4", size=256)]).step(2)
    video._encoder._ffmpeg.kill()
    world.step(18).close()
    assert "ffmpeg stopped" in video.failure
    assert world.digest() == stocked().step(20).digest()


def test_a_video_that_is_never_closed_is_finished(tmp_path):
    stocked(observers=[Video(tmp_path / "a.gif")]).step(3)
    gc.collect()
    assert (tmp_path / "a.gif").read_bytes().endswith(b";") and len(gif_frames(tmp_path / "a.gif")) == 4


def test_two_worlds_cannot_share_a_video(tmp_path):
    first = stocked(observers=[video := Video(tmp_path / "a.gif")])
    with pytest.raises(EcotopeError, match="recording another world"):
        stocked(observers=[video])
    first.close()
    stocked(observers=[video]).step(2).close()
    assert video.frames == 3


def test_a_notebook_shows_pictures_and_animations(tmp_path):
    formatter = pytest.importorskip("IPython.core.formatters").DisplayFormatter()
    assert "image/png" in formatter.format(stocked().picture())[0]
    page = formatter.format(stocked().animate(5))[0]["text/html"]
    (tmp_path / "a.gif").write_bytes(base64.b64decode(re.search('base64,(.*?)"', page)[1]))
    assert len(gif_frames(tmp_path / "a.gif")) == 6


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.avi", "must end in .mp4 or .gif"),
        ("no/a.gif", "no folder"),
        ("folder.gif", "cannot write"),
        ("a" * 300 + ".gif", "cannot write"),
    ],
    ids=["type", "parent", "folder", "long"],
)
def test_a_bad_output_is_refused_at_once(name, message, tmp_path):
    (tmp_path / "folder.gif").mkdir()
    with pytest.raises(EcotopeError, match=message):
        Video(tmp_path / name)


def test_checking_an_output_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "old.png").write_text("precious")
    for name in "old.png", "new.png":
        assert check_output(tmp_path / name, [".png"]) == tmp_path / name
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("old.png", "precious")]


@pytest.mark.parametrize("options", [{"every": 0}, {"every": 1.5}, {"fps": 0}, {"fps": 60}, {"size": 5}])
def test_bad_options_are_refused(options, tmp_path):
    with pytest.raises(EcotopeError):
        Video(tmp_path / "a.gif", **options)


def test_a_missing_extra_says_what_to_install_or_use(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyglet", None)
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(EcotopeError, match=r"ecotope\[render\].*--video"):
        check_display()
    with pytest.raises(EcotopeError, match=r"ecotope\[render\].*\.gif"):
        Video(tmp_path / "a.mp4")
    assert stocked().animate(2).frames == 3
