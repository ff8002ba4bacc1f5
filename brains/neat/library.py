"""The bridge to neat-python: its import, its config objects, its genomes and its use of the global `random`."""

import contextlib
import operator
import random
import threading
import types
from collections.abc import Iterator
from typing import Any

from ...ecs import EcotopeError
from .config import Rules
from .genes import Form, Genes
from .keys import GENOME, KEYS

try:
    import neat
    from neat import DefaultConnectionGene, DefaultGenome, DefaultNodeGene, InnovationTracker
except (ImportError, SyntaxError) as error:
    raise EcotopeError(
        f"`import neat` does not give neat-python 2.0 ({error}). The unrelated package `neat`, an old release, or a "
        "neat.py of your own may stand in its place. Rename such a file, or run: "
        "pip uninstall -y neat neat-python && pip install neat-python==2.0.0"
    ) from None

__all__ = [
    "Child",
    "Counter",
    "InnovationTracker",
    "as_founder",
    "drawing_from",
    "freeze",
    "make_config",
    "neat",
    "thaw",
]

_NODE = operator.attrgetter("key", "bias", "response", "activation", "aggregation")
_LINK = operator.attrgetter("key", "weight", "enabled", "innovation")
_NO_CYCLE_CHECK = types.SimpleNamespace(feed_forward=False)  # all that crossover reads of its config
_blank: Any = object.__new__  # the genes' constructors only check types, which takes longer than all the rest
_RANDOM_LOCK = threading.RLock()
_DRAWS = {
    neat.attributes: ("choice", "gauss", "randint", "random", "uniform"),
    neat.genes: ("random",),
    neat.genome: ("choice", "random", "shuffle"),
    neat.reproduction: ("random",),  # the module itself
}


class Child(DefaultGenome):
    def configure_crossover(self, first: Any, second: Any, config: Any) -> None:
        """A child has only connections that its fitter parent has, so the slow search for cycles would find none."""
        super().configure_crossover(first, second, _NO_CYCLE_CHECK)


class Counter:
    """`itertools.count`, but its next value can be read without using it up."""

    def __init__(self, value: int) -> None:
        self.value = value

    def __next__(self) -> int:
        self.value += 1
        return self.value - 1


@contextlib.contextmanager
def drawing_from(stream: random.Random) -> Iterator[None]:
    """Let neat-python draw from `stream`. Its modules' own names are rebound, so other users of `random` are apart."""
    with _RANDOM_LOCK:
        outer = [(vars(module), {name: vars(module)[name] for name in names}) for module, names in _DRAWS.items()]
        try:
            for names, usual in outer:
                names.update(
                    {name: getattr(stream, name) if callable(draw) else stream for name, draw in usual.items()}
                )
            yield
        finally:
            for names, usual in outer:
                names.update(usual)


def make_config(rules: Rules, form: Form) -> Any:
    """A `neat.Config`, as if read from a file with every key spelt out. Its genome config keeps the `form`."""
    values = rules.values | rules.time_constants(form.clock is not None)
    values |= {"num_inputs": form.inputs, "num_outputs": form.outputs, "feed_forward": form.feed_forward, "seed": None}
    config = object.__new__(neat.Config)  # its constructor only reads files
    vars(config).update({key: values[key] for key in KEYS["NEAT"]}, config_information=None)

    def text(section: str) -> dict[str, str]:
        return {key: " ".join(v) if isinstance(v := values[key], list) else str(v) for key in KEYS[section]}

    # 0.92 allows a default function that is not among the options, and 2.0 checks that only while it parses.
    defaults = {key: values[key] for key in ("activation_default", "aggregation_default")}
    config.genome_type = DefaultGenome
    config.genome_config = DefaultGenome.parse_config(text(GENOME) | dict.fromkeys(defaults, "random"))
    vars(config.genome_config).update(defaults, form=form)
    parts = {
        "species_set": "DefaultSpeciesSet",
        "stagnation": "DefaultStagnation",
        "reproduction": "DefaultReproduction",
    }
    for part, section in parts.items():
        setattr(config, f"{part}_type", getattr(neat, section))
        setattr(config, f"{part}_config", getattr(neat, section).parse_config(text(section)))
    return config


def as_founder(genome: Any, genome_config: Any) -> Any:
    """Give an empty genome random genes. All founders number their hidden nodes alike, so that those genes match."""
    later_nodes, genome_config.node_indexer = genome_config.node_indexer, Counter(genome_config.num_outputs)
    genome.configure_new(genome_config)
    genome_config.node_indexer = later_nodes
    return genome


def freeze(genome: Any, genome_config: Any) -> Genes:
    """Our copy of a neat-python genome."""
    nodes, links = tuple(map(_NODE, genome.nodes.values())), tuple(map(_LINK, genome.connections.values()))
    feed_forward, inputs, outputs, clock = genome_config.form
    constants = tuple(node.time_constant for node in genome.nodes.values()) if clock else ()
    return Genes(feed_forward, inputs, outputs, nodes, links, clock, constants)


def thaw(genes: Genes, genome: Any, tracker: Any = None, node_type: type = DefaultNodeGene) -> Any:
    """Fill an empty neat-python genome with our genes. A `tracker` gives new innovation numbers, one to a pair."""
    for key, bias, response, activation, aggregation in genes.nodes:
        node = genome.nodes[key] = _blank(node_type)
        node.key, node.bias, node.response, node.activation, node.aggregation = (
            key,
            bias,
            response,
            activation,
            aggregation,
        )
        node.time_constant = 1.0
    if genes.clock:
        for key, constant in genes.time_constants_by_key().items():
            genome.nodes[key].time_constant = constant
    for pair, weight, enabled, innovation in genes.connections:
        number = tracker.get_innovation_number(*pair, "initial_connection") if tracker else innovation
        link = genome.connections[pair] = _blank(DefaultConnectionGene)
        link.innovation, link.key, link.weight, link.enabled = number, pair, weight, enabled
    return genome
