"""Continuous-time and HyperNEAT brains in a world that breeds."""

from ecotope import systems
from ecotope.brains.neat import HyperNeat, Neat
from ecotope.components import Brain, Drive, Feelers
from ecotope.ecs import Entity, Kind, Random, Scenario, system
from ecotope.systems.brain import brain_graph


@system
def found(slow: Kind, painted: Kind) -> None:
    for _ in range(4):
        slow.spawn()
        painted.spawn()


@system
def live(me: Entity, feelers: Feelers, drive: Drive, rng: Random, kin: Kind) -> None:
    feelers.values[0] = drive.turn + rng.uniform()
    for other in kin:
        if other.id != me.id and rng.chance(0.1):
            me.breed(other)
            me.kill()
            break


SCENARIO = Scenario(
    kinds={"slow": [Feelers, Drive, Brain], "painted": [Feelers, Drive, Brain]},
    setup=[found],
    systems=[systems.think, *(live.on(kind).using(kin=kind) for kind in ("slow", "painted"))],
    brains={
        "slow": Neat(time_step=0.2, substeps=2),
        "painted": HyperNeat(hidden=2, recurrent=True, places={"drive.turn": (0.5, 0)}),
    },
)


def test_they_breed_are_saved_and_are_drawn_alike_in_both_modes(tmp_path):
    world = SCENARIO.world(seed=1).step(1)
    founders = {kind: [world.genome(id).genes for id in world.rows(kind)["id"]] for kind in SCENARIO.kinds}
    world.step(14).save(tmp_path / "world.snapshot")
    assert SCENARIO.load(tmp_path / "world.snapshot", debug=True).step(15).digest() == world.step(15).digest()
    for kind, first in founders.items():
        oldest = world.rows(kind)["id"].min()
        assert world.genome(oldest).genes not in first
        assert any(node.signal for node in brain_graph(world, kind, oldest).nodes)
    assert world.genome(world.rows("slow")["id"][0]).genes.clock == (0.2, 2)
