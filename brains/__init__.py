"""Brain families, the protocol that they follow, and genomes."""

from .dense import Dense
from .developmental import Developmental
from .genome import Genome
from .layered import GRU, LSTM, Conv, Layered, Linear, Only, Pool, Recurrent, Sample, Strongest, Take
from .neat import HyperNeat, Neat
from .protocol import Channels, Family, Graph, Link, Network, Node, Optimiser
from .scripted import Scripted

__all__ = [
    "GRU", "LSTM", "Channels", "Conv", "Dense", "Developmental", "Family", "Genome", "Graph", "HyperNeat", "Layered",
    "Linear", "Link", "Neat", "Network", "Node", "Only", "Optimiser", "Pool", "Recurrent", "Sample", "Scripted",
    "Strongest", "Take",
]  # fmt: skip
