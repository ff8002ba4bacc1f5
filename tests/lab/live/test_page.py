"""`ecotope run --serve` in a real browser. The tests follow one user, in order."""

import json
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from ..helpers import COMMAND, as_json, edit
from . import playing
from .playing import button, part, tick
from .serving import write_pond


@pytest.fixture(scope="module")
def pond(tmp_path_factory):
    return write_pond(tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="module")
def server(pond):
    line = [*COMMAND, "run", "pond.py", "--serve", "--port", "0", "--debug", "--json"]
    with subprocess.Popen(line, cwd=pond.parent, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = json.loads(process.stdout.readline())["address"]
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def page(page, server):
    page.goto(server.address)
    return page


def step(page):
    before = tick(page)
    button(page, "Step").click()
    expect(part(page, "tick")).to_have_text(f"tick {before + 1}")


@pytest.mark.parametrize("do", [*playing.STEPS, playing.reload_and_find_the_world])
def test_a_user_can(page, do):
    do(page)


def test_a_value_out_of_bounds_is_refused_in_words(page):
    box = page.get_by_role("spinbutton", name="pond arrivals")
    box.fill("9")
    box.press("Enter")
    expect(page.locator(".notices")).to_contain_text("pond.arrivals")
    expect(box).to_have_value("3")


def test_a_saved_genome_is_dropped_in_and_all_of_it_repeats_headless(page, pond):
    page.get_by_role("application").press("i")
    button(page, "Save").click()
    expect(part(page, "notice")).to_contain_text(".json")
    page.get_by_label("Tool").select_option("drop")
    expect(page.get_by_label("Genome")).to_have_value(next(pond.parent.glob("ecotope-saved/frog-*.json")).stem)
    page.get_by_role("application").click()
    expect(part(page, "log")).to_contain_text("drop")
    step(page)
    button(page, "Save the world").click()
    expect(part(page, "notice")).to_contain_text(".snapshot")
    repeated = as_json("run", pond.parent / playing.save_as_a_run(page), "--debug")
    assert repeated["matches"]
    assert len(repeated["interventions"]) == 3
    snapshot = pond.parent / f"ecotope-saved/world-{tick(page)}.snapshot"
    assert as_json("run", pond, "--from", snapshot, "--ticks", 0, "--debug")["digest"] == repeated["digest"]


def test_a_mistake_in_the_file_leaves_the_old_world_and_mending_it_brings_a_new_one(page, pond):
    edit(pond, "GROWTH = 1", "GROWTH = seven")
    expect(part(page, "complaint")).to_contain_text("NameError")
    step(page)
    edit(pond, "GROWTH = seven", "GROWTH = 777")
    expect(part(page, "tick")).to_have_text("tick 0")
    expect(part(page, "complaint")).to_have_count(0)
    expect(page.get_by_role("slider", name="pond arrivals")).to_have_value("3")
    page.keyboard.type("in")
    expect(part(page, "fields")).to_contain_text("body.weight777")


def test_tab_reaches_every_control(page):
    usable = page.locator(":is(button, select, input, summary, [role=application]):not(:disabled):visible")
    page.get_by_role("application").focus()
    usable.evaluate_all("all => all.forEach(one => one.addEventListener('focus', () => (one.dataset.reached = 1)))")
    for _ in range(usable.count() + 4):
        page.keyboard.press("Tab")
    assert usable.evaluate_all("all => all.filter(one => !one.dataset.reached).map(one => one.outerHTML)") == []


def test_it_fits_a_phone_and_follows_the_dark_theme(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    expect(button(page, "Dark theme")).to_have_attribute("aria-pressed", "true")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_has_loaded_nothing_else_and_nothing_has_failed(page, server):
    assert {url for url in page.asked if not url.startswith("data:")} == {server.address}
    assert page.failures == []


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_ends_it_and_the_page_says_so(page, server):
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 130
    expect(page.locator(".ecotope.lost .notices")).to_contain_text("ecotope")
