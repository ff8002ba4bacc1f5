"""What happens when things meet."""

from typing import Any

from ...components import Energy, Heading, Hunger, Position, Score
from ...ecs import Kind, Space, setting, settings, system


@settings
class Contact:
    body: float = setting(20.0, min=0, doc="two touch when they are less than this apart along both axes")
    reward: float = setting(5.0, doc="the eater's score for a meal")
    penalty: float = setting(50.0, doc="what the eaten loses from its score")


@system
def bump(position: Position, heading: Heading, energy: Energy, wall: Kind) -> None:
    """A step into a wall is taken back, and hurts."""
    if hit := wall.one_at(position):
        dx, dy = heading.cell_step()
        position.move_by(-dx, -dy)
        energy.value += hit.nutrition.energy


@system
def eat(position: Position, energy: Energy, items: Kind) -> None:
    """Bind `items` to a kind with Nutrition. What is eaten is gone for good."""
    if item := items.one_at(position):
        item.kill()
        energy.value += item.nutrition.energy


def touches(space: Space, position: Position, other: Any, contact: Contact) -> bool:
    dx, dy = space.offset(position, other)
    return max(abs(dx), abs(dy)) < contact.body


@system
def feed(position: Position, hunger: Hunger, score: Score, prey: Kind, contact: Contact, space: Space) -> None:
    """Every touch is a meal. Nothing dies until `devour`, so two hunters can share one prey."""
    touching = 0
    for other in prey.near(position, 1.5 * contact.body):
        touching += touches(space, position, other, contact)
    hunger.touching = touching
    hunger.meals += touching
    hunger.level = max(hunger.level - touching, 0)
    score.value += contact.reward * touching


@system
def devour(position: Position, hunger: Hunger, prey: Kind, contact: Contact, space: Space) -> None:
    if hunger.touching:
        for other in prey.near(position, 1.5 * contact.body):
            if touches(space, position, other, contact):
                other.score.value -= contact.penalty
                other.kill()
