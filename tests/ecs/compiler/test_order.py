"""One seed, one digest. Compiled loops skip the lot, join and split where the systems' effects allow; plain Python
never does, so any effect that the compiler overlooks shows as a different digest.
"""

import numpy as np
import pytest

from ecotope.ecs import (
    Arena,
    Before,
    Blob,
    Entity,
    Kind,
    Layer,
    Plane,
    Position,
    Random,
    Scenario,
    array,
    column_system,
    component,
    optional,
    settings,
    state,
    system,
)


@component
class Index:
    """Named as one of the engine's own effects is."""

    value: float
    history: np.ndarray = array(2)
    notes: Blob

    @property
    def half(self):
        return self.value / 2

    def take_from(self, other):
        self.value += other.half


@component
class Shield:
    hits: int


@state
class Tally:
    last: float


@settings
class Herd:
    count: int = 40


@system
def arrive(cow: Kind, herd: Herd, rng: Random) -> None:
    for born in cow.scatter(herd.count):
        born.index.value = rng.uniform()
        born.index.notes.resize(1)


def neighbour(me, cow):
    other = cow.get(me.id - 1)
    return me if other is None else other


@system
def drift(position: Position, index: Index, rng: Random) -> None:
    position.wander()
    index.value = index.value % 1 + rng.uniform()


@system
def read_through_methods(me: Entity, cow: Kind) -> None:
    me.index.take_from(neighbour(me, cow).index)


@system
def read_arrays_and_blobs(me: Entity, cow: Kind) -> None:
    me.index.history[0] = neighbour(me, cow).index.history[0] / 2 + 1
    me.index.notes.values[0] += neighbour(me, cow).index.notes.values[0] / 2 + 1


@system
def read_switches(me: Entity, cow: Kind) -> None:
    me.shield.active = not neighbour(me, cow).shield.active


@system
def count_hits(shield: Shield) -> None:
    shield.hits += 1


@system
def read_what_the_last_system_wrote(me: Entity, index: Index, cow: Kind) -> None:
    index.value += neighbour(me, cow).shield.hits


@system
def read_a_copy(index: Index, position: Position, earlier: Before[Kind]) -> None:
    for other in earlier.near(position, 4):
        index.value = index.value / 2 + other.index.value
    position.move_by(0.5, 0)


@system
def die_by_chance(me: Entity, rng: Random) -> None:
    if rng.chance(0.1):
        me.kill()


@system
def count_the_living(index: Index, position: Position, cow: Kind) -> None:
    index.value += len(cow) + len(cow.near(position, 3))


@system
def die_if_even(me: Entity, cow: Kind, rng: Random) -> None:
    if len(cow) % 2 == 0 and rng.chance(0.3):
        me.kill()


@system
def write_shared(index: Index, position: Position, tally: Tally, mud: Layer) -> None:
    index.value, tally.last = tally.last + mud[position], index.value
    mud[position] += 1


@system
def calve(me: Entity, rng: Random, arena: Arena) -> None:
    if rng.chance(0.15):
        me.copy()
    if arena.tick > 6 and me.id == 3 and rng.chance(0.5):
        arena.stop()


HERD = Scenario(
    kinds={"cow": [Position, Index, optional(Shield)]},
    space=Plane(20, 20, wrap=True),
    layers={"mud": 0},
    setup=[arrive],
    systems=[
        drift, read_through_methods, read_arrays_and_blobs, read_switches, count_hits, read_what_the_last_system_wrote,
        read_a_copy.using(earlier="cow"), die_by_chance, count_the_living, die_if_even, write_shared, calve,
    ],
    scales=["herd.count"],
)  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_compiled_equals_plain_python(seed):
    compiled, plain = (HERD.world(seed, debug=debug, events=True).step(5) for debug in (False, True))
    assert compiled.digest() == plain.digest() != HERD.world(seed + 1).step(5).digest()
    assert all(np.array_equal(column, plain.events()[name]) for name, column in compiled.events().items())
    assert compiled.agent_steps == plain.agent_steps == compiled.series()["cow"][:-1].sum()


@pytest.mark.parametrize(("scale", "arenas"), [(1, 300), (300, 1)], ids=["many arenas", "one large arena"])
def test_threads_batches_and_looking_change_nothing(scale, arenas, monkeypatch):
    scenario = HERD.scaled(scale)
    expected = scenario.world(5, arenas=arenas, threads=1).step(12)
    world = scenario.world(5, arenas=arenas, threads=2)
    shared_out = []
    together = world._runner._together
    monkeypatch.setattr(world._runner, "_together", lambda *job: shared_out.append(together(*job)))
    assert world.step(12).digest() == expected.digest() and shared_out
    world = scenario.world(5, arenas=arenas, threads=3, events=True, series=False)
    for ticks in (1, 0, 4, 2, 5):
        world.step(ticks).counts()
        world["cow"], world.events(clear=True), world.founders("cow"), world.digest()
        world.scatter("cow", world.gather("cow")[0])
    assert world.digest() == expected.digest() and world.agent_steps == expected.agent_steps


def test_an_arena_plays_the_same_alone_in_a_batch_and_after_a_reset():
    batch, alone = HERD.world(2, arenas=4, episode=10).step(6), HERD.world(2, episode=12).step(6)
    assert np.array_equal(batch.entities("cow", 2)["index.value"], alone.entities("cow")["index.value"])
    untouched = batch.entities("cow", 1)["id"]
    batch.reset([12], only=[3])
    batch.stop([0, 1, 2])
    assert batch.step(6).ticks.tolist() == [6, 6, 6, 6]
    assert np.array_equal(batch.entities("cow", 3)["index.value"], alone.entities("cow")["index.value"])
    assert np.array_equal(batch.layer("mud", 3), alone.layer("mud"))
    assert np.array_equal(batch.entities("cow", 1)["id"], untouched)


def test_a_layout_can_be_played_with_other_luck():
    world = HERD.world(arenas=2)
    world.reset([1, 2], layouts=[7, 7])
    assert np.array_equal(world.step(0).columns("cow", 0).position.x, world.columns("cow", 1).position.x)
    assert not np.array_equal(world.step().columns("cow", 0).position.x[:9], world.columns("cow", 1).position.x[:9])


def test_python_steps_between_split_phases_change_nothing():
    @column_system
    def glance(index: Index) -> None:
        assert len(index.value)

    short = HERD.extend(remove=HERD.systems[1:7] + HERD.systems[9:]).scaled(200)
    glancing = short.extend(systems=[glance], after=die_by_chance)
    assert glancing.world(threads=2).step(3).digest() == glancing.world(threads=1).step(3).digest()


@component
class Wins:
    count: int
    seen: float


@system
def enter(hawk: Kind, dove: Kind) -> None:
    hawk.spawn(), dove.spawn(), dove.spawn(), dove.spawn()


@system
def grab(wins: Wins, tally: Tally, arena: Arena) -> None:
    if tally.last < arena.tick:
        tally.last = arena.tick
        wins.count += 1


@system
def glance_back(wins: Wins, hawks: Before[Kind]) -> None:
    wins.seen = hawks[1].wins.seen + 1


def test_a_system_on_two_kinds_has_one_lot_and_one_copy():
    rules = [grab, glance_back.using(hawks="hawk")]
    scenario = Scenario(kinds={"hawk": [Wins], "dove": [Wins]}, setup=[enter], systems=rules)
    world = scenario.world(4).step(4000)
    counts = [*world["hawk"].wins.count, *world["dove"].wins.count]
    assert sum(counts) == 4000 and all(900 < count < 1100 for count in counts)
    assert world["dove"].wins.seen.tolist() == [4000] * 3
    assert scenario.world(4).step(50).digest() == scenario.world(4, debug=True).step(50).digest()
