"""The components that the built-in systems work on. They hold data only."""

from ..ecs import Position, Segment
from .actions import Drive, Thrust
from .body import Body, Energy, Meals, Score
from .brain import Brain
from .look import Look
from .motion import Heading, Radius, Solid, Velocity
from .papers.actions import Choices, Moves, Turns
from .papers.extra_senses import Kin, Rays
from .papers.hunger import Hunger
from .papers.senses import Ahead, Nearest, Target
from .papers.things import Food, Nutrition, Poison, Wall
from .senses import Feelers, Ranges, Sectors, Seen, Vigour, Window
from .species import Species
from .trail import Trail

__all__ = [
    "Ahead", "Body", "Brain", "Choices", "Drive", "Energy", "Feelers", "Food", "Heading", "Hunger", "Kin", "Look",
    "Meals", "Moves", "Nearest", "Nutrition", "Poison", "Position", "Radius", "Ranges", "Rays", "Score", "Sectors",
    "Seen", "Segment", "Solid", "Species", "Target", "Thrust", "Trail", "Turns", "Velocity", "Vigour", "Wall",
    "Window",
]  # fmt: skip
