import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ecotope.components import Energy, Heading, Look, Position, Segment
from ecotope.ecs import EcotopeError, Scenario
from ecotope.scenarios import flocking, grid_world, predator_prey, wolf_sheep
from ecotope.systems.render import Video, picture
from ecotope.systems.render.canvas import SHAPES, Box, Canvas
from ecotope.systems.render.colours import pixel
from ecotope.systems.render.describer import Describer

from .drawn_worlds import BLUE, GREEN, RED, WHITE, Drift, bare, middle_of, pond, stocked


def ink(canvas):
    return np.asarray(canvas.image())[..., 0] / 255


@pytest.mark.parametrize(
    ("shape", "area"), [("circle", math.pi), ("square", 4), ("triangle", 1.8), ("rhombus", 1.76), ("boid", 1.116)]
)
def test_a_shape_covers_its_true_area_at_any_angle_and_offset(shape, area):
    for x, y, degrees in np.random.default_rng(0).random((20, 3)) * (1, 1, 360):
        canvas = Canvas(30, 30)
        canvas.marks(shape, 15 + x, 15 + y, 5, pixel("white"), degrees)
        assert ink(canvas).sum() == pytest.approx(area * 25, rel=0.07)
        assert len(np.unique(ink(canvas))) > 2  # antialiased


def test_lines_match_their_distance_from_every_pixel():
    y, x = np.mgrid[:40, :50] + 0.5
    ends = [*np.random.default_rng(1).uniform(-20, 70, (40, 4)), (5, 9, 45, 9), (9, 5, 9, 35), (20, 20, 20, 20)]
    for x1, y1, x2, y2 in ends:
        canvas = Canvas(50, 40)
        canvas.lines([x1, y1, x2, y2], pixel("white"), 3)
        along = np.linspace(0, 1, 800)[:, None, None]
        distance = np.hypot(x - x1 - along * (x2 - x1), y - y1 - along * (y2 - y1)).min(axis=0)
        assert abs(ink(canvas) - np.clip(2 - distance, 0, 1)).max() < 0.03


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.lists(st.floats() | st.floats(-30, 60), min_size=5, max_size=5), st.sampled_from(SHAPES))
def test_no_number_paints_outside_the_clip(numbers, shape):
    whole, white = Canvas(40, 40), pixel("white")
    canvas = whole.within(Box(10, 12, 30, 25))
    canvas.marks(shape, *numbers[:3], white, numbers[3])
    canvas.lines(numbers[:4], white, 4)
    canvas.sectors(np.array([numbers]), white, 1.0)
    whole.pixels[12:25, 10:30] = 0
    assert not whole.pixels.any()


def test_entities_walls_and_layers_are_where_the_world_says():
    world = stocked()
    world.spawn("bank", Segment(10, 5, 90, 5))
    world.layer("warmth")[8, 2] = 1.0
    pixels = bare(world)
    assert middle_of(pixels, GREEN) == pytest.approx((160, 320), abs=0.5)
    assert middle_of(pixels, WHITE) == pytest.approx((200, 20), abs=0.5)
    assert middle_of(pixels, BLUE) == pytest.approx((340, 100), abs=0.5)
    assert tuple(pixels[120, 80]) == tuple(pixels[240, 280]) == RED


def test_headings_are_clockwise_with_y_down():
    red = bare(stocked())[..., 0] > 60
    assert red[120, 80 + 12] and not red[120, 80 - 12]
    assert red[240 + 12, 280] and not red[240 - 12, 280]


def test_velocity_gives_a_heading():
    world = flocking.scenario.world(0)
    (crowd,), velocity = Describer(world.scenario).scene(world).crowds, world["bird"].velocity
    speed = np.hypot(velocity.x, velocity.y)
    assert np.cos(np.radians(crowd.degrees)) * speed == pytest.approx(velocity.x, abs=1e-5)
    assert np.sin(np.radians(crowd.degrees)) * speed == pytest.approx(velocity.y, abs=1e-5)


def test_what_crosses_a_wrapped_corner_shows_in_all_four():
    world = pond.world()
    world.spawn("weed", Position(0, 0))
    assert [tuple(bare(world)[y, x]) for y in (2, -3) for x in (2, -3)] == [GREEN] * 4


def test_lines_show_the_cone_the_danger_zone_the_box_and_the_target():
    look = Look(
        "red", "boid", 2, sight="drift.sight", half_angle="eyes.half_angle", danger=10, body=6, target="drift.quarry"
    )
    world = pond.extend(looks={"fish": look}).world()
    weed = world.spawn("weed", Position(50, 90))
    world.spawn("fish", Position(50, 20), Heading(0), Drift(0, 25, weed))
    added = (bare(world, lines=True).astype(int) - bare(world)).max(axis=2)

    def lined(distance, degrees):
        x = round(200 + 4 * distance * math.cos(math.radians(degrees)))
        y = round(80 + 4 * distance * math.sin(math.radians(degrees)))
        return added[y - 1 : y + 2, x - 1 : x + 2].max() > 60

    assert lined(25, 30) and lined(18, 45) and not lined(25, 60) and not lined(18, 20)
    assert lined(10, 20) and not lined(10, 180)
    assert lined(3, 180)
    assert lined(15, -90) and lined(75, 90) and not lined(30, 90)  # the short way, over the edge


def test_a_scenario_that_says_nothing_gets_distinct_looks():
    world = stocked(scenario=pond.extend(looks=dict.fromkeys(pond.looks, Look())))
    scene = Describer(world.scenario).scene(world)
    assert len({style.colour for style in scene.kinds}) == len({style.shape for style in scene.kinds}) == 3
    world.layer("warmth")[:] = np.arange(10)[:, None] - 4.0
    assert np.all(np.diff(bare(world)[2, 20::40].astype(int).sum(axis=1)) > 0)


def test_with_no_space_entities_line_up_and_show_a_number():
    world = Scenario(kinds={"trader": [Energy]}, looks={"trader": Look("lime")}).world()
    empty = bare(world)
    for value in 0, 10:
        world.spawn("trader", Energy(value))
    green = (bare(world) != empty).any(axis=2)
    assert 0 < 5 * green[:, :133].sum() < green[:, 133:].sum()


@pytest.mark.parametrize("scenario", [wolf_sheep, flocking, grid_world, predator_prey], ids=lambda m: m.__name__)
def test_drawing_changes_no_digest(scenario, tmp_path):
    video = Video(tmp_path / "run.gif", every=7, size=128, lines=True, chart=True)
    drawn = scenario.scenario.world(3, observers=[video])
    drawn.step(20).picture(lines=True)
    drawn.animate(20, size=128, every=3)
    drawn.close()
    assert video.frames == 6
    assert drawn.digest() == scenario.scenario.world(3).step(40).digest()


def test_another_arena_can_be_drawn():
    world = pond.world(arenas=2)
    world.spawn("weed", Position(25, 50), arena=1)
    assert middle_of(bare(world, arena=1), GREEN) == (100, 200)
    assert not bare(world).any()


def test_a_file_holds_the_picture_at_the_size_asked(tmp_path):
    image = picture(stocked(), tmp_path / "pond.PNG", size=(321, 200))
    assert image.size == (321, 200)
    assert Image.open(tmp_path / "pond.PNG").tobytes() == image.tobytes()


@pytest.mark.parametrize(
    ("name", "look", "message"),
    [
        ("fish", Look("crimsn"), "Did you mean 'crimson'"),
        ("fish", Look(shape="bird"), "unknown shape"),
        ("fish", Look(sight="drift.sigh"), "Did you mean 'drift.sight'"),
        ("fish", Look(size=math.nan), "finite number"),
        ("fish", Look(size=-1), "negative"),
        ("fish", Look(target="drift.speed"), "unknown Id field"),
        ("fish", "red", "is not a Look"),
        ("warmth", Look("virids"), "Did you mean 'viridis'"),
        ("warmth", Look(low=2, high=1), "Swap"),
    ],
)
def test_a_bad_look_is_named(name, look, message):
    with pytest.raises(EcotopeError, match=f"the look of '{name}'.*{message}"):
        pond.extend(looks={name: look}).world().picture()


@pytest.mark.parametrize(
    "options", [{"size": 0}, {"size": 1e3}, {"size": (9, 9, 9)}, {"arena": 1}, {"background": "?"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(EcotopeError):
        stocked().picture(**options)


def test_only_the_window_imports_pyglet_and_only_drawing_imports_matplotlib(tmp_path):
    script = f"""
import sys, ecotope.systems.render as render
from drawn_worlds import stocked
world = stocked().step(3)
render.check_output({str(tmp_path / "a.png")!r}, [".png"])
assert not {{"matplotlib", "pyglet"}} & set(sys.modules)
world.picture(), world.animate(2), render.draw_path(world, 2), render.Viewer()
assert not {{"matplotlib.pyplot", "pyglet"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)
