"""The sensors against brute force: owls among mice, on each kind of space."""

import numpy as np
import pytest

from ecotope import systems
from ecotope.components import Body, Energy, Feelers, Heading, Position, Sectors, Seen, Window
from ecotope.ecs import EcotopeError, Grid, Scenario, named

from .worlds import SPACES, places, shortest

Fat, Own, Kin = named(Seen, "fat"), named(Seen, "own"), named(Seen, "kin")
Fine, Smell = named(Sectors, "fine", nearness=13), named(Window, "smell", cells=(3, 7))
FatCells, KinCells = named(Window, "fat_cells", cells=(7, 3)), named(Window, "kin_cells")
SIGHT, HALF = 5.5, 100


def is_fatter(me, other):
    return other.energy.value > me.energy.value


def owls(space):
    rules = [
        systems.sense_nearest.using(targets="mouse"),
        systems.sense_nearest.using(seen=Kin, targets="owl"),
        systems.sense_nearest_by_body.using(seen=Own, targets="mouse"),
        systems.sense_nearest_if(is_fatter).using(seen=Fat, targets="mouse"),
        systems.sense_sectors.using(targets="mouse"),
        systems.sense_sectors_if(is_fatter).using(sectors=Fine, targets="mouse"),
        systems.sense_layer.using(layer="scent"),
        systems.sense_layer_window.using(window=Smell, layer="scent"),
    ]
    on_cells = [
        systems.sense_window.using(targets="mouse"),
        systems.sense_window.using(window=KinCells, targets="owl"),
        systems.sense_window_if(is_fatter).using(window=FatCells, targets="mouse"),
    ]
    senses = [Seen, Kin, Own, Fat, Sectors, Fine, Feelers, Smell, Window, KinCells, FatCells]
    return Scenario(
        kinds={"owl": [Position, Heading, Energy(0.5), Body, *senses], "mouse": [Position, Energy]},
        space=space,
        layers={"scent": 0.0},
        settings={
            "owl": systems.combined(systems.Population(25), systems.Vision(SIGHT), systems.FieldOfView(HALF)),
            "mouse": systems.Population(40),
            "antennae": systems.Antennae(antenna=2.3, fan=50),
        },
        setup=[systems.populate("owl", "mouse"), systems.face_anywhere],
        systems=rules + on_cells * isinstance(space, Grid),
    )


def looked(scenario, debug):
    world, rng = scenario.world(3, debug=debug), np.random.default_rng(0)
    world["mouse"].energy.value = rng.random(40)
    world["owl"].body.sight = [0, *rng.uniform(0, 8, 24)]
    world.layer("scent")[:] = rng.uniform(1, 2, (21, 17))
    return world.step()


@pytest.fixture(scope="module", params=SPACES)
def world(request):
    return looked(owls(SPACES[request.param]), debug=True)


def views(world, kind="mouse", only_fat=False, sights=None):
    """For each owl, the distance, id and angle of all that it can see."""
    owl, others = world["owl"], world[kind]
    for me, place, heading, sight in zip(owl.id, places(owl), owl.heading.degrees, sights or [SIGHT] * 25, strict=True):
        offsets = shortest(places(others) - place, world.scenario.space)
        angles = (np.angle(offsets, deg=True) - heading + 180) % 360 - 180
        seen = (abs(offsets) < sight) & (abs(angles) <= HALF) & (others.id != me)
        seen &= (others.energy.value > 0.5) | (not only_fat)
        yield sight, list(zip(abs(offsets)[seen].round(9), others.id[seen], angles[seen], strict=True))


@pytest.mark.parametrize("sensor", ["seen", "kin", "fat", "own"])
def test_the_nearest_in_sight(world, sensor):
    own = list(world["owl"].body.sight)
    options = {"seen": {}, "kin": {"kind": "owl"}, "fat": {"only_fat": True}, "own": {"sights": own}}[sensor]
    expected = [
        (min(seen)[2] / HALF, 1 - min(seen)[0] / sight) if seen else (0, 0) for sight, seen in views(world, **options)
    ]
    got = getattr(world["owl"], sensor)
    assert np.count_nonzero(expected) > 15
    np.testing.assert_allclose(np.column_stack([got.angle, got.nearness]), expected, atol=1e-8)


@pytest.mark.parametrize(("sensor", "count"), [("sectors", 8), ("fine", 13)])
def test_sectors_of_any_number(world, sensor, count):
    edges = np.linspace(-HALF, HALF, count + 1)
    expected = [
        [
            max((1 - d / SIGHT for d, _, angle in seen if edges[i] <= angle < edges[i + 1]), default=0)
            for i in range(count)
        ]
        for _, seen in views(world, only_fat=sensor == "fine")
    ]
    assert np.count_nonzero(expected) > 20
    np.testing.assert_allclose(getattr(world["owl"], sensor).nearness, expected, atol=1e-8)


def cut_outs(world, cells, shape):
    padded = np.pad(cells, 9, "wrap" if world.scenario.space.wrap else "constant")
    corners = [(int(p.real) + 9 - shape[0] // 2, int(p.imag) + 9 - shape[1] // 2) for p in places(world["owl"])]
    return np.array([padded[x : x + shape[0], y : y + shape[1]] for x, y in corners])


@pytest.mark.parametrize("world", ["grid", "wrapped grid"], indirect=True)
def test_windows_of_cells(world):
    def counts(kind, chosen=slice(None)):
        cells = np.zeros((21, 17))
        np.add.at(cells, (world[kind].position.x[chosen], world[kind].position.y[chosen]), 1)
        return cells

    owl, fellows = world["owl"], cut_outs(world, counts("owl"), (5, 5))
    fellows[:, 2, 2] -= 1
    assert (owl.window.cells == (cut_outs(world, counts("mouse"), (5, 5)) > 0)).all()
    assert (owl.kin_cells.cells == (fellows > 0)).all()
    assert (
        owl.fat_cells.cells == (cut_outs(world, counts("mouse", world["mouse"].energy.value > 0.5), (7, 3)) > 0)
    ).all()


def test_a_layer_by_window_and_by_feelers(world):
    owl, space, scent = world["owl"], world.scenario.space, world.layer("scent")
    assert (owl.smell.cells == cut_outs(world, scent, (3, 7))).all()
    tips = places(owl)[:, None] + 2.3 * np.exp(1j * np.radians(owl.heading.degrees[:, None] + [-50, 0, 50]))
    cell = np.round if isinstance(space, Grid) else np.floor
    padded = np.pad(scent, 9, "wrap" if space.wrap else "constant")
    assert (owl.feelers.values == padded[cell(tips.real).astype(int) + 9, cell(tips.imag).astype(int) + 9]).all()


def test_compiled_and_plain_python_agree():
    scenario = owls(SPACES["wrapped grid"])
    assert looked(scenario, debug=False).digest() == looked(scenario, debug=True).digest()


def test_a_named_sensor_has_channels_of_its_own():
    inputs = owls(SPACES["grid"]).rows["owl"].channels("inputs")
    assert inputs[:4] == ("seen.angle", "seen.nearness", "kin.angle", "kin.nearness")
    assert "fine.nearness[12]" in inputs and "smell.cells[2][6]" in inputs
    assert named(Sectors, "fine", nearness=13) is Fine and Sectors().nearness.shape == (8,)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: named(systems.Vision, "far"), "takes a component"),
        (lambda: named(Seen, "Far Eye"), "cannot name a component"),
        (lambda: named(Sectors, "far", nearnes=4), "unknown array field 'nearnes'"),
        (lambda: named(Sectors, "far", nearness=0), "at least 1"),
        (lambda: systems.sense_nearest.using(seen=Fine), r"named\(Seen"),
        (lambda: systems.sense_nearest.using(seen="fat"), r"named\(Seen"),
        (
            lambda: owls(SPACES["grid"]).extend(systems=[systems.sense_nearest.using(seen=named(Seen, "far"))]),
            "lacks Far",
        ),
    ],
)
def test_a_wrong_name_or_size_is_refused(attempt, message):
    with pytest.raises(EcotopeError, match=message):
        attempt()
