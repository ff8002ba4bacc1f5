"""The brain systems. They turn into compiled or Python steps once a world's brains are known."""

from .choice import as_genomes, channels_of, checked_brains
from .minds import Minds, brain_graph
from .plugins import learn, think
from .rules import Learning

__all__ = ["Learning", "Minds", "as_genomes", "brain_graph", "channels_of", "checked_brains", "learn", "think"]
