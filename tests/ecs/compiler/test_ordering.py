"""Which systems share a loop, and the reason that is given for a shuffle."""

from ecotope import lab
from ecotope.ecs.compiler.ordering import grouped, why_order_matters
from ecotope.ecs.model.binding import bind
from ecotope.ecs.views.parts import PartKey
from ecotope.ecs.views.view import Effect
from ecotope.scenarios import wolf_sheep
from ecotope.scenarios.wolf_sheep import die_or_breed, walk

SHEEP, WOLF = PartKey("kind", "sheep"), PartKey("kind", "wolf")


def loops(*effects):
    """For `walk` and then `die_or_breed`, each on sheep and then on wolves."""
    calls = bind(wolf_sheep.scenario.model, [walk, die_or_breed])
    groups = grouped(calls, {call: frozenset(each) for call, each in zip(calls, effects, strict=True)})
    return [([f"{call.system.name} {call.kind}" for call in group.calls], group.by_lot) for group in groups]


def test_systems_that_keep_to_themselves_share_a_loop_for_each_kind():
    sheep, wolf = [Effect("own", SHEEP, "energy")], [Effect("own", WOLF, "energy")]
    assert loops(sheep, wolf, sheep, wolf) == [
        (["walk sheep", "die_or_breed sheep"], False),
        (["walk wolf", "die_or_breed wolf"], False),
    ]


def test_a_system_waits_for_what_it_reads():
    assert loops([], [Effect("own", WOLF, "energy")], [Effect("read", WOLF, "energy")], []) == [
        (["walk sheep"], False),
        (["walk wolf", "die_or_breed wolf"], False),
        (["die_or_breed sheep"], False),
    ]


def test_kinds_that_see_each_others_changes_have_one_lot():
    assert loops([Effect("read", WOLF, "energy")], [Effect("own", WOLF, "energy")], [], [])[0] == (
        ["walk sheep", "walk wolf"],
        True,
    )
    reason = why_order_matters([Effect("read", WOLF, "energy"), Effect("own", WOLF, "energy")])
    assert reason == "it reads the energy of other wolf, and changes its own"


def test_list_shows_the_loops():
    shown = {
        (*loop["systems"], *loop["kinds"]): loop["shuffled_because"] for loop in lab.describe("wolf-sheep")["loops"]
    }
    assert shown["walk", "sheep"] is None and shown["hunt", "wolf"] == "it kills other sheep"
    assert shown["graze", "sheep"] == "it writes to the layer countdown"
