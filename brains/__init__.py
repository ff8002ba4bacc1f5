"""Brain families, the protocol that they follow, and genomes."""

from .dense import Dense
from .developmental import Developmental
from .genome import Genome
from .neat import Neat
from .protocol import Channels, Family, Graph, Link, Network, Node, Optimiser
from .scripted import Scripted

__all__ = [
    "Channels", "Dense", "Developmental", "Family", "Genome", "Graph", "Link", "Neat", "Network", "Node", "Optimiser",
    "Scripted",
]  # fmt: skip
