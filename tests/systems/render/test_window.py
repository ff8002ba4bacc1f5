"""The real window, on an X server of our own, with real clicks and keys."""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageGrab

from ecotope import lab
from ecotope.systems.render.canvas import Box

from .drawn_worlds import RED

pytest.importorskip("pyglet", reason="the window needs the render extra")


@pytest.fixture(scope="module")
def display():
    if missing := [program for program in ("Xvfb", "xdotool") if not shutil.which(program)]:
        pytest.skip(f"the real window is not tested without {' and '.join(missing)}")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


class Desktop:
    def __init__(self, display, folder):
        self.display, self.folder, self.program = display, folder, None
        self.environment = os.environ | {"DISPLAY": display}

    def start(self, mode, *options):
        script = Path(__file__).with_name("windowed.py")
        self.program = subprocess.Popen([sys.executable, script, mode, self.folder, *options], env=self.environment)

    def do(self, *words):
        words = [str(round(word)) if isinstance(word, int | float) else word for word in words]
        return subprocess.check_output(["xdotool", *words], env=self.environment, text=True, timeout=60).strip()

    def until(self, test=lambda facts: True, **expected):
        """Wait for a frame of which this is true."""
        facts, deadline = None, time.monotonic() + (30 if (self.folder / "facts").exists() else 180)
        while time.monotonic() < deadline and self.program.poll() is None:
            if (self.folder / "facts").exists():
                facts = json.loads((self.folder / "facts").read_text())
                if expected.items() <= facts.items() and test(facts):
                    return facts
            time.sleep(0.02)
        pytest.fail(f"the window never showed {expected or 'that'}; it showed {facts}")

    def shows(self, colour, x, y):
        return np.array_equal(ImageGrab.grab(xdisplay=self.display).getpixel((round(x), round(y)))[:3], colour)


def middle(facts, control):
    return Box(*facts["controls"][control]).centre


@pytest.fixture
def desktop(display, tmp_path):
    yield (desktop := Desktop(display, tmp_path))
    desktop.program.kill()
    desktop.program.wait()


def test_clicks_and_keys(desktop):
    do, until = desktop.do, desktop.until
    desktop.start("watch")
    facts = until(size=[1120, 700], paused=True, tick=0, seed=4)
    window = do("search", "--onlyvisible", "--name", "ecotope")
    do("windowmove", window, 0, 0, "windowfocus", window, "mousemove", 300, 300)
    until(lambda facts: all(desktop.shows(RED, *fish) for fish in facts["fish"]))

    do("key", "period", "n", "mousemove", *middle(facts, "step"), "click", 1)
    until(tick=3, paused=True)
    do("mousemove", *middle(facts, "lines"), "click", 1)
    facts = until(lines=True)
    do("mousemove", *facts["fish"][1], "click", 1)
    until(inspected=2)
    do("key", "Escape")
    until(inspected=None)
    do("key", "question")
    until(shows_keys=True)
    do("key", "h")
    until(shows_keys=False)

    do("mousemove", *facts["fish"][0], "click", "--repeat", 3, "--delay", 10, 4)
    zoomed = until(lambda facts: facts["zoom"] > 1.7)
    assert math.dist(zoomed["fish"][0], facts["fish"][0]) < 3
    do("mousedown", 1, "mousemove_relative", 60, 40, "mouseup", 1)
    until(lambda facts: math.dist(facts["fish"][0], np.add(zoomed["fish"][0], (60, 40))) < 2, inspected=None)
    do("key", "0")
    until(zoom=1, x=0.5, y=0.5)

    do("key", "i", "f", "space")
    facts = until(lambda facts: facts["tick"] > 10, following=True, inspected=1)
    assert math.dist(facts["fish"][0], facts["middle"]) < 0.01
    do("key", "minus")
    until(speed=30)
    do("key", "plus", "plus")
    until(speed=120)
    do("key", "m")
    until(lambda facts: facts["tick"] > 20_000, speed=math.inf)
    do("key", "space", "0")
    tick = until(paused=True, zoom=1)["tick"]
    do("key", "period")
    facts = until(tick=tick + 1)
    do("mousemove", *middle(facts, "time"), "mousedown", 1, "mousemove", 0, 0, "mouseup", 1)
    until(tick=0)
    do("key", "Tab", "Tab", "Tab", "shift+Tab", "Return")
    until(tick=1, focus="step")
    do("key", "Escape")

    do("key", "r")
    until(seed=5, tick=0)
    do("windowsize", window, 1250, 880)
    until(lambda facts: all(desktop.shows(RED, *fish) for fish in facts["fish"]), size=[1250, 880])
    do("key", "n", "n")
    until(tick=2)
    do("key", "q")
    assert desktop.program.wait(60) == 0


@pytest.mark.parametrize("mode", ["ticks", "schedule"])
def test_a_watched_run_ends_as_an_unwatched_one_does(desktop, mode):
    desktop.start(mode)
    assert desktop.program.wait(240) == 0


def test_the_run_command_plays_to_its_end_in_the_window(desktop):
    desktop.start("command", "--ticks", "4")
    assert desktop.program.wait(240) == 0
    result = json.loads((desktop.folder / "printed").read_text())
    assert (
        result["digest"] == lab.read(result["run"]).result["digest"] == lab.run("wolf-sheep", ticks=4, seed=3)["digest"]
    )
    assert Image.open(result["video"]).n_frames == 5
    assert json.loads((desktop.folder / "facts").read_text())["seed"] == 3


def test_a_run_that_is_played_with_is_not_its_folders_result_and_can_be_saved_and_resumed(desktop):
    do, until = desktop.do, desktop.until
    desktop.start("command", "--ticks", "300")
    facts = until(lambda facts: facts["tick"] > 0, seed=3)
    do("windowfocus", do("search", "--onlyvisible", "--name", "ecotope"))
    do("mousemove", *middle(facts, "set grass.regrowth"), "click", 1, "key", "m")
    facts = until(tick=300, paused=True, log=["grass.regrowth"])
    do("mousemove", *middle(facts, "section settings sheep"), "click", 1)
    facts = until(lambda facts: "set sheep.gain" not in facts["controls"])
    do("mousemove", *middle(facts, "save run"), "click", 1, "key", "q")
    assert desktop.program.wait(60) == 0
    shown = json.loads((desktop.folder / "printed").read_text())
    assert shown["digest"] == lab.run(desktop.folder / "ecotope-saved" / "run-300")["digest"]
    record = lab.read(shown["run"])
    assert record.result is None
    assert Image.open(shown["video"]).n_frames == len(record.table()["tick"])
    assert lab.resume(shown["run"])["digest"] == lab.run("wolf-sheep", ticks=300, seed=3)["digest"] != shown["digest"]


def test_a_spectator_replays_the_newest_best_until_training_ends(desktop):
    desktop.start("train")
    for generation in 1, 2:
        desktop.until(lambda facts: facts["tick"] > 0 and facts["seed"] > 0, caption=f"generation {generation}")
        (desktop.folder / f"seen {generation}").touch()
    assert desktop.program.wait(60) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_with_no_display_the_message_says_what_to_use():
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    script = "from ecotope.systems.render import watch; watch(None)"
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    last = result.stderr.splitlines()[-1]
    assert "EcotopeError: cannot open a window" in last and "--video" in last
