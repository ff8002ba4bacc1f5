"""Links and the newer series in a run folder."""

import networkx as nx
import numpy as np
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError, Entity, Random, Scenario, count, spawn_graph, system
from ecotope.lab.report.series import Overview
from ecotope.systems import Record


@system
def leave(me: Entity, rng: Random) -> None:
    if rng.chance(0.2):
        me.kill()


SCENARIO = Scenario(
    kinds={"person": []},
    links=["friends"],
    setup=[spawn_graph("friends", nx.complete_graph(12))],
    systems=[leave],
    series={"ties": count("friends"), "parts": lambda world: nx.number_connected_components(world.graph("friends"))},
)


def assert_recorded(record, tick, asked=None):
    np.testing.assert_equal(record.links("friends", asked), SCENARIO.world(debug=True).step(tick).links("friends"))


def test_a_run_keeps_its_first_and_last_links_and_every_series(tmp_path):
    result = lab.run(SCENARIO, ticks=3, out=tmp_path / "run", debug=True)
    record = lab.read(tmp_path / "run")
    assert_recorded(record, 0, 0)
    assert_recorded(record, 3)
    assert result["series"] == {"ties": len(record.links("friends")["source"]), "parts": 1}
    assert Overview(record).kinds == ["person"] and Overview(record).traces["ties"].first == 66
    with pytest.raises(EcotopeError, match=r"of tick 2.*Record"):
        record.links("friends", 2)


def test_links_that_are_asked_for_are_kept_as_the_run_goes_even_when_there_are_none(tmp_path):
    lab.run(SCENARIO.extend(systems=[Record(["friends"], every=2)]), ticks=41, out=tmp_path / "run", debug=True)
    record = lab.read(tmp_path / "run")
    for tick in 0, 2, 4, 40, 41:
        assert_recorded(record, tick, tick)
    assert len(record.links("friends")["source"]) == 0
    record.parts("links-friends")[-1].unlink()
    with pytest.raises(EcotopeError, match="of tick 2"):
        record.links("friends", 2)
