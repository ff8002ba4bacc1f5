"""Creatures taken out of a world, put into another, and migrating between arenas."""

import numpy as np
import pytest

from ecotope.brains import Dense, Genome, Neat
from ecotope.components import Brain
from ecotope.ecs import (
    Arena,
    Blob,
    EcotopeError,
    Entity,
    Grid,
    Kind,
    Position,
    Random,
    Scenario,
    actuator,
    component,
    gene,
    sensor,
    system,
)
from ecotope.evolution import evaluate
from ecotope.systems import migrate, send, think


@component
class Plumage:
    hue: float = gene(0.5, 0.0, 1.0)
    home: int
    ring: int
    diary: Blob


@sensor
class Cue:
    value: float = 1.0


@actuator
class Song:
    pitch: float


@system
def hatch(bird: Kind, rng: Random):
    home = rng.integer(2**40)
    for _ in range(6):
        one = bird.spawn()
        one.plumage.home = home
        one.plumage.ring = home + one.id
        one.plumage.diary.assign(np.full(3, float(one.plumage.ring)))


@system(on="bird")
def live(me: Entity, bird: Kind, arena: Arena, rng: Random):
    """From tick 3 to tick 30, each has a child and dies now and then."""
    if 3 <= arena.tick <= 30 and rng.chance(0.3):
        me.breed(rng.choice(bird))
        me.kill()


def birds(family):
    return Scenario(
        kinds={"bird": [Plumage, Brain, Cue, Song]},
        setup=[hatch],
        systems=[think, live, migrate("bird")],
        brains={"bird": family},
        measures={"pitch": "song.pitch", "hue": "plumage.hue"},
        ticks=1,
    ).set({"migration.every": 0})


DENSE, NEAT = birds(Dense(3, recurrent=True, mutation_chance=1)), birds(Neat())
either = pytest.mark.parametrize("scenario", [DENSE, NEAT], ids=["dense", "neat"])


def world_of(scenario, seed=0, **options):
    """Only one schedule is compiled."""
    return scenario.world(seed, **{"debug": scenario is NEAT, **options})


def song(world, id, ticks, arena=0):
    return [
        world.step().rows("bird", arena)["song.pitch"][world.rows("bird", arena)["id"] == id][0] for _ in range(ticks)
    ]


@either
def test_a_mutant_sings_the_same_in_another_world_and_in_a_trial(scenario, tmp_path):
    home = world_of(scenario, 1).step(30)
    id = int(home.rows("bird")["id"][-1])
    home.step(1).genome(id).save(tmp_path / "bird.json")
    genome, me = Genome.load(tmp_path / "bird.json"), home.rows("bird")[-1]
    assert genome.traits == {"plumage.hue": me["plumage.hue"]} != {"plumage.hue": 0.5}
    away = world_of(scenario, 2).step(31)
    guest = away.spawn("bird", genome=genome)
    assert away.genome(guest).to_data() == genome.to_data()
    away.assign(guest, "brain.state", home.blob("bird", id, "brain.state"))
    assert song(away, guest, 3) == song(home, id, 3)

    fresh = away.spawn("bird", genome=tmp_path / "bird.json")
    judged = evaluate(scenario, {"bird": genome}, 1, debug=True).measures
    assert [judged["pitch"].mean, judged["hue"].mean] == pytest.approx([*song(away, fresh, 1), me["plumage.hue"]])


@either
def test_the_children_of_a_guest_have_its_brain(scenario):
    genome = world_of(scenario, 1).genome(1)
    world = world_of(scenario, 2)
    for id in range(1, 7):
        world.kill(id)
    for _ in range(20):
        world.spawn("bird", genome=genome)
    rows = world.step(5).rows("bird")
    assert rows["bred"].any() and ((rows["brain.genome"] >= 6) | (rows["brain.genome"] < 0)).all()
    assert song(world_of(scenario, 1), 1, 1) == song(world.step(26), world.spawn("bird", genome=genome), 1)


@either
@pytest.mark.parametrize("tick", [0, 31])
def test_a_migrant_goes_on_as_if_it_had_stayed(scenario, tick):
    stays, goes = (world_of(scenario, 3, arenas=2).step(tick) for _ in range(2))
    before = stays.rows("bird")[-1].copy()
    new = int(send(goes, "bird", before["id"], to=1))
    after = goes.rows("bird", 1)[-1]
    assert goes.counts(0)["bird"] == 5 and (after["id"], after["born"], after["parent"]) == (new, before["born"], 0)
    assert goes.blob("bird", new, "plumage.diary", 1).tolist() == [before["plumage.ring"]] * 3
    assert goes.genome(new, 1).to_data() == stays.genome(int(before["id"])).to_data()
    assert song(goes, new, 2, arena=1) == song(stays, before["id"], 2)


@either
def test_islands_have_one_digest_however_they_are_run(scenario):
    def run(seed=4, steps=(12,), **options):
        world = world_of(scenario, seed, arenas=5, set={"migration.every": 1, "migration.chance": 0.3}, **options)
        for ticks in steps:
            world.step(ticks)
        return world

    world = run(threads=1)
    assert world.counts() == {"bird": 30} and len(set(world.entities("bird", 0)["plumage.home"])) > 1
    assert world.digest() == run(steps=(5, 7), threads=3).digest() == run(debug=True).digest() != run(5).digest()


@either
def test_a_world_with_a_guest_and_migrants_goes_on_after_a_load(scenario, tmp_path):
    home = world_of(scenario, 1).step(20)
    guest = home.genome(int(home.rows("bird")["id"][-1]))
    world = world_of(scenario, 6, arenas=3, set={"migration.every": 1, "migration.chance": 0.4}).step(4)
    world.spawn("bird", genome=guest, arena=1)
    world.step(4).save(tmp_path / "world")
    loaded = scenario.load(tmp_path / "world", debug=world.debug)
    for one in world, loaded:
        one.spawn("bird", genome=guest)
    assert loaded.step(3).fork().step(3).digest() == world.step(6).digest()


def test_many_islands_on_threads_and_the_rate_and_route_of_migration():
    changes = {"migration.every": 2, "migration.chance": 0.25, "migration.route": "ring"}
    one, many = (DENSE.world(arenas=400, threads=n).set(changes) for n in (1, 4))
    before, after = one.step().entities("bird", None), one.step().entities("bird", None)
    arenas = dict(zip(before["plumage.home"], before["arena"], strict=True))
    hops = np.bincount((after["arena"] - [arenas[home] for home in after["plumage.home"]] + 1) % 400)
    assert hops.tolist() == pytest.approx([300, 1800, 300], abs=65)
    assert one.step(2).digest() == many.step(4).digest()


def test_trials_are_not_islands():
    busy = DENSE.set({"migration.every": 1, "migration.chance": 1.0})
    alive = evaluate(busy.extend(measures={"alive": "alive"}), episodes=2, debug=True).measures["alive"]
    assert alive.mean == 1


def test_one_whose_cell_is_full_stays_at_home():
    world = Scenario(kinds={"rock": [Position]}, space=Grid(3, 3, capacity=1)).world(arenas=3, debug=True)
    for arena, x in (0, 0), (0, 1), (1, 0), (2, 1):
        world.spawn("rock", Position(x, 0), arena=arena)
    assert send(world, "rock", [1, 2, 1], arena=[0, 0, 2], to=1).tolist() == [0, 2, 0]
    assert [world.counts(arena)["rock"] for arena in range(3)] == [1, 2, 1]
    with pytest.raises(EcotopeError, match="neither a brain nor"):
        world.genome(1)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda world: world.genome(99), "no living entity has id 99"),
        (lambda world: world.spawn("bird", genome=world_of(NEAT).genome(1)), "not compiled for neat"),
        (lambda world: world.spawn("bird", genome=Genome(traits={"plumage.hue": 2})), "bounds"),
        (lambda world: send(world, "bird", [1, 99], to=1), "no living bird has id 99"),
        (lambda world: send(world, "bird", [1, 1], to=1), "twice"),
        (lambda world: send(world, "bird", 1, to=2), "no arena 2"),
        (lambda world: send(world, "bird", 1, to=0), "that it is in"),
        (lambda world: send(world, "bird", [1, 2], to=[1]), "one for each"),
    ],
)
def test_mistakes_are_refused_and_lose_no_one(attempt, message):
    world = DENSE.world(arenas=2)
    with pytest.raises(EcotopeError, match=message):
        attempt(world)
    assert [world.counts(arena)["bird"] for arena in (0, 1)] == [6, 6]
