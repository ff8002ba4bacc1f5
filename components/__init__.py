"""The components that the built-in systems work on. They hold data only."""

from ..ecs import Position, Segment
from .body import Energy, Heading, Score
from .brain import Brain
from .look import Look
from .papers.actions import Choices, Moves, Turns
from .papers.extra_senses import Kin, Rays
from .papers.hunger import Hunger
from .papers.senses import Ahead, Nearest, Target
from .papers.things import Food, Nutrition, Poison, Wall
from .senses import Vigour
from .trail import Trail
from .vehicle import Drive, Ranges

__all__ = [
    "Ahead", "Brain", "Choices", "Drive", "Energy", "Food", "Heading", "Hunger", "Kin", "Look", "Moves", "Nearest",
    "Nutrition", "Poison", "Position", "Ranges", "Rays", "Score", "Segment", "Target", "Trail", "Turns", "Vigour",
    "Wall",
]  # fmt: skip
