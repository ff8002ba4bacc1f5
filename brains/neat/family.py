"""The NEAT brain family. Only evolving needs neat-python, so the modules that use it are imported late."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ...ecs import EcotopeError, setting, settings
from ..protocol import Channels, Family, Graph, Link, Network, Node, Optimiser
from . import network
from .config import DEFAULT, Rules, read_rules, unknown_function
from .functions import ACTIVATIONS, AGGREGATIONS
from .genes import MOST_SUBSTEPS, Clock, Form, Genes, adapt, check_fit, from_data, to_data
from .packing import pack, wiring
from .table import GeneTable


@settings
class Neat(Family):
    """Networks that evolve their own shape: feed-forward, recurrent, or in continuous time.

    `activations` and `aggregations` add plain functions, by the names that the config file and genomes use. An
    activation takes a float; an aggregation takes an array of weighted inputs, which may be empty.
    """

    name: ClassVar[str] = "neat"

    config: Path | None = setting(None, doc="a neat-python config file to use instead of the built-in one")
    max_genes: int = setting(200_000, min=1, doc="most nodes and connections in a founder or a genome file")
    activations: Mapping[str, Callable[..., float]] = dataclasses.field(default_factory=dict, repr=False, hash=False)
    aggregations: Mapping[str, Callable[..., float]] = dataclasses.field(default_factory=dict, repr=False, hash=False)
    time_step: float | None = setting(
        None, min=1e-9, doc="the time that a tick stands for; it makes networks continuous-time, where it is else 0.1"
    )
    substeps: int | None = setting(
        None, min=1, max=MOST_SUBSTEPS, doc="steps in which a continuous-time network goes through a tick; else 1"
    )

    @property
    def step(self) -> Callable[..., None]:  # type: ignore[override]
        return network.stepper(_plain(self.activations), _plain(self.aggregations))

    def check(self, channels: Channels) -> None:
        self.rules.check(channels, self.max_genes)
        from . import library  # noqa: F401 (it refuses the wrong `neat`)

    def optimiser(self, channels: Channels, size: int | None, seed: int, start: Sequence[Genes]) -> Optimiser:
        self.check(channels)
        from .population import Population

        rules = self.rules
        size = rules.values["pop_size"] if size is None else size
        if size < 1:
            raise EcotopeError(f"a population of {size} is too small. Use at least 1.")
        form = self._form(channels, start[0] if start else None)
        for genes in start:
            check_fit(genes, channels)
            self._check_functions(genes)
            if (genes.clock is None) != (form.clock is None):
                has, wanted = ("has", "none") if genes.clock else ("has no", "them")
                raise EcotopeError(
                    f"training is to start from a genome that {has} time constants, where the config, `time_step` or "
                    f"the first start genome asks for {wanted}. That would change how it behaves, so make them agree."
                )
            if genes.feed_forward != form.feed_forward:
                raise rules.mistake(
                    "feed_forward",
                    f"training is to start from a genome with feed_forward = {genes.feed_forward}, and would change "
                    "how it behaves. Use a config, and other start genomes, that say the same.",
                )
        read = functools.partial(self.from_data, channels=channels)
        return Population(rules, form, size, seed, start, read, self._pack)

    def neat_python_config(self, channels: Channels) -> Any:
        """A new `neat.Config` with this family's file and functions, for neat-python's networks and populations."""
        self.check(channels)
        from .library import make_config

        config = make_config(self.rules, self._form(channels))
        config.genome_config.activation_defs.functions.update(self.activations)
        for name, function in self.aggregations.items():
            config.genome_config.add_aggregation(name, _on_lists(function))
        return config

    def make(self, channels: Channels, rng: np.random.Generator) -> Genes:
        self.check(channels)
        from . import births

        return births.make(self.rules, self._form(channels), rng)

    def mutate(self, genes: Genes, rng: np.random.Generator) -> Genes:
        from . import births

        return births.mutate(self.rules, genes, rng)

    def cross(self, first: Genes, second: Genes, rng: np.random.Generator) -> tuple[Genes, Genes]:
        from . import births

        return births.cross(self.rules, first, second, rng)

    def offspring(self, parents: Sequence[tuple[Genes, Genes | None]], rng: np.random.Generator) -> list[Genes]:
        from . import births

        if (type(self).mutate, type(self).cross) != (Neat.mutate, Neat.cross):  # a subclass has operators of its own
            return super().offspring(parents, rng)
        return births.offspring(self.rules, parents, rng)

    def to_data(self, genes: Genes) -> Any:
        return to_data(genes)

    def from_data(self, data: Any, channels: Channels) -> Genes:
        genes = from_data(data, self.max_genes)
        check_fit(genes, channels)
        self._check_functions(genes)
        return genes

    def build(self, genes: Genes, channels: Channels) -> Network:
        return self.build_all([genes], channels)[0]

    def build_all(self, genomes: Sequence[Genes], channels: Channels) -> list[Network]:
        """The same as `build` on each, and far faster."""
        for genes in {(genes.inputs, genes.outputs): genes for genes in genomes}.values():
            check_fit(genes, channels)
        try:
            return self._pack(GeneTable(genomes))
        except KeyError:
            for genes in genomes:
                self._check_functions(genes)
            raise

    def adapt(self, genes: Genes, old: Channels, new: Channels) -> Genes:
        return adapt(genes, old, new)

    def graph(self, genes: Genes, channels: Channels, state: np.ndarray | None = None) -> Graph:
        """Only a brain that remembers keeps signals to show."""
        constants = {key: f", τ {constant:.2g}" for key, constant in genes.time_constants_by_key().items()}
        slots, computed = wiring(genes)
        signals = {} if state is None or not genes.remembers else {key: float(state[at]) for key, at in slots.items()}
        nodes = [Node(-1 - at, "input", name, signal=signals.get(-1 - at)) for at, name in enumerate(channels.inputs)]
        nodes += [
            Node(key, "hidden", activation + constants.get(key, ""), used=key in slots, signal=signals.get(key))
            for key, _, _, activation, _ in genes.nodes
            if key >= genes.outputs
        ]
        nodes += [Node(key, "output", name, signal=signals.get(key)) for key, name in enumerate(channels.outputs)]
        return Graph(
            nodes, [Link(*pair, weight, on and pair[1] in computed) for pair, weight, on, _ in genes.connections]
        )

    def describe(self, genes: Genes, channels: Channels) -> dict[str, Any]:
        """The `nodes` and `connections` that can affect an output, in the form of neat-python's JSON export."""

        def node(key: int, bias: float, response: float, activation: str, aggregation: str) -> dict[str, Any]:
            return {
                "id": key,
                "type": "input" if key < 0 else "output" if key < genes.outputs else "hidden",
                "activation": {"name": activation, "custom": key >= 0 and activation in self.activations},
                "aggregation": {"name": aggregation, "custom": key >= 0 and aggregation in self.aggregations},
                "bias": bias,
                "response": response,
            } | ({"time_constant": constants.get(key, 1.0)} if genes.clock else {})

        constants = genes.time_constants_by_key()
        _, computed = wiring(genes)
        by_key = {gene[0]: gene for gene in genes.nodes}
        inputs = [node(-1 - at, 0.0, 1.0, "identity", "none") for at in range(genes.inputs)]
        return {
            "network_type": "ctrnn" if genes.clock else "feedforward" if genes.feed_forward else "recurrent",
            **(genes.clock._asdict() if genes.clock else {}),
            "nodes": [node(*by_key[key]) for key in computed] + inputs,
            "connections": [
                {"from": source, "to": target, "weight": weight, "enabled": True}
                for target, links in computed.items()
                for source, weight in links
            ],
        }

    def _form(self, channels: Channels, start: Genes | None = None) -> Form:
        """That of founders. What neither the settings nor the user's file decide is as in the `start` genome."""
        clock, feed_forward = start.clock if start else None, self.rules.values["feed_forward"]
        if clock or self.time_step or self.rules.continuous:
            clock = clock or Clock()
            clock = Clock(self.time_step or clock.time_step, self.substeps or clock.substeps)
        elif self.substeps:
            raise EcotopeError("`substeps` is for continuous-time networks. Give the brain a `time_step` too.")
        if self.config is None:
            feed_forward = start.feed_forward if start else clock is None
        return Form(feed_forward, len(channels.inputs), len(channels.outputs), clock)

    def _pack(self, table: GeneTable) -> list[Network]:
        return pack(table, *self._kinds)

    @functools.cached_property
    def rules(self) -> Rules:
        """The config file, which is read when it is first needed."""
        return read_rules(self.config or DEFAULT, *self._kinds)

    @functools.cached_property
    def _kinds(self) -> tuple[dict[str, int], dict[str, int]]:
        """The number of each activation and of each aggregation. A user's own may take over a built-in name."""
        activations, aggregations = (*ACTIVATIONS, *self.activations), (*AGGREGATIONS, *self.aggregations)
        return {name: at for at, name in enumerate(activations)}, {name: at for at, name in enumerate(aggregations)}

    def _check_functions(self, genes: Genes) -> None:
        for node in genes.nodes:
            for gene, name, known in zip(("activation", "aggregation"), node[3:], self._kinds, strict=True):
                if name not in known:
                    raise EcotopeError(f"node {node[0]} of the NEAT genome: {unknown_function(gene, name, known)}")


def _plain(functions: Mapping[str, Callable[..., float]]) -> network.Functions:
    return tuple(getattr(function, "py_func", function) for function in functions.values())  # numba's are unwrapped


def _on_lists(aggregation: Callable[..., float]) -> Callable[[list[float]], float]:
    return lambda terms: aggregation(np.array(terms, dtype=float))


def to_neat_python(genes: Genes, key: int = 0) -> Any:
    """A new `neat.DefaultGenome` with these genes, disabled and unused ones too."""
    from .library import neat, thaw

    return thaw(genes, neat.DefaultGenome(key))


def from_neat_python(source: Any, config: Any, time_step: float | None = None, substeps: int = 1) -> Genes:
    """Our genes for a `neat.DefaultGenome`. Its `neat.Config` tells the counts and whether it is feed-forward.

    A `time_step` makes it a continuous-time network. neat-python 2.0's `advance(inputs, t, ...)` passes only `t / 2`.
    """
    from .births import PairTracker

    def innovation(link: Any) -> int:  # genomes of 0.92 have none
        return getattr(link, "innovation", None) or PairTracker().get_innovation_number(*link.key)

    try:
        options, nodes, links = config.genome_config, source.nodes.values(), source.connections.values()
        data = {
            "feed_forward": options.feed_forward,
            "inputs": options.num_inputs,
            "outputs": options.num_outputs,
            "nodes": [(node.key, node.bias, node.response, node.activation, node.aggregation) for node in nodes],
            "connections": [(*link.key, link.weight, link.enabled, innovation(link)) for link in links],
        }
    except AttributeError as error:
        raise EcotopeError(f"from_neat_python takes a neat.DefaultGenome and its neat.Config, but {error}.") from None
    constants = [getattr(node, "time_constant", 1.0) for node in nodes]
    if time_step is not None:
        data |= {"time_step": time_step, "time_constants": constants}
    elif len(set(constants)) > 1:
        raise EcotopeError(
            "the genome has evolved time constants, so it is a continuous-time network. Give `time_step`: half of the "
            "time that you passed to `advance`, since neat-python 2.0 integrates at half speed."
        )
    return from_data(data | {"substeps": substeps}, max_genes=len(nodes) + len(links))
