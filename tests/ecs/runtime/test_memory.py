"""Tables grow as far as they must, and give their memory back."""

import _thread
import threading
import tracemalloc

import numpy as np
import pytest

from ecotope.ecs import Blob, Entity, Kind, Scenario, component, settings, system


@component
class Cell:
    depth: int
    notes: Blob


@settings
class Culture:
    children: int = 1


@system
def inoculate(germ: Kind) -> None:
    for _ in range(20):
        germ.spawn().cell.notes.resize(8)


@system
def divide(me: Entity, cell: Cell, culture: Culture) -> None:
    first = me.copy()
    for _ in range(culture.children - 1):
        me.copy().cell.depth += 1
    first.cell.depth = cell.depth + 1  # both still lie in blocks that the table has outgrown
    me.kill()


DISH = Scenario(kinds={"germ": [Cell]}, setup=[inoculate], systems=[divide])


def test_a_table_grows_a_hundredfold_within_one_system(debug):
    germs = DISH.world(debug=debug, set={"culture.children": 100}).step()["germ"]
    assert germs.id.tolist() == list(range(21, 2021)) and set(germs.cell.depth) == {1}
    assert np.bincount(germs.parent).tolist() == [0] + [100] * 20


def test_nothing_leaks():
    world = DISH.world(series=False)

    def churn():
        for _ in range(100):
            DISH.world(arenas=2).step(2)["germ"]
            world.reset()
            world.step(50)

    tracemalloc.start()  # it sees the compiled code's allocations too
    try:
        churn()
        before = tracemalloc.get_traced_memory()[0]
        churn()
        assert tracemalloc.get_traced_memory()[0] - before < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("arenas", [1, 50])
def test_ctrl_c_stops_a_run_between_ticks(arenas):
    world = DISH.world(arenas=arenas, threads=2, series=False)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        world.step(10**9)
    assert world.step().counts() == {"germ": 20 * arenas} and set(world["germ"].cell.depth) == {world.ticks[0]}
