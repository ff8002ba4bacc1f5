"""NEAT: neat-python evolves the genomes, and the compiled tick steps them."""

from .family import Neat, from_neat_python, to_neat_python
from .hyper import HyperNeat

__all__ = ["HyperNeat", "Neat", "from_neat_python", "to_neat_python"]
