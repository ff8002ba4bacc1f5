"""The live page in a real browser: its frames, its answers, what it costs the world, and its memory.

It needs `chromium` on PATH, and takes ten minutes, most of them for the memory.
`python -m benchmarks.live frames` runs one part.
"""

import contextlib
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Page, sync_playwright

from ecotope import lab

from . import walkers
from .harness import Row

CROWDS = {walkers.__file__: (1, "walker.gain"), "wolf-sheep": (1000, "sheep.gain"), "flocking": (500, "flock.sight")}
"""The scale that gives 100,000 agents, and a setting to change."""
FLAT_OUT = [("flocking", 1, 30_000), ("wolf-sheep", 1000, 400)]
"""With the scale and the ticks."""

# A hidden tab is one that gets no animation frames.
_PROBES = """
window.frameCount = 0;
const { transferFromImageBitmap } = ImageBitmapRenderingContext.prototype, animate = requestAnimationFrame;
ImageBitmapRenderingContext.prototype.transferFromImageBitmap = function (bitmap) {
  frameCount++;
  transferFromImageBitmap.call(this, bitmap);
};
window.requestAnimationFrame = async (draw) => (await window.hiding, animate(draw));
window.textOf = (id) => document.querySelector(`[data-id="${id}"]`)?.textContent;
window.until = (condition) => new Promise((resolve) => {
  const watcher = new MutationObserver(() => condition() && (watcher.disconnect(), resolve(performance.now())));
  watcher.observe(document.body, { subtree: true, childList: true });
});
"""
_ANSWER = """async (key) => {
  const slider = document.querySelector(`[data-id="set ${key}"] input`);
  const before = textOf("log"), began = performance.now();
  (window.goesUp = !window.goesUp) ? slider.stepUp() : slider.stepDown();
  slider.dispatchEvent(new Event("input"));
  return (await until(() => textOf("log") !== before)) - began;
}"""
_PLAY_THROUGH = """async (ticks) => {
  const began = performance.now();
  document.querySelector('[data-id="play"]').click();
  return ((await until(() => textOf("tick").replace(/\\D/g, "") == ticks)) - began) / 1000;
}"""


def rows() -> Iterator[Row]:
    if not shutil.which("chromium"):
        yield Row("the live page", "not measured: there is no chromium", "", "")
        return
    for part in frames, flat_out, behind, memory:
        yield from part()


def frames() -> Iterator[Row]:
    """At 60 ticks a second, or as many as the machine allows."""
    for name, (scale, key) in CROWDS.items():
        with _shown(name, scale) as (page, _):
            _set_speed(page, 7)
            ticks, shown = _rates(page, 6)
            work = f"the page, `{Path(name).stem}` from 100,000 agents"
            yield Row(
                work, f"{shown:.0f} frames/s", f"{ticks:.0f} ticks/s", "", "30, or each tick", _enough(shown, ticks)
            )
            waits = sorted((time.sleep(0.11), page.evaluate(_ANSWER, key))[1] for _ in range(21))
            spread = f"{waits[0]:.0f}-{waits[-1]:.0f} ms"
            yield Row("its answer to a slider", f"{waits[10]:.0f} ms", "", spread, "100 ms", waits[10] <= 100)


def flat_out() -> Iterator[Row]:
    """The same ticks, in turn. The browser shares the machine."""
    for name, scale, ticks in FLAT_OUT:
        with _shown(name, scale, "--ticks", ticks) as (page, _):
            page.keyboard.press(" ")
            _set_speed(page, 11)
            pairs = []
            for _ in range(3):
                page.keyboard.press("a")
                page.wait_for_function("() => textOf('tick') == 'tick 0'")
                pairs.append((page.evaluate(_PLAY_THROUGH, ticks), lab.run(name, scale=scale, ticks=ticks)["seconds"]))
        low, share, high = sorted(headless / shown for shown, headless in pairs)
        shown, headless = (f"{ticks / statistics.median(side):,.0f} ticks/s" for side in zip(*pairs, strict=True))
        result = f"{share:.0%} ({low:.0%}-{high:.0%})"
        yield Row(f"flat out, `{name} --scale {scale}`", shown, f"headless: {headless}", result, "80%", share >= 0.8)


def behind() -> Iterator[Row]:
    """The world is set to 60 ticks a second."""
    with _shown("flocking", 1) as (page, _):
        tools = page.context.new_cdp_session(page)

        def slow_down() -> None:
            tools.send("Emulation.setCPUThrottlingRate", {"rate": 30})
            time.sleep(8)
            tools.send("Emulation.setCPUThrottlingRate", {"rate": 1})

        def hide() -> None:
            page.evaluate("() => (window.hiding = new Promise((show) => setTimeout(show, 8000)))")

        for how, hinder in {"slowed 30 times": slow_down, "hidden": hide}.items():
            ticks, shown = _rates(page, 1, hinder)
            work = f"a page that is {how} for 8 of 9 seconds"
            yield Row(work, f"{shown:.0f} frames/s", f"{ticks:.0f} ticks/s", "", "60 ticks/s", ticks >= 54)


def memory(first: int = 3000, more: int = 20_000) -> Iterator[Row]:
    """From when the snapshots to go back to have reached their number."""
    sizes = []
    with _shown("flocking", 1) as (page, server):
        page.set_viewport_size({"width": 700, "height": 420})
        tools = page.context.new_cdp_session(page)
        for count in first, first + more:
            page.wait_for_function(f"() => frameCount >= {count}", polling=500, timeout=0)
            tools.send("HeapProfiler.collectGarbage")
            sizes.append((server.memory_info().rss / 1e6, tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6))
    for whose, before, after in zip(("the server's memory", "the page's heap"), *sizes, strict=True):
        sides = f"{after:.1f} MB", f"before: {before:.1f} MB"
        yield Row(f"{whose} after {more:,} more frames", *sides, "", "flat", after < 1.03 * before + 1)


@contextlib.contextmanager
def _shown(name: str, scale: float, *more: Any) -> Iterator[tuple[Page, psutil.Process]]:
    line = [sys.executable, "-m", "ecotope.lab", "run", name, "--scale", scale, *more, "--serve", "--port", 0, "--json"]
    with psutil.Popen(list(map(str, line)), stdout=subprocess.PIPE) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 850})
            page.add_init_script(_PROBES)
            page.goto(json.loads(server.stdout.readline())["address"])
            page.wait_for_function("() => frameCount > 5", timeout=300_000)
            yield page, server
        finally:
            server.kill()


def _set_speed(page: Page, level: int) -> None:
    page.get_by_role("slider", name="Speed", exact=True).fill(str(level))
    time.sleep(0.5)


def _rates(page: Page, seconds: float, first: Callable[[], object] = bool) -> tuple[float, float]:
    """Ticks and frames a second, while `first` is done and for some seconds after."""
    read = "() => [performance.now() / 1000, Number(textOf('tick').replace(/\\D/g, '')), frameCount]"
    before = page.evaluate(read)
    first()
    time.sleep(seconds)
    passed, ticks, shown = (late - early for early, late in zip(before, page.evaluate(read), strict=True))
    return ticks / passed, shown / passed


def _enough(frames: float, ticks: float) -> bool:
    return frames >= min(30, 0.95 * ticks)


if __name__ == "__main__":
    for row in globals()[sys.argv[1]]() if sys.argv[1:] else rows():
        print(row, flush=True)
