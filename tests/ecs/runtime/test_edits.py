"""Edits by hand: what each does, what is refused, and that the log repeats them."""

import contextlib
import io
import itertools
import json
import math
import random

import numpy as np
import pytest

from ecotope.brains import Dense, Genome, Neat, Scripted
from ecotope.ecs import (
    EcotopeError,
    Entity,
    Grid,
    Kind,
    Plane,
    Position,
    Scenario,
    Space,
    World,
    WorldStep,
    component,
    system,
)
from ecotope.systems import Record

from ...systems.brain import breeders
from .snapshots import village


@component
class Seen:
    count: int = 0


@system(on="dot")
def look(me: Entity, dot: Kind) -> None:
    me.seen.count = len(dot.near(me, 1.1))


def dots(space, **parts):
    parts = {"systems": [look], "layers": {"ink": 0.0}} | parts
    return Scenario(kinds={"dot": [Position, Seen], "note": [Seen]}, space=space, **parts)


def place_of(world, id):
    (row,) = [row for row in world.rows("dot") if row["id"] == id]
    return row["position.x"], row["position.y"]


def some_edit(world, rng):
    """Many are refused, and those must leave no trace."""
    kind = rng.choice(list(world.scenario.kinds))
    ids = [*world.entities(kind)["id"].tolist(), 10**6]
    id, place = rng.choice(ids), (rng.uniform(-0.5, 6), rng.uniform(0, 5.5))
    somewhere = place if world.scenario.space and rng.random() < 0.7 else (None, None)
    edits = [
        lambda: world.kill(id),
        lambda: world.clone(id, *somewhere),
        lambda: world.drop(kind, *somewhere),
        lambda: world.drop(rng.choice(list(world.scenario.kinds)), *somewhere, world.genome(id)),
        lambda: world.reseed(rng.randrange(3)),
        lambda: world.set({"limits.entities": rng.choice([200, 300])}),
    ]
    if world.scenario.space:
        edits += [
            lambda: [world.move(id, rng.uniform(0, 6), rng.uniform(0, 5)) for _ in range(3)],
            lambda: world.paint("corn", *place, rng.uniform(0, 3), rng.choice([0, 7, 0.5])),
            lambda: world.set({"rules.wage": rng.choice([1, 2, -1]), "rules.risk": rng.choice([0, 0.08])}),
            lambda: world.drop(kind, *place, fields={"purse.mood": "cross", "purse.thrift": rng.uniform(0, 1.2)}),
        ]
    with contextlib.suppress(EcotopeError):
        rng.choice(edits)()


def played_with(scenario, seed, moves=60, **options):
    rng, world = random.Random(seed), scenario.world(seed, **options)
    moments = [world.snapshot()]
    for _ in range(moves):
        if (lot := rng.random()) < 0.65:
            some_edit(world, rng)
        elif lot < 0.85:
            world.step(rng.randrange(3))
        elif lot < 0.94:
            moments.append(world.snapshot())
        elif lot < 0.97:
            world = rng.choice(moments).world(rng.choice([None, 5]))
        else:
            world.save(file := io.BytesIO())
            world = scenario.load(file, **options)
    return world


SCHEDULED = village.scenario.extend(
    interventions={1: [{"drop": {"kind": "person"}}, {"drop": {"kind": "person"}, "rules.wage": 4}]}
)


@pytest.mark.parametrize("scenario", [village.scenario, SCHEDULED, breeders.scenario], ids=["grid", "due", "brains"])
def test_whatever_is_done_by_hand_repeats_from_the_log(scenario):
    done = set()
    for seed in range(6):
        world = played_with(scenario, seed, debug=seed == 1)
        log = json.loads(json.dumps(world.interventions, allow_nan=False))
        again = scenario.world(world.beginning.seed, interventions=log, debug=seed == 2).step(world.tick)
        assert again.digest() == world.digest()
        assert again.step(3).digest() == world.step(3).digest()
        done |= {one.setting for one in world.interventions}
    assert done >= {"kill", "clone", "drop", "reseed", *["move", "paint", "rules.wage"] * bool(scenario.space)}


@pytest.mark.parametrize("space", [Grid(6, 6, neighbours=6, capacity=1), Plane(6.0, 6.0, wrap=True)], ids=repr)
def test_queries_see_what_was_moved_dropped_and_cloned(space):
    world = dots(space).world(debug=True)
    first, second = world.drop("dot", 1, 1), world.drop("dot", 4, 4)
    assert world.step()["dot"].seen.count.tolist() == [0, 0]
    world.move(second, 2, 1)
    assert world.step()["dot"].seen.count.tolist() == [1, 1]
    world.kill(second)
    twin = world.clone(first)
    assert world.step()["dot"].seen.count.tolist() == [1, 1]
    assert (place_of(world, twin) == (1, 1)) is isinstance(space, Plane)


SPACES = [
    *(Grid(7, 6, neighbours=ways, wrap=wrap) for ways in (4, 6, 8) for wrap in (False, True)),
    Plane(7.0, 6.0, cell=0.5),
    Plane(7.0, 6.0, cell=0.5, wrap=True),
]


@pytest.mark.parametrize("space", SPACES)
def test_paint_reaches_the_cells_within_its_radius(space):
    @system
    def measure(dot: Kind, space: Space) -> None:
        views.append(space)

    views, is_grid = [], isinstance(space, Grid)
    world = dots(space, systems=[measure]).world(debug=True).step()
    for (x, y), radius in itertools.product([(0, 0), (3, 3), (6.9, 5.1)], [0, 1, 2.4, 50]):
        world.layer("ink")[:] = 0
        world.paint("ink", x, y, radius, 2.5)
        for (i, j), value in np.ndenumerate(world.layer("ink")):
            gap = views[0].steps((x, y), (i, j)) if is_grid else views[0].distance((x, y), (i / 2 + 0.25, j / 2 + 0.25))
            assert value == 2.5 * (gap <= radius if is_grid else gap < radius or (i, j) == (int(2 * x), int(2 * y)))


def test_what_is_refused_changes_nothing():
    world = dots(Grid(2, 1, capacity=1), layers={"ink": 0}).world(debug=True, set={"limits.entities": 2})
    dot, other, note = world.drop("dot", 0, 0), world.drop("dot"), world.drop("note")
    world.clone(note)
    assert place_of(world, other) == (1, 0)
    before = world.digest(), list(world.interventions)
    for edit, cause in [
        (lambda: world.move(dot, 2, 0), "outside the space"),
        (lambda: world.move(dot, -0.1, 0), "outside the space"),
        (lambda: world.move(dot, math.nan, 0), "outside the space"),
        (lambda: world.move(dot, "1", 0), "two numbers"),
        (lambda: world.move(dot, 1, 0), "is full"),
        (lambda: world.move(note, 1, 0), "no Position"),
        (lambda: world.move(99, 1, 0), "no living entity"),
        (lambda: world.kill(1.5), "whole number"),
        (lambda: world.clone(dot), "no cell with room"),
        (lambda: world.clone(dot, 1, 0), "is full"),
        (lambda: world.clone(note), "limits.entities"),
        (lambda: world.drop("dot", 1), "two numbers"),
        (lambda: world.drop("dots"), "Did you mean 'dot'"),
        (lambda: world.drop("note", 0, 0), "no Position"),
        (lambda: world.drop("note", fields={"seen.count": 0.5}), "not a whole number"),
        (lambda: world.drop("note", genome=Genome(traits={"seen.count": 1})), "unknown gene"),
        (lambda: world.paint("inc", 0, 0, 1, 1), "Did you mean 'ink'"),
        (lambda: world.paint("ink", 0, 0, -1, 1), "radius"),
        (lambda: world.paint("ink", 0, 0, 1, 0.5), "not a whole number"),
        (lambda: world.paint("ink", 0, 0, 1, 2**70), "does not fit"),
        (lambda: world.reseed(-1), "the seed"),
    ]:
        with pytest.raises(EcotopeError, match=cause):
            edit()
        assert (world.digest(), world.interventions) == before
    with pytest.raises(EcotopeError, match=r"step\(0\)"):
        World(world.scenario, debug=True).drop("dot")


def test_a_mistake_in_a_timetable_shows_as_the_world_is_made():
    for changes, cause in [
        ({"move": {"id": 1}}, "id, x, y"),
        ({"move": {"id": 1, "x": 9, "y": 0}}, "tick 900.*outside"),
        ({"drop": {"kind": "person", "genome": "/etc/genome.json"}}, "Genome.load"),
        ({"drop": {"kind": "person", "genome": 0}}, "has not come before"),
    ]:
        with pytest.raises(EcotopeError, match=cause):
            village.scenario.world(interventions={900: changes})
    world = village.scenario.world(interventions={2: {"kill": {"id": 500}}})
    with pytest.raises(EcotopeError, match=r"tick 2: no living entity"):
        world.step(5)


def test_a_clone_has_its_original_s_fields_and_its_own_blobs_and_is_seen_as_its_child():
    world = village.scenario.world(1, events=True).step(4)
    rows = world.entities("person")
    id = next(id for id in rows["id"].tolist() if len(world.blob("person", id, "diary.own")))
    twin, diary = world.clone(id), world.blob("person", id, "diary.own")
    now = world.entities("person")
    assert all(now[name][-1] == rows[name][rows["id"] == id] for name in rows.keys() - {"id", "parent", "born"})
    world.kill(id)
    assert np.array_equal(world.blob("person", twin, "diary.own"), diary)
    events = list(zip(*(world.events()[name].tolist() for name in ("tick", "event", "id", "cause")), strict=True))
    assert {(4, "birth", twin, "python"), (4, "death", id, "python")} <= set(events)
    assert world.ancestors(twin)[0] == {"kind": "person", "id": id, "born": rows["born"][rows["id"] == id], "died": 4}


def echo(inputs, outputs, memory):
    memory[0] += 1
    outputs[0] = memory[0]


@pytest.mark.parametrize("ticks", [0, 5])
def test_a_clone_thinks_on_as_its_original_does(ticks):
    """Memory shows in the outputs, since nothing else changes."""
    scenario = breeders.scenario.extend(
        remove=breeders.live, brains={"neat": Neat(), "dense": Dense(2, recurrent=True)}
    )
    for brains in {}, {"dense": Scripted(echo, memory=1)}:
        world = scenario.world(3, debug=True, brains=brains)
        world["dense"].ear.sound = world["neat"].ear.sound = 0.3
        world.step(ticks)
        for kind in "dense", "neat":
            world.clone(id := int(world[kind].id[1]))
            world.drop(kind, genome=world.genome(id), fields={"ear.sound": 0.3})
        for kind in "dense", "neat":
            sounds = world.fork().step(1)[kind].voice.sound
            assert sounds[1] == sounds[4] != 0
            assert (sounds[5] == sounds[1]) == (ticks == 0) or kind == "neat"


def test_dragging_and_painting_in_place_do_not_grow_the_log_and_a_genome_is_stored_once():
    world = village.scenario.world().step(2)
    id = int(world["person"].id[0])
    for i in range(50):
        world.move(id, i % 6, i % 5)
    for i in range(50):
        world.paint("corn", 2, 2, 1, 99)
        world.set({"rules.wage": i, "rules.risk": i / 100})
    assert [*map(str, world.interventions)] == [f"move {id}", "paint corn", "rules.wage = 49.0", "rules.risk = 0.49"]
    assert world.beginning == (0, {"rules.wage": 1.0, "rules.risk": 0.08})
    world = breeders.scenario.world()
    for _ in range(3):
        world.drop("neat", genome=world.genome(2))
    world.save(file := io.BytesIO())
    first, *others = (one.value["genome"] for one in breeders.scenario.load(file).interventions)
    assert first["brain"] == "neat" and len(others) == 2 and all(one is first for one in others)


def test_a_snapshot_and_the_rest_of_the_log_give_the_world_again():
    world = village.scenario.world().step(2)
    world.move(id := int(world["person"].id[0]), 1, 1)
    moment = world.snapshot()
    world.move(id, 2, 2)
    rest = world.step(2).interventions[len(moment.interventions) :]
    assert moment.world(interventions=rest).step(2).digest() == world.digest() != moment.world().step(2).digest()


def test_what_a_step_of_the_schedule_does_is_not_logged():
    class Arrive(WorldStep):
        def process(self, world):
            world.drop("dot", 1, 1)

    world = dots(Grid(3, 3), systems=[Arrive()]).world(debug=True).step(3)
    assert world.counts()["dot"] == 3 and not world.interventions


def test_a_recording_has_each_edit_and_the_last_place_of_a_drag(tmp_path):
    import pyarrow.parquet

    world = village.scenario.extend(systems=[Record()]).world(events=True, record_to=tmp_path, debug=True).step(1)
    id = world.drop("person", 0, 0)
    for x in 1, 2:
        world.move(id, x, 0)
        world.series(clear=True)  # by which the recorder looks
    world.step(2).close()
    table = pyarrow.parquet.read_table(tmp_path / "interventions").to_pydict()
    assert table["setting"] == ["drop", "move", "move"] and json.loads(table["value"][-1]) == {"id": id, "x": 2, "y": 0}


@pytest.mark.parametrize("events", [False, True])
def test_ancestors_are_kept_while_the_other_dead_are_forgotten(events):
    options = {"set": {"rules.risk": 0.05}, "series": False}
    whole = village.scenario.world(2, events=True, **options).step(3000)
    world, told = village.scenario.world(2, ancestors=4, events=events, **options), []
    for _ in range(10):
        world = world.step(300).fork()
        told += world.events(clear=True)["id"].tolist() if events else []
    table = whole.events()
    parents = dict(zip(table["id"].tolist(), table["parent"].tolist(), strict=True))
    assert told == table["id"].tolist() * events and len(world["person"])
    for id in world["person"].id.tolist():
        line = list(itertools.accumulate(range(4), lambda child, _: parents[child], initial=id))[1:]
        assert [one["id"] for one in world.ancestors(id)] == line
    assert len(world._storage.dead("person", 0)) < 1800 < len(whole._storage.dead("person", 0)) / 2
