"""No rule reaches memory that is not its own, keeps more than it can reach, or runs on past a second Ctrl-C."""

import _thread
import signal
import sys
import threading
import time

import numpy as np
import pytest

from ecotope.ecs import Arena, Blob, Data, Entity, Kind, Plane, Position, Scenario, component, settings, state, system

TABLE = np.arange(6.0)


@component
class Notes:
    kept: Blob
    lent: Blob
    copied: Blob
    sums: float


@system
def arrive(clerk: Kind) -> None:
    clerk.spawn(), clerk.spawn()


@system
def take_notes(me: Entity, notes: Notes, table: Data, arena: Arena) -> None:
    notes.kept.assign(np.full(200_000, 7.0))
    old = notes.kept.values
    notes.kept.resize(len(old) + 1)
    notes.kept.assign(np.full(200_000, 1.0))
    notes.sums = old.sum() + arena.workspace(9).sum()
    arena.workspace(9)[:] = 1
    notes.kept.resize(np.int64(2))
    for value in range(3):
        notes.kept.resize(len(notes.kept.shared) + 2)
        notes.kept.values[-1] = value
    notes.lent.borrow(table[1:4])
    if me.id == 1:
        notes.lent.values[0] = -1
        notes.copied.borrow(table[::2])
    else:
        notes.copied.borrow(np.full(3, 4.0))
    notes.sums += np.full(3, 5.0)[0]


def test_blobs_hold_what_was_put_in_them(debug):
    rules = [take_notes.using(table=TABLE)]
    world = Scenario(kinds={"clerk": [Notes]}, setup=[arrive], systems=rules).world(debug=debug).step(2)

    def held(field):
        return [world.blob("clerk", id, f"notes.{field}").tolist() for id in (1, 2)]

    assert world["clerk"].notes.sums.tolist() == [1_400_005] * 2
    assert held("kept") == [[1, 1, 0, 0, 0, 1, 0, 2]] * 2
    assert held("lent") == [[-1, 2, 3], [1, 2, 3]] and held("copied") == [[0, 2, 4], [4, 4, 4]]


@settings
class Crowd:
    size: int = 300


@state
class Survey:
    pairs: int
    largest: int
    shared: int
    first: int


@system
def gather(ant: Kind, crowd: Crowd) -> None:
    ant.scatter(crowd.size)


def ids(found):
    return sum([other.id for other in found])


def count_near(ant, one):
    return len(ant.near(one, 25.0))


@system
def survey(ant: Kind, survey: Survey) -> None:
    first, largest, previous = ant.near(ant[1], 25.0), None, None
    for one in ant:
        survey.pairs += count_near(ant, one)
        ant.ray(one, 0.0, 25.0)
        found = ant.near(one, 25.0)
        if largest is None or len(found) > len(largest[1]):
            largest = one.id, found
        if previous is not None:
            survey.shared += ids(previous) % 7
        previous = found
    survey.largest, survey.first = ids(largest[1]), ids(first)


def test_queries_in_a_loop_keep_only_what_is_still_held(debug):
    world = Scenario(kinds={"ant": [Position]}, space=Plane(100, 100), setup=[gather], systems=[survey]).world(
        debug=debug
    )
    x, y = world["ant"].position.x.copy(), world["ant"].position.y.copy()
    near = (np.hypot(x - x[:, None], y - y[:, None]) < 25) & ~np.eye(len(x), dtype=bool)
    sums, got = near @ world["ant"].id, world.step().state(Survey)
    assert (got.pairs, got.largest, got.first) == (near.sum(), sums[near.sum(axis=1).argmax()], sums[0])
    assert got.shared == (sums[:-1] % 7).sum()
    assert world._storage.root(0)._scratch.capacity < 8 * near.sum()  # a third of what all the results take


@state
class Pot:
    heat: float = 1.0


@system
def cool(pot: Pot, go_on: Data) -> None:
    while pot.heat != 0.0 and go_on.sum():
        pot.heat -= 0.3


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("presses", [1, 2])
def test_the_first_ctrl_c_waits_for_the_tick_and_the_second_does_not(threads, presses):
    world, go_on = Scenario(systems=[cool]).world(arenas=400 * threads - 399, threads=threads), np.ones(40)
    world.provide("go_on", go_on)

    def press():
        for _ in range(presses):
            time.sleep(0.5)
            _thread.interrupt_main() if sys.platform == "win32" else signal.raise_signal(signal.SIGINT)
        time.sleep(0.5)
        go_on[:] = presses - 1

    (presser := threading.Thread(target=press)).start()
    with pytest.raises(KeyboardInterrupt):
        world.step(1000)
    presser.join()
    if presses == 1:
        assert world.step(0).tick >= 1
    else:
        with pytest.raises(Exception, match="part-way"):
            world.step(0)
