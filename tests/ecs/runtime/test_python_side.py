"""Column systems, esper processors and observers in one schedule with compiled systems; and the world from outside."""

import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import esper
import numpy as np
import pandas as pd
import pytest

from ecotope.ecs import (
    Before,
    Data,
    EcotopeError,
    Entity,
    Grid,
    Identity,
    Kind,
    Layer,
    Observer,
    Plugin,
    Position,
    Random,
    Scenario,
    WorldStep,
    array,
    column_system,
    component,
    optional,
    state,
    system,
    text_map,
)


@component
class Fuel:
    litres: float = 3.0


@component
class Alarm:
    level: int = 0


@state
class Log:
    ticks: np.ndarray = array(2)


@dataclass
class Name:
    text: str


@system
def launch(boat: Kind) -> None:
    for x in range(3):
        boat.spawn((x, 0)).fuel.litres = 2 + 10 * x


@system
def burn(me: Entity, fuel: Fuel) -> None:
    fuel.litres -= 1
    me.alarm.active = False
    if fuel.litres <= 0:
        me.kill()


@system
def count(log: Log) -> None:
    log.ticks[0] += 1


@column_system
def sail(position: Position, wake: Layer) -> None:
    wake[position.x, position.y] += 1
    position.y -= 1


class Harbour(esper.Processor):
    """Written for plain esper."""

    def process(self, dt):
        for entity, (fuel, position) in esper.get_components(Fuel, Position):
            fuel.litres += dt / 2
            assert not esper.has_component(entity, Alarm)
            esper.add_component(entity, Alarm(level=position.x))
            if not esper.has_component(entity, Name):
                esper.add_component(entity, Name(f"boat {position.x}"))
            if position.x == 2:
                esper.delete_entity(entity)
                esper.create_entity(Position(4, 4), Fuel(50), Name("new"))


SEA = Scenario(
    kinds={"boat": [Position, Fuel, optional(Alarm)]},
    space=Grid(5, 5, wrap=True),
    layers={"wake": 0},
    setup=[launch],
    systems=[burn, sail, count, Harbour()],
    measures={"fuel": "fuel.litres"},
)


def test_all_four_forms_in_one_schedule(debug):
    world = SEA.world(debug=debug, arenas=2, events=True).step(3)
    boats = pd.DataFrame(world.entities("boat", 1))
    assert boats[["id", "position.y", "fuel.litres", "alarm.level"]].values.tolist() == [[2, 2, 10.5, 1], [4, 2, 49, 4]]
    assert world.layer("wake").sum() == 8 and world.state(Log).ticks[0] == 3
    assert pd.DataFrame(world.series())["boat"].tolist() == [3, 3, 3, 2]
    assert pd.DataFrame(world.events())[["tick", "event", "id", "cause"]].values.tolist()[2:] == [
        [0, "birth", 3, "launch"], [1, "birth", 4, "python"], [1, "death", 3, "python"], [3, "death", 1, "burn"],
    ]  # fmt: skip
    with world.esper():
        assert {who.id: name.text for _, (who, name) in esper.get_components(Identity, Name)} == {2: "boat 1", 4: "new"}


def test_two_worlds_in_turn_leave_the_users_esper_world_alone():
    outer, mine = esper.current_world, esper.create_entity(Name("mine"), Fuel(1))
    first, second = SEA.world(), SEA.world()
    for _ in range(4):
        first.step(), second.step()
    assert first.digest() == second.digest() == SEA.world().step(4).digest()
    assert esper.current_world == outer and esper.get_component(Fuel) == [(mine, Fuel(1))]
    esper.delete_entity(mine, immediate=True)


def test_clearing_events_loses_none_and_repeats_none():
    world = SEA.world(events=True, arenas=2)
    pieces = []
    for _ in range(4):
        pieces += world.step().events(clear=True)["id"].tolist()
        world.reset(only=[1])
    assert pieces == SEA.world(events=True).step(4).events()["id"].tolist()
    assert world.measures("boat")["fuel"][0].tolist() == [0, 10, 21.5]
    assert len(world.series(clear=True)["tick"]) == 5 and world.step().series()["tick"].tolist() == [5]


def test_observers_see_every_nth_tick():
    class Watcher(Observer):
        every = 2

        def observe(self, world):
            seen.append(world.tick)

    seen = []
    SEA.world(observers=[Watcher()]).step(3).step(2)
    assert seen == [0, 2, 4]


def test_changes_from_outside(debug):
    world = SEA.world(debug=debug)
    world["boat"].position.x += 8
    ids = [world.spawn("boat", Fuel(9)) for _ in range(40)]  # the table outgrows the block that was written
    world.kill(ids[0])
    assert world["boat"].position.x[:3].tolist() == [3, 4, 0] and world["boat"].id[3:].tolist() == ids[1:]
    with pytest.raises(EcotopeError, match="no living entity"):
        world.kill(ids[0])
    with pytest.raises(EcotopeError, match="cannot be replaced"):
        world["boat"].fuel = 1
    rows, _ = world.gather("boat")
    rows["position.y"] = -1
    world.scatter("boat", rows)
    assert set(world["boat"].position.y) == {4}


def test_arrays_outlive_growth_and_the_world():
    world = SEA.world().step()
    litres, ticks = world["boat"].fuel.litres, world.state(Log).ticks
    for _ in range(100):
        world.spawn("boat")
    del world
    gc.collect()
    others = [SEA.world().step(3) for _ in range(20)]
    assert litres.tolist() == [1.5, 11.5, 50] and ticks.tolist() == [1, 0] and others


def test_column_systems_query_spawn_and_kill():
    @column_system
    def refit(boats: Entity, boat: Kind, earlier: Before[Kind], rng: Random, gift: Data) -> None:
        boats.fuel.litres += gift[0]
        boats.alarm.level = rng.integers(2**40, size=len(boats))
        boats.kill(boats.position.x == 1)
        for _ in range(40):
            boat.spawn(earlier.nearest((1, 1))).fuel.litres = earlier[2].fuel.litres
        boats.position.y = 7

    class Step(WorldStep):
        def process(self, world):
            world.provide("gift", np.array([[100], [200]]), per_arena=True)

    class Supply(Plugin):
        name = "supply"

        def steps(self, scenario, options):
            return [Step(), refit.using(earlier="boat")]

    yard = SEA.extend(remove=SEA.systems, systems=[Supply()])
    world, again = (yard.world(debug=True, arenas=2).step() for _ in range(2))
    boats = world.columns("boat", 1)
    assert boats.fuel.litres.tolist() == [202, 222] + [12] * 40 and boats.position.y.tolist() == [2, 2] + [0] * 40
    assert world.digest() == again.digest() and world["boat"].alarm.level[0] != boats.alarm.level[0]


def test_worlds_on_other_threads():
    with ThreadPoolExecutor(3) as pool:
        digests = set(pool.map(lambda _: SEA.world().step(20).digest(), range(12)))
    assert digests == {SEA.world().step(20).digest()}


def test_extend():
    def names(scenario):
        return [getattr(step, "name", "Harbour") for step in scenario.systems]

    assert names(SEA.extend(systems=[count], before=burn, remove=Harbour)) == ["count", "burn", "sail", "count"]
    assert names(SEA.extend(systems=[count], after="burn", replace={sail: burn}))[:4] == [
        "burn",
        "burn",
        "count",
        "count",
    ]
    assert Alarm not in SEA.extend(remove=["Alarm", "fuel"]).rows["boat"].components
    bigger = SEA.extend(kinds={"buoy": [Position]}, components={"buoy": [Alarm(2)]}, set={"space.width": 9}, ticks=7)
    assert (bigger.space.width, bigger.ticks, list(bigger.kinds), SEA.space.width) == (9, 7, ["boat", "buoy"], 5)


@pytest.mark.parametrize("saved", [b" # \n   \n#  \n", b"\xef\xbb\xbf # \r\n   \r\n#  \r\n\r\n"])
def test_maps_as_people_save_them(tmp_path, saved):
    (tmp_path / "map.txt").write_bytes(saved)
    maps = (
        text_map(tmp_path / "map.txt", {"#": "wall", " ": None}),
        text_map("\n    .#.\n    ...  \n    #..\n    ", {"#": "wall", ".": None}),
    )
    for drawn in maps:
        walls = Scenario(kinds={"wall": [Position]}, space=drawn.grid, setup=drawn.setup).world(debug=True)["wall"]
        assert (drawn.grid.height, walls.position.x.tolist(), walls.position.y.tolist()) == (3, [1, 0], [0, 2])
