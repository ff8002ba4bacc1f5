"""HyperNEAT: NEAT evolves a CPPN, which paints the weights of a Dense brain from the places of its neurons."""

import dataclasses
import functools
import itertools
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...ecs import EcotopeError, setting, settings
from ..dense import Dense
from ..protocol import Channels, Family, Graph, Network, Optimiser
from .family import Neat
from .genes import Genes
from .painting import paint
from .places import HIDDEN, chosen_spots, fields_of, hidden_spots
from .substrate import MOST_HIDDEN, Substrate, shared, substrate_from_data

DEFAULT = Path(__file__).with_name("cppn.cfg")
_DENSE = Dense()


class HyperGenes(NamedTuple):
    """A CPPN, and the substrate that it paints."""

    cppn: Genes
    substrate: Substrate


@settings
class HyperNeat(Family):
    """Tanh layers whose weights are a function of where their neurons lie. Outputs are in [-1, 1].

    `places` gives an (x, y) for each channel of a "component.field", or for each unit of "hidden". `activations` and
    `aggregations` are for the CPPN, as in `Neat`.
    """

    name: ClassVar[str] = "hyperneat"
    packing: ClassVar[int] = Dense.packing

    config: Path | None = setting(None, doc="a neat-python config file for the CPPN, instead of the built-in one")
    hidden: int = setting(0, min=0, max=MOST_HIDDEN, doc="hidden units; 0 joins the inputs straight to the outputs")
    recurrent: bool = setting(False, doc="hidden units also hear each other's signals of the step before")
    max_weight: float = setting(3.0, min=1e-9, max=1e9, doc="the weight for an answer of 1 or more from the CPPN")
    threshold: float = setting(0.2, min=0, max=0.999, doc="an answer nearer to 0 than this makes no link")
    max_genes: int = setting(200_000, min=1, doc="most nodes and connections in a founder's or a genome file's CPPN")
    places: Mapping[str, Any] = dataclasses.field(default_factory=dict, repr=False, hash=False)
    activations: Mapping[str, Callable[..., float]] = dataclasses.field(default_factory=dict, repr=False, hash=False)
    aggregations: Mapping[str, Callable[..., float]] = dataclasses.field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        if self.recurrent and not self.hidden:
            raise ValueError("a recurrent brain needs at least 1 hidden unit")
        places = {field: np.array(given, object).tolist() for field, given in self.places.items()}
        object.__setattr__(self, "places", places)  # arrays cannot be compared or saved

    @property
    def step(self) -> Callable[..., None] | None:  # type: ignore[override]
        return _DENSE.step

    @functools.cached_property
    def cppns(self) -> Neat:
        """The family of its CPPNs, whose channels are their substrate's `cppn_channels`."""
        return Neat(self.config or DEFAULT, self.max_genes, self.activations, self.aggregations)

    def with_cppn(self, cppn: Genes, channels: Channels) -> HyperGenes:
        """The genes of a brain that a CPPN from elsewhere paints."""
        genes = HyperGenes(cppn, self._substrate(channels))
        return self.from_data(self.to_data(genes), channels)

    def check(self, channels: Channels) -> None:
        self.cppns.check(self._substrate(channels).cppn_channels)

    def optimiser(self, channels: Channels, size: int | None, seed: int, start: Sequence[HyperGenes]) -> Optimiser:
        substrate = self._substrate(channels)
        wanted = substrate.cppn_channels
        for has in {genes.substrate.cppn_channels for genes in start}:
            if has.inputs != wanted.inputs or not {*has.outputs} <= {*wanted.outputs}:
                raise EcotopeError(
                    f"training is to start from a CPPN with {_listed(has)}, and these settings need {_listed(wanted)}. "
                    "Give the brain the `config`, `hidden`, `recurrent` and `places` that it was trained with."
                )
        cppns = [self._on(substrate, genes).cppn for genes in start]
        return _Painters(self.cppns.optimiser(wanted, size, seed, cppns), substrate)

    def make(self, channels: Channels, rng: np.random.Generator) -> HyperGenes:
        substrate = self._substrate(channels)
        return HyperGenes(self.cppns.make(substrate.cppn_channels, rng), substrate)

    def mutate(self, genes: HyperGenes, rng: np.random.Generator) -> HyperGenes:
        return genes._replace(cppn=self.cppns.mutate(genes.cppn, rng))

    def cross(self, first: HyperGenes, second: HyperGenes, rng: np.random.Generator) -> tuple[HyperGenes, HyperGenes]:
        """CPPNs whose outputs mean different things are not crossed."""
        if not _are_alike(first, second):
            return first, second
        one, other = self.cppns.cross(first.cppn, second.cppn, rng)
        return first._replace(cppn=one), second._replace(cppn=other)

    def offspring(
        self, parents: Sequence[tuple[HyperGenes, HyperGenes | None]], rng: np.random.Generator
    ) -> list[HyperGenes]:
        if (type(self).mutate, type(self).cross) != (HyperNeat.mutate, HyperNeat.cross):  # a subclass has its own
            return super().offspring(parents, rng)
        pairs = [(own.cppn, mate.cppn if mate and _are_alike(own, mate) else None) for own, mate in parents]
        children = zip(self.cppns.offspring(pairs, rng), parents, strict=True)
        return [HyperGenes(cppn, own.substrate) for cppn, (own, _) in children]

    def to_data(self, genes: HyperGenes) -> Any:
        return {"cppn": self.cppns.to_data(genes.cppn), "substrate": genes.substrate.to_data()}

    def from_data(self, data: Any, channels: Channels) -> HyperGenes:
        if not (isinstance(data, dict) and data.keys() == {"cppn", "substrate"}):
            raise EcotopeError(
                f'a HyperNEAT genome is an object with "cppn" and "substrate", not {reprlib.repr(data)}.'
            )
        substrate = substrate_from_data(data["substrate"], channels)
        cppn = self.cppns.from_data(data["cppn"], substrate.cppn_channels)
        if cppn.remembers:
            raise EcotopeError("a CPPN must be feed-forward, with no time constants, and this one is not.")
        return HyperGenes(cppn, substrate)

    def build(self, genes: HyperGenes, channels: Channels) -> Network:
        return self.build_all([genes], channels)[0]

    def build_all(self, genomes: Sequence[HyperGenes], channels: Channels) -> list[Network]:
        """The same as `build` on each, and far faster."""
        return [_DENSE.build(genes, channels) for genes in self._painted(genomes, channels)]

    def adapt(self, genes: HyperGenes, old: Channels, new: Channels) -> HyperGenes:
        """A field that has changed its size is painted anew by the same CPPN. A new sheet starts with weights of 0."""
        fields = fields_of((*new.inputs, *new.outputs))
        outright = {field: given for field, given in self.places.items() if field in fields}
        return self._on(genes.substrate.moved(new, chosen_spots(new, outright, genes.substrate.flat)), genes)

    def graph(self, genes: HyperGenes, channels: Channels, state: np.ndarray | None = None) -> Graph:
        """The painted network, without the links that the threshold left out."""
        graph = _DENSE.graph(next(self._painted([genes], channels)), channels, state)
        return dataclasses.replace(graph, links=[link for link in graph.links if link.weight])

    def describe(self, genes: HyperGenes, channels: Channels) -> dict[str, Any]:
        """The painted network as Dense describes it, each neuron's [sheet, x, y, gain], and the CPPN."""
        substrate, roles = genes.substrate, ("bias", "inputs", "hidden", "outputs")
        cppn = substrate.cppn_channels
        return _DENSE.describe(next(self._painted([genes], channels)), channels) | {
            "places": {role: list(map(list, spots)) for role, spots in zip(roles, substrate.neurons, strict=True)},
            "cppn": {"inputs": cppn.inputs, "outputs": cppn.outputs} | self.cppns.describe(genes.cppn, cppn),
        }

    def _painted(self, genomes: Sequence[HyperGenes], channels: Channels) -> Iterator[np.ndarray]:
        """The genes of each as a Dense brain."""
        for substrate, run in itertools.groupby(genomes, lambda genes: genes.substrate):
            if substrate.channels != channels:
                raise EcotopeError("the HyperNEAT genome was made for other channels. Move it to these with `adapt`.")
            cppns = self.cppns.build_all([genes.cppn for genes in run], substrate.cppn_channels)
            header = _dense_header(substrate)
            yield from (np.concatenate([header, weights]) for weights in paint(self.cppns.step, cppns, substrate))

    def _on(self, substrate: Substrate, genes: HyperGenes) -> HyperGenes:
        """Outputs that the CPPN gains are joined to its inputs by weights of 0, ready to evolve."""
        old, new = genes.substrate.cppn_channels, substrate.cppn_channels
        if old == new:
            return HyperGenes(genes.cppn, substrate)
        cppn = self.cppns.adapt(genes.cppn, old, new)
        gained = [key for key, name in enumerate(new.outputs) if name not in old.outputs]
        nodes = [(node[0], 0.0, 1.0, "tanh", "sum") if node[0] in gained else node for node in cppn.nodes]
        links = [((-1 - at, key), 0.0, True, 0) for key in gained for at in range(cppn.inputs)]
        return HyperGenes(cppn._replace(nodes=tuple(nodes), connections=(*cppn.connections, *links)), substrate)

    def _substrate(self, channels: Channels) -> Substrate:
        """That of founders. The last is kept, since a world asks for each of its thousands."""
        last, substrate = vars(self).get("_last", (None, None))
        if last is channels:
            return substrate
        rules = self.cppns.rules
        if not rules.values["feed_forward"] or rules.continuous:
            raise rules.mistake(
                "feed_forward", "a CPPN needs feed_forward = True, and no time constants. For memory, set `recurrent`."
            )
        if rules.values["num_inputs"] not in (None, 4, 5):
            raise rules.mistake(
                "num_inputs", "a CPPN's inputs are x1, y1, x2, y2 and perhaps a constant 1. Write num_inputs = 5, or 4."
            )
        flat, constant = rules.values["num_outputs"] == 1, rules.values["num_inputs"] != 4
        outright = {field: given for field, given in self.places.items() if field != HIDDEN}
        chosen = tuple(chosen_spots(channels, outright, flat).items())
        hidden = hidden_spots(self.hidden, self.places.get(HIDDEN), flat)
        substrate = shared(
            Substrate(channels, chosen, hidden, self.recurrent, flat, constant, self.max_weight, self.threshold)
        )
        if rules.values["num_outputs"] not in (None, len(outputs := substrate.cppn_channels.outputs)):
            raise rules.mistake(
                "num_outputs",
                f"this CPPN has either 1 output for all weights, or {len(outputs)} ({', '.join(outputs)}). "
                "Write num_outputs = 1, or delete the line.",
            )
        vars(self)["_last"] = channels, substrate
        return substrate


class _Painters:
    """NEAT's population of CPPNs as an `Optimiser` of whole genes. Those that live on stay the same objects."""

    def __init__(self, population: Any, substrate: Substrate) -> None:
        self._population, self._substrate = population, substrate
        self._latest: dict[int, HyperGenes] = {}

    def ask(self) -> list[HyperGenes]:
        cppns, earlier = self._population.ask(), self._latest
        self._latest = {id(cppn): earlier.get(id(cppn)) or HyperGenes(cppn, self._substrate) for cppn in cppns}
        return [self._latest[id(cppn)] for cppn in cppns]

    @property
    def finished(self) -> str | None:
        return self._population.finished

    @finished.setter
    def finished(self, why: str | None) -> None:
        self._population.finished = why

    @property
    def generation(self) -> int:
        return self._population.generation

    def tell(self, fitness: np.ndarray) -> dict[str, Any]:
        return self._population.tell(fitness)

    def parents(self) -> list[list[int] | None]:
        return self._population.parents()

    def save(self) -> Any:
        return self._population.save()

    def restore(self, data: Any) -> None:
        self._population.restore(data)


def _are_alike(first: HyperGenes, second: HyperGenes) -> bool:
    return first.substrate.cppn_channels == second.substrate.cppn_channels


def _listed(channels: Channels) -> str:
    return f"{len(channels.inputs)} inputs and the outputs {', '.join(map(repr, channels.outputs))}"


@functools.lru_cache(maxsize=16)
def _dense_header(substrate: Substrate) -> np.ndarray:
    """What comes before the weights in the genes of a Dense brain of this shape."""
    weights = [0.0] * len(substrate.plan.picks)
    data = {"hidden": len(substrate.hidden), "recurrent": substrate.recurrent, "weights": weights}
    genes = _DENSE.from_data(data, substrate.channels)
    return genes[: len(genes) - len(weights)].copy()
