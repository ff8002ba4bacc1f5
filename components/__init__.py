"""The components that the built-in systems work on. They hold data only."""

from ..ecs import Position, Segment
from .actions import Choices, Moves, Turns
from .body import Energy, Heading, Hunger, Score
from .brain import Brain
from .extra_senses import Kin, Rays
from .look import Look
from .senses import Ahead, Nearest, Target, Vigour
from .things import Food, Nutrition, Poison, Wall
from .trail import Trail
from .vehicle import Drive, Ranges

__all__ = [
    "Ahead", "Brain", "Choices", "Drive", "Energy", "Food", "Heading", "Hunger", "Kin", "Look", "Moves", "Nearest",
    "Nutrition", "Poison", "Position", "Ranges", "Rays", "Score", "Segment", "Target", "Trail", "Turns", "Vigour",
    "Wall",
]  # fmt: skip
