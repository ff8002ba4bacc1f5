"""A space of a user's own needs no edit to the engine."""

from typing import ClassVar

from ecotope.ecs import Grid, Position, Scenario, settings, system
from ecotope.ecs.views.space.grid import GridView


class OneWayView(GridView):
    def _step_from(self, x, y):
        return x + 1, y


@settings
class OneWay(Grid):
    view: ClassVar = OneWayView


@system
def stroll(position: Position) -> None:
    position.wander()


def test_a_space_supplies_its_own_views():
    world = Scenario(kinds={"car": [Position]}, space=OneWay(5, 5, wrap=True), systems=[stroll]).world(debug=True)
    world.spawn("car", Position(3, 2))
    assert world.step(4).entities("car")["position.x"].tolist() == [2]
