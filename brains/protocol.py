"""The one protocol that every brain family follows, built-in or a user's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from ..ecs import EcotopeError, Settings, settings

Genes = Any
"""A family's own description of one brain. Nothing changes it once it is made."""


@dataclass(frozen=True)
class Channels:
    """The names of a kind's inputs and outputs, in the order a brain sees them."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    places: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    gains: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """What their components' `channel_places` and `channel_gains` say, by "component.field"."""


@dataclass(frozen=True)
class Network:
    """A genome built for stepping: flat float64 arrays, laid out as the family likes."""

    parameters: np.ndarray
    """Read-only, and shared by every agent with this genome."""
    state: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """What each agent's own state is at the start of its life."""
    remembers: bool = True
    """If False, `step` gets a workspace of the state's length, all zeros, and agents store nothing."""


@dataclass(frozen=True)
class Node:
    """A neuron to draw. Without a `place`, nodes are drawn in layers."""

    key: int
    role: Literal["input", "hidden", "output"]
    label: str = ""
    place: tuple[float, float] | None = None
    used: bool = True
    signal: float | None = None


@dataclass(frozen=True)
class Link:
    """A connection to draw. One that is disabled or pruned is not `used`."""

    source: int
    target: int
    weight: float
    used: bool = True


@dataclass(frozen=True)
class Graph:
    """A brain to draw, with any polygons that belong behind it."""

    nodes: Sequence[Node]
    links: Sequence[Link]
    outlines: Sequence[Sequence[tuple[float, float]]] = ()


class Optimiser(Protocol):
    """An ask/tell search that knows nothing of worlds. Higher fitness is better."""

    finished: str | None
    """Why the search has ended by itself, or None while it goes on."""

    def ask(self) -> list[Genes]:
        """The current generation."""

    def tell(self, fitness: np.ndarray) -> dict[str, Any]:
        """Take one finite score for each genome asked, and move on. Returns JSON statistics of that generation."""

    def save(self) -> Any:
        """Everything that the search needs to go on after a `tell`, as JSON data. Saving changes nothing."""

    def restore(self, data: Any) -> None:
        """Go on from what `save` returned, exactly."""


@settings
class Family:
    """A kind of brain. Its fields are settings; a subclass that adds some is decorated with `@settings` too.

    A family has either `step`, which is compiled into the tick, or `step_batch`, which runs as Python.
    """

    name: ClassVar[str]
    """What genome files call this family."""

    packing: ClassVar[int] = 1
    """Raise it when `build` lays the parameters out anew, since snapshots hold living brains as they are packed."""

    usual_channels: ClassVar[Channels | None] = None
    """The channels of a genome file that names none, when no scenario is at hand."""

    step: ClassVar[Callable[..., None] | None] = None
    """`step(parameters, state, inputs, outputs)`: a plain function that fills `outputs`."""
    choose: ClassVar[Callable[..., None] | None] = None
    """`choose(outputs, rng)`: changes the outputs after each step, as by drawing one action."""
    learn: ClassVar[Callable[..., None] | None] = None
    """`learn(parameters, state, outputs)`: run by the `learn` system, with the outputs as they were acted on."""
    vary: ClassVar[Callable[..., None] | None] = None
    """`vary(parameters, rng)`: mutates a newborn's parameters in the compiled tick, in place of `mutate`."""
    recombine: ClassVar[Callable[..., None] | None] = None
    """`recombine(parameters, mate_parameters, rng)`: crosses them before `vary`, which it goes with."""

    def step_for(self, channels: Channels) -> Callable[..., None] | None:
        """`step`, unless a family makes one for each role's channels. Equal channels must get the same function."""
        return self.step

    def under(self, settings: Settings) -> "Family":
        """The family that a scenario with these settings has in place of this one."""
        return self

    @property
    def architecture(self) -> Any:
        """JSON data for whatever `step_for` depends on, which genome files and snapshots keep. None if nothing."""
        return None

    def with_architecture(self, data: Any) -> "Family":
        """The same family with one that was kept."""
        raise EcotopeError(f'a {self.name} brain has no "architecture".')

    def make(self, channels: Channels, rng: np.random.Generator) -> Genes:
        """A random genome."""
        raise NotImplementedError

    def mutate(self, genes: Genes, rng: np.random.Generator) -> Genes:
        """A changed copy."""
        raise NotImplementedError

    def cross(self, first: Genes, second: Genes, rng: np.random.Generator) -> tuple[Genes, Genes]:
        """Two children. By default, the parents themselves."""
        return first, second

    def offspring(self, parents: Sequence[tuple[Genes, Genes | None]], rng: np.random.Generator) -> list[Genes]:
        """The mutated child of each parent and its mate, or None for no mate. It serves a family without `vary`."""
        return [self.mutate(own if mate is None else self.cross(own, mate, rng)[0], rng) for own, mate in parents]

    def to_data(self, genes: Genes) -> Any:
        """JSON data with all its digits, from which `from_data` and `build` work whatever the family's settings."""
        return genes.tolist() if isinstance(genes, np.ndarray) else genes

    def from_data(self, data: Any, channels: Channels) -> Genes:
        """The reverse of `to_data`. Raises EcotopeError or ValueError for malformed data. By default, a float array."""
        return np.array(data, dtype=float)

    def build(self, genes: Genes, channels: Channels) -> Network | None:
        """The network, or None for a genome that cannot live: it is not simulated, and ranks last."""
        return Network(np.asarray(genes, dtype=float).ravel())

    def varied(self, genes: Genes, channels: Channels, parameters: np.ndarray) -> Genes:
        """The genes of a living brain that was built from `genes`, once `vary` has changed its parameters.

        By default, the parameters themselves if they have the shape of the genes.
        """
        return parameters if isinstance(genes, np.ndarray) and genes.shape == parameters.shape else genes

    def step_batch(self, parameters: np.ndarray, states: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """The outputs of all agents with one genome, a row for each. `states` may be changed in place."""
        raise NotImplementedError

    def adapt(self, genes: Genes, old: Channels, new: Channels) -> Genes:
        """The same brain for other channels, so that training can go on in a changed world."""
        raise EcotopeError(f"a {self.name} brain cannot be moved to other channels. Train it afresh.")

    def graph(self, genes: Genes, channels: Channels, state: np.ndarray | None = None) -> Graph | None:
        """The brain to draw; with a living agent's `state`, its present signals and weights."""
        return None

    def describe(self, genes: Genes, channels: Channels) -> dict[str, Any]:
        """JSON data about the network, for `ecotope inspect`."""
        return {}

    def check(self, channels: Channels) -> None:
        """Raise EcotopeError, before training starts, if the family's settings do not fit these channels."""

    def optimiser(self, channels: Channels, size: int | None, seed: int, start: Sequence[Genes]) -> Optimiser | None:
        """The family's own search, begun from `start` if that is not empty. None leaves it to the genetic algorithm.

        `size` is the population size that the user or the stage asks for, if either does.
        """
        return None
