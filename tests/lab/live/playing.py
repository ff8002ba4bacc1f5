"""What a user does with the pond, which must work alike in the page and in the widget."""

import io
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import minimum_filter

from .pond import MARKUP


def part(page, id):
    return page.locator(f'.ecotope [data-id="{id}"]')


def button(page, name):
    return page.locator(".ecotope").get_by_role("button", name=name, exact=True)


def tick(page):
    return int(part(page, "tick").inner_text().removeprefix("tick ").replace(",", ""))


def frogs(page):
    return part(page, "kinds").locator("b").last


def red_pixels(canvas, margin=0):
    """The x and y of those that the screen shows as red, with a margin of red all round."""
    red, green, _ = np.asarray(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"), int).T
    return np.nonzero(minimum_filter(red > green + 120, 2 * margin + 1))


def move_a_slider_and_see_the_curve_answer(page):
    expect(frogs(page)).to_have_text("5")
    expect(part(page, "tick")).to_have_text(re.compile(r"tick ([3-9]|\d\d)"))
    curve = part(page, "kinds").locator("canvas")
    assert np.ptp(red_pixels(curve)[1]) < 10
    page.get_by_role("slider", name="pond arrivals").press("End")
    expect(frogs(page)).to_have_text("41")
    button(page, "Pause").press("Enter")
    expect(part(page, "state")).to_contain_text("paused")
    assert np.ptp(red_pixels(curve)[1]) > 60
    expect(part(page, "log")).to_contain_text("pond.arrivals")


def inspect_a_frog_and_kill_it(page):
    arena = page.get_by_role("application", name="The world")
    x, y = red_pixels(arena, margin=12)
    arena.click(position={"x": int(x[0]), "y": int(y[0])})
    expect(part(page, "fields")).to_contain_text("body.weight")
    column = part(page, "fields").get_by_role("row", name="position.x").get_by_role("cell").last.inner_text()
    box = arena.bounding_box()
    side = min(box["width"], box["height"])
    assert int(column) == int((x[0] - (box["width"] - side) / 2) / side * 8)
    page.keyboard.press("Delete")
    expect(part(page, "legend")).to_contain_text("frog40")


def scrub_back_and_go_on(page):
    latest, time = tick(page), page.get_by_role("slider", name="Time")
    time.press("Home")
    expect(part(page, "tick")).to_have_text("tick 0")
    expect(part(page, "legend")).to_contain_text("frog5")
    time.press("End")
    expect(part(page, "tick")).to_have_text(f"tick {latest}")
    page.keyboard.press("n")
    expect(part(page, "tick")).to_have_text(f"tick {latest + 1}")


def reload_and_find_the_world(page):
    before = tick(page), part(page, "log").inner_text()
    page.reload()
    assert (tick(page), part(page, "log").inner_text()) == before


def save_as_a_run(page):
    """Gives the folder's name."""
    button(page, "Save as a run").click()
    expect(part(page, "notice")).to_contain_text("To repeat it")
    return f"ecotope-saved/run-{tick(page)}"


def names_stay_text(page):
    expect(part(page, "set pond.arrivals")).to_contain_text(MARKUP)
    expect(part(page, "set pond.season")).to_contain_text("<img src=/leak>")
    expect(page.locator(".ecotope header")).to_contain_text("<img src=/leak")
    assert page.locator(".ecotope :is(img, script)").count() == 0
    assert page.evaluate("top.ran") is None
    assert not [url for url in page.asked if "leak" in url]


def every_control_has_a_name(page):
    controls = re.findall(
        r"- '?(?:button|slider|spinbutton|switch|combobox|img|application)\b(.*)",
        page.locator(".ecotope").aria_snapshot(),
    )
    assert len(controls) > 20
    assert [rest for rest in controls if not re.match(r' "\w', rest)] == []


STEPS = [
    move_a_slider_and_see_the_curve_answer,
    inspect_a_frog_and_kill_it,
    scrub_back_and_go_on,
    names_stay_text,
    every_control_has_a_name,
]
