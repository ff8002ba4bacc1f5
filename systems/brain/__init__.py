"""The brain systems. They turn into compiled or Python steps once a world's brains are known."""

from .choice import as_genomes, checked_brains, listed_brains
from .embodiment import embodied
from .migration import Migration, migrate
from .plugins import learn, think
from .roles import channels_of, neat_config_key, roles_of, swap_families
from .rules import Learning
from .seating import Brains, brain_graph, brains_of
from .travel import endow, genome_of, send

__all__ = [
    "Brains", "Learning", "Migration", "as_genomes", "brain_graph", "brains_of", "channels_of", "checked_brains",
    "embodied", "endow", "genome_of", "learn", "listed_brains", "migrate", "neat_config_key", "roles_of", "send",
    "swap_families", "think",
]  # fmt: skip
