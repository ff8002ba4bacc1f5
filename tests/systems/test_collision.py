"""Solid discs, walls and their index, against brute force. One schedule is compiled."""

import numpy as np
import pytest

from ecotope import systems
from ecotope.components import Drive, Heading, Position, Radius, Ranges, Segment, Solid, Velocity
from ecotope.ecs import EcotopeError, Grid, Kind, Plane, Scenario, component, settings, system

from .worlds import distance_to_walls, places, shortest, tiled, velocities

SIDE = 60.0
edges = pytest.mark.parametrize("wrap", [False, True], ids=["closed", "wrapped"])


@component
class Probe:
    hidden: bool


@settings
class Works:
    shift: float = 0.0
    demolish: int = 0


@system
def peer(position: Position, probe: Probe, wall: Kind) -> None:
    probe.hidden = wall.between(position, (3.0, 4.0))


@system
def rebuild(wall: Kind, cart: Kind, works: Works) -> None:
    """It asks about the walls that it has just moved."""
    for one in wall:
        one.segment.x1 += works.shift
    for one in cart:
        one.heading.degrees += works.shift * wall.ray(one, 10, 50)


@system
def demolish(position: Position, probe: Probe, wall: Kind, works: Works) -> None:
    if works.demolish and wall.ray(position, 0, 20) < 20:
        for one in wall:
            one.kill()
            break


DISC = [Position, Velocity, Radius, Solid]
YARD = Scenario(
    kinds={
        "ball": DISC,
        "puck": DISC,
        "post": [Position, Radius],
        "cart": [Position, Heading, Drive, Ranges, Probe],
        "wall": [Segment],
    },
    space=Plane(SIDE, SIDE),
    settings={kind: systems.Population(0) for kind in ("ball", "puck", "post", "cart")},
    setup=[systems.populate("ball", "puck", "post", "cart"), systems.face_anywhere],
    systems=[
        [rebuild, demolish, systems.find_ranges, peer, systems.drive],
        systems.slide_along_walls,
        systems.separate_discs("ball", "puck", fixed="post", wall="wall"),
    ],
)


def yard(lines=(), wrap=False, debug=False, more=None, **counts):
    chosen = {"space.wrap": wrap} | {f"{kind}.count": count for kind, count in counts.items()} | (more or {})
    world = YARD.world(5, set=chosen, debug=debug)
    for line in lines:
        world.spawn("wall", Segment(*line))
    return world


def random_walls(count, seed=0):
    """Some stick out of the plane, and some lie along an axis."""
    rng = np.random.default_rng(seed)
    starts, offsets = rng.uniform(0, SIDE, (count, 2)), rng.normal(0, 40 / count**0.5, (count, 2))
    offsets[::5, 0] = offsets[1::5, 1] = 0
    return np.hstack([starts, starts + offsets])


def first_crossing(starts, offsets, lines):
    """As a multiple of each offset, or infinity."""
    ends, along = lines[:, 0] + 1j * lines[:, 1], lines[:, 2] - lines[:, 0] + 1j * (lines[:, 3] - lines[:, 1])
    start, step = (starts[..., None] - ends) / along, offsets[..., None] / along  # each wall is now from 0 to 1
    times = -start.imag / step.imag
    return np.where((times >= 0) & (abs((start + times * step).real - 0.5) <= 0.5), times, np.inf).min(axis=-1)


@edges
@pytest.mark.parametrize("count", [12, 400], ids=["scanned", "indexed"])
def test_rays_lines_of_sight_and_driving_meet_the_walls(wrap, count):
    world = yard(lines := random_walls(count), wrap, cart=150, more={"driving.speed": 16, "rangefinders.reach": 100})
    space, start, heading = world.scenario.space, places(world["cart"]), np.radians(world["cart"].heading.degrees)
    cart, lines = world.step()["cart"], tiled(lines, space, 3)
    rays = np.exp(1j * (heading[:, None] + np.radians([-90, -45, 0, 45, 90])))
    distances = first_crossing(start[:, None], rays, lines)
    np.testing.assert_allclose(cart.ranges.nearness, 1 - np.minimum(distances, 100) / 100, atol=1e-9)
    assert (cart.probe.hidden == (first_crossing(start, shortest(3 + 4j - start, space), lines) <= 1)).all()
    assert ((places(cart) == start) == (distances[:, 2] <= 8 + 3)).all()


def test_an_edge_that_cannot_be_seen_across_hides_a_wall_but_does_not_let_a_driver_through():
    world = yard([(1, 0, 1, SIDE)], wrap=True, more={"space.see_across": False})
    world.spawn("cart", Position(59, 30), Heading(0))
    cart = world.step()["cart"]
    assert (cart.ranges.nearness[0, 2], cart.position.x[0]) == (0, 59)


@edges
def test_overlapping_discs_give_way_as_brute_force_says(wrap):
    world, rng, kinds = yard(wrap=wrap, ball=300, puck=100, post=10), np.random.default_rng(1), ("ball", "puck", "post")
    for kind, largest in zip(kinds, (1, 2, 6), strict=True):
        world[kind].radius.value = rng.uniform(0.1, largest, len(world[kind]))
    at = np.concatenate([places(world[kind]) for kind in kinds])
    radii = np.concatenate([world[kind].radius.value for kind in kinds])
    offsets = shortest(at[:400, None] - at, world.scenario.space)
    overlaps = np.maximum(radii[:400, None] + radii - abs(offsets), 0) * np.repeat([0.5, 1], [400, 10])
    ends = at[:400] + (overlaps * offsets / np.maximum(abs(offsets), 1e-300)).sum(axis=1)
    ends = ends if wrap else ends.real.clip(0, SIDE) + 1j * ends.imag.clip(0, SIDE)
    got = np.concatenate([places(world.step()["ball"]), places(world["puck"])])
    assert (ends != at[:400]).sum() > 150 and (places(world["post"]) == at[400:]).all()
    np.testing.assert_allclose(shortest(got - ends, world.scenario.space), 0, atol=1e-9)


def test_a_pile_on_one_spot_spreads_until_none_overlap():
    scenario = Scenario(kinds={"ball": DISC}, space=Plane(50, 50), systems=[systems.separate_discs("ball")])
    world = scenario.world(debug=True)
    for _ in range(12):
        world.spawn("ball", Position(25, 25))
    at = places(world.step(40)["ball"])
    assert abs(at[:, None] - at)[np.triu_indices(12, 1)].min() > 1.99 and at.mean() == pytest.approx(25 + 25j)


def test_a_disc_slides_along_a_wall_rounds_its_end_and_rests_in_a_corner():
    world = yard([(0, 10, 20, 10), (30, 40, 40, 30), (40, 30, 50, 40)])
    for place, velocity in ((2, 5), (3, 8)), ((24, 10.6), (-4, 0)), ((41, 50), (0, -30)):
        world.spawn("ball", Position(*place), Velocity(*velocity))
    rounded = -4 - (-4 * 0.8) * (0.8 + 0.6j)  # it meets the end at (20.8, 10.6), after 0.8 of the tick
    np.testing.assert_allclose(
        places(world.step()["ball"]), [5 + 9j, 20.8 + 10.6j + 0.2 * rounded, 40 + (30 + 2**0.5) * 1j]
    )
    np.testing.assert_allclose(velocities(world["ball"])[:2], [3, rounded], atol=1e-9)


@edges
@pytest.mark.parametrize("radius", [0, 0.4])
@pytest.mark.parametrize("pens", [2, 10], ids=["scanned", "indexed"])
def test_discs_stay_in_their_pens_at_any_speed_however_they_are_pushed(wrap, radius, pens):
    """Fences cut the plane into pens. Where it wraps, those at the edges are closed by fences beyond them."""
    size, rng = SIDE / pens, np.random.default_rng(pens)
    corners = [(i * size + 1, j * size) for i in range(pens) for j in range(pens)]
    lines = np.array([line for x, y in corners for line in ((x, y, x + size, y), (x, y, x, y + size))])
    lines = lines if wrap else np.vstack([lines, [(0, j * size, 1, j * size) for j in range(pens)]])
    world = yard(lines, wrap, ball=500)
    world["ball"].radius.value = radius

    def state():
        at = places(world["ball"])
        columns = ((at.real - 1) % SIDE if wrap else at.real - 1) // size
        return columns + 1j * (at.imag // size), distance_to_walls(at, tiled(lines, world.scenario.space)).min(axis=1)

    pen, clearance = state()
    travelled = 0
    for speed in np.tile([0.01, 0.5, 5, 50, 3000 if wrap else 1e9], 4):
        ball, before = world["ball"], places(world["ball"])
        ball.velocity.x, ball.velocity.y = rng.normal(0, speed, (2, 500)) * (rng.random((2, 500)) < 0.8)
        travelled += abs(places(world.step()["ball"]) - before).mean()
        now, distances = state()
        assert (now == pen).all() and (distances > np.minimum(clearance, radius) - 1e-9).all()
    assert travelled > 20


@edges
@pytest.mark.parametrize(
    "works", [{}, {"works.shift": 0.3}, {"works.demolish": 1}], ids=["still", "moved", "demolished"]
)
def test_the_index_gives_what_plain_python_gets_without_one(wrap, works):
    def digest(debug):
        world = yard(random_walls(48), wrap, debug, works, ball=8, puck=2, post=1, cart=2)
        world["ball"].velocity.x, world["ball"].velocity.y = np.random.default_rng(0).normal(0, 9, (2, 8))
        world.step()["wall"].segment.y1 += 7
        world.step().spawn("wall", Segment(5, 5, 55, 50))
        return world.step().digest()

    assert digest(False) == digest(True)


def test_a_move_of_endless_laps_is_refused():
    world = yard([(1, 1, 2, 2)], wrap=True)
    world.spawn("ball", Velocity(1e9, 0))
    with pytest.raises(EcotopeError, match="Lower the speed"):
        world.step()


def cells(rules, wrap=False):
    return Scenario(
        kinds={"ant": [Position, Velocity], "wall": [Position]},
        space=Grid(12, 12, wrap=wrap),
        settings={"ant": systems.Population(0), "pace": systems.Pace(7)},
        systems=rules,
    ).world(debug=True)


@edges
def test_on_a_grid_nothing_jumps_a_wall_or_slips_between_corners(wrap):
    world = cells([systems.wander, systems.block_at_walls, systems.move], wrap)
    for x in range(12):
        for diagonal in (0, 6) if wrap else (0,):
            world.spawn("wall", Position(x, (x + diagonal) % 12))
    for _ in range(20):
        world.spawn("ant", Position(2, 5))
    visited = set()
    for _ in range(15):
        position = world.step()["ant"].position
        visited |= set((position.y - position.x) % 12 if wrap else position.y - position.x)
    assert visited == {1, 2, 3, 4, 5} if wrap else min(visited) == 1 and max(visited) > 6


def test_on_a_grid_no_two_move_into_one_cell():
    world = cells([systems.wander, systems.move_if_empty])
    for cell in range(60):
        world.spawn("ant" if cell % 3 else "wall", Position(cell % 12, cell // 12))
    before = places(world["ant"])
    assert len({*places(world.step(10)["ant"]), *places(world["wall"])}) == 60
    assert (places(world["ant"]) != before).mean() > 0.7


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (systems.slide_along_walls.using(wall="tree"), "tree.sweep cannot be used here: the kind has no Segment"),
        (systems.separate_discs("ball", fixed="tree"), "'tree'.* lacks Radius"),
        (systems.separate_discs("ball", "tree"), "'tree'.* lacks Radius"),
    ],
)
def test_what_another_kind_lacks_is_named(rules, message):
    with pytest.raises(EcotopeError, match=message):
        kinds = {"ball": DISC, "tree": [Position]}
        world = Scenario(kinds=kinds, space=Plane(), systems=[rules]).world(debug=True)
        world.spawn("ball"), world.spawn("tree")
        world.step()
