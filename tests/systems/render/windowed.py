"""Run by test_window.py under Xvfb: opens a window, and tells a file what it shows after every frame."""

import contextlib
import ctypes
import json
import math
import sys
import threading
import time
from pathlib import Path

import numpy as np
from drawn_worlds import pond, stocked

from ecotope.lab.cli import main
from ecotope.systems.render import Spectator, Viewer, watch
from ecotope.systems.render.dashboard import Dashboard

mode, folder = sys.argv[1], Path(sys.argv[2])
paint = Dashboard.paint


def paint_and_tell(self, size):
    canvas, session = paint(self, size), self.session
    world, stage = session.world, session.stage
    facts = {name: getattr(session, name) for name in ("following", "shows_keys", "caption")} | vars(stage.camera)
    facts |= {"paused": session.playback.paused, "speed": session.playback.speed, "lines": stage.lines}
    facts |= {"tick": world.tick, "seed": world.seed, "size": size, "middle": self.view.centre, "focus": self.focus}
    facts["controls"] = {one.widget["id"]: one.box for one in self.targets}
    facts["log"] = [one.setting for one in world.interventions]
    if "fish" in world.scenario.kinds:
        places = np.transpose(stage.lens.to_screen(*stage.scene.places(world.rows("fish")["id"]).T))
        facts["fish"] = (places + self.view[:2]).tolist()
    facts["inspected"] = session.inspector and session.inspector.id
    (folder / "draft").write_text(json.dumps(facts))
    (folder / "draft").replace(folder / "facts")
    return canvas


def press_the_close_box(viewer):
    """Xvfb has no window manager, so send what one would."""
    from pyglet.libs.x11 import xlib

    native = viewer._window.native
    event = xlib.XEvent()
    event.xclient.type, event.xclient.window, event.xclient.format = xlib.ClientMessage, native._window, 32
    event.xclient.message_type = xlib.XInternAtom(native._x_display, b"WM_PROTOCOLS", False)
    event.xclient.data.l[0] = xlib.XInternAtom(native._x_display, b"WM_DELETE_WINDOW", False)
    xlib.XSendEvent(native._x_display, native._window, False, 0, ctypes.byref(event))
    xlib.XSync(native._x_display, False)


Dashboard.paint = paint_and_tell
if mode == "watch":
    world = watch(stocked, 4, viewer=Viewer(paused=True, size=(1120, 700)))
    assert world.digest() == stocked(world.seed).step(world.tick).digest()
elif mode == "ticks":
    for speed, ticks in (math.inf, 100_003), (20, 10):
        began = time.monotonic()
        world = watch(stocked, 1, ticks, viewer=Viewer(speed=speed))
        assert world.digest() == stocked(1).step(ticks).digest()
        assert time.monotonic() - began >= 0.85 * ticks / speed
elif mode == "schedule":
    viewer = Viewer(speed=math.inf)
    world = stocked(2, pond.extend(systems=[viewer])).step(50)
    for key in "i", "c":
        viewer._window.dashboard.press(key)
    press_the_close_box(viewer)
    world.step(5000).close()
    (unwatched := stocked(2).step(50)).clone(1)
    assert viewer.dismissed and world.digest() == unwatched.step(5000).digest()
elif mode == "command":
    options = "--seed", "3", "--out", "run", "--video", "run.gif", "--json"
    with contextlib.chdir(folder), open("printed", "w") as printed, contextlib.redirect_stdout(printed):
        main(["run", "wolf-sheep", "--render", *options, *sys.argv[3:]])
elif mode == "train":
    spectator = Spectator(viewer=Viewer(speed=300))

    def train():
        for generation in 1, 2:
            spectator.show(stocked, f"generation {generation}")
            while not (folder / f"seen {generation}").exists():
                stocked().step(100)
                time.sleep(0.02)

    trainer = threading.Thread(target=train, daemon=True)
    trainer.start()
    spectator.run(until=lambda: not trainer.is_alive())
