"""A genome with its family, channels and traits, and the JSON file that holds one."""

import contextlib
import enum
import itertools
import json
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..ecs import EcotopeError, read_text, unknown, write_atomically
from .brainless import BRAINLESS, NO_CHANNELS, Brainless
from .collector import collector_paused
from .protocol import Channels, Family, Genes, Graph, Network

FORMAT = 1
_PICKLE_STARTS = (b"\x80", b"ccopy_reg\n", b"(lp", b"(dp", b"\x1f\x8b")  # the last is gzip's, as in a checkpoint


@dataclass(frozen=True, eq=False)
class Genome:
    """One creature's brain and traits: it can be saved, drawn, and seated in any world with its channels and genes.

    `Genome(traits={...})` has no brain.
    """

    family: Family = BRAINLESS
    genes: Genes = None
    channels: Channels = NO_CHANNELS
    senses: tuple[str, ...] = ()
    """The inputs, as "component.field", that were on in its training. It is not played without them."""
    traits: Mapping[str, Any] = field(default_factory=dict)
    """The values of `gene` fields, as `{"component.field": value}`. An array is a list, and a member its value."""

    def __post_init__(self) -> None:
        if self.traits != {}:
            object.__setattr__(self, "traits", _plain_traits(self.traits))

    @property
    def has_brain(self) -> bool:
        return not isinstance(self.family, Brainless)

    @cached_property
    def network(self) -> Network | None:
        """None if it cannot live."""
        return self.family.build(self.genes, self.channels)

    def graph(self) -> Graph | None:
        return self.family.graph(self.genes, self.channels)

    def describe(self) -> dict[str, Any]:
        return self.family.describe(self.genes, self.channels)

    def adapted(self, channels: Channels) -> "Genome":
        """The same brain for other channels, if its family can make one."""
        if channels == self.channels or not self.has_brain:
            return self
        fields = {name.partition("[")[0] for name in channels.inputs}
        senses = tuple(sense for sense in self.senses if sense in fields)
        genes = self.family.adapt(self.genes, self.channels, channels)
        return replace(self, genes=genes, channels=channels, senses=senses)

    def to_data(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "brain": self.family.name,
            "inputs": list(self.channels.inputs),
            "outputs": list(self.channels.outputs),
            **({"senses": list(self.senses)} if self.senses else {}),
            **({"traits": dict(self.traits)} if self.traits else {}),
            **({"architecture": shape} if (shape := self.family.architecture) is not None else {}),
            "genome": self.family.to_data(self.genes),
        }

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), json.dumps(self.to_data(), allow_nan=False).encode() + b"\n")

    @classmethod
    def from_data(cls, data: Any, families: Iterable[Family] = (), channels: Channels | None = None) -> "Genome":
        """`families` are preferred to new ones with default settings. `channels` serve if the data names none."""
        if not (isinstance(data, dict) and {"format", "brain", "genome"} <= data.keys()):
            raise EcotopeError('a genome is a JSON object with "format", "brain" and "genome".')
        if isinstance(version := data["format"], bool) or version != FORMAT:
            fix = "Upgrade ecotope" if type(version) is int and version > FORMAT else f'Write "format": {FORMAT}'
            raise EcotopeError(f"its format is {version!r}, and this version reads {FORMAT}. {fix}.")
        family = _family_named(str(data["brain"]), families)
        if "architecture" in data:
            family = family.with_architecture(data["architecture"])
        if "inputs" in data or "outputs" in data:
            sides: list[Any] = [data.get("inputs"), data.get("outputs")]
            if not all(map(_is_names, sides)):
                raise EcotopeError('"inputs" and "outputs" must both be lists of channel names.')
            channels = Channels(tuple(sides[0]), tuple(sides[1]))
        channels = NO_CHANNELS if isinstance(family, Brainless) else channels or family.usual_channels
        if channels is None:
            raise EcotopeError('it does not name its channels. Add "inputs" and "outputs".')
        if not _is_names(senses := data.get("senses", [])):
            raise EcotopeError('"senses" must be a list of inputs, such as ["eye.light"].')
        try:
            genes = family.from_data(data["genome"], channels)
        except (ValueError, TypeError, KeyError) as error:
            raise EcotopeError(f"it is not a {family.name} genome: {error}") from None
        return cls(family, genes, channels, tuple(senses), data.get("traits", {}))

    @classmethod
    def load(cls, path: str | Path, families: Iterable[Family] = (), channels: Channels | None = None) -> "Genome":
        _refuse_pickle(Path(path))
        text = read_text(Path(path), "genome file")
        try:
            return cls.from_data(json.loads(text, parse_constant=_refuse_constant), families, channels)
        except (ValueError, RecursionError) as error:
            raise EcotopeError(f"the genome file {path} is not valid JSON: {error}.") from None
        except EcotopeError as error:
            raise EcotopeError(f"the genome file {path} cannot be used: {error}") from None


def networks_of(
    genomes: Sequence[Genome | None], known: Callable[[], Sequence[Network]] | None = None
) -> list[Network | None]:
    """Each one's `network`. A family that has `build_all(genes, channels)` is asked for its new ones together.

    `known`, if given, stands in for that: it gives the networks of all these genomes.
    """
    new = [genome for genome in genomes if genome and "network" not in vars(genome)]
    with collector_paused():
        for (family, channels), run in itertools.groupby(new, operator.attrgetter("family", "channels")):
            if _builds_together(type(family)):
                together: Sequence[Any] = genomes if known else list(run)
                networks = known() if known else family.build_all([genome.genes for genome in together], channels)
                for genome, network in zip(together, networks, strict=True):
                    vars(genome).setdefault("network", network)
    return [genome.network if genome else None for genome in genomes]


def one_of_each(genomes: Iterable[Genome | None]) -> list[Genome | None]:
    """Without those like the one before in family, channels, senses and having traits, for checks that need no more."""
    kept: list[Genome | None] = []
    last = None
    for genome in genomes:
        if not (
            genome
            and last
            and genome.family is last.family
            and genome.channels is last.channels
            and genome.senses is last.senses
            and (not genome.traits) is (not last.traits)
        ):
            kept.append(last := genome)
    return kept


def _builds_together(cls: type) -> bool:
    """Not if a subclass has its own `build`, which an inherited `build_all` would pass over."""
    return "build_all" in vars(next(base for base in cls.__mro__ if {"build", "build_all"} & vars(base).keys()))


def _plain_traits(traits: Any) -> dict[str, Any]:
    """A copy as JSON data."""
    if not (isinstance(traits, Mapping) and all(isinstance(name, str) for name in traits)):
        raise EcotopeError('a genome\'s traits are {"component.field": value}, such as {"body.speed": 1.5}.')
    plain = {}
    for name, value in traits.items():
        with contextlib.suppress(ValueError):  # a ragged list
            values = np.asarray(value.value if isinstance(value, enum.Enum) else value)
            if values.dtype.kind in "biuf" and np.isfinite(values).all():
                plain[name] = values.tolist()
        if name not in plain:
            raise EcotopeError(f"the trait {name} is {value!r}. Give a finite number, a bool, a member or an array.")
    return plain


def _is_names(data: Any) -> bool:
    return isinstance(data, list) and all(isinstance(name, str) for name in data)


def _refuse_pickle(path: Path) -> None:
    with contextlib.suppress(OSError), path.open("rb") as file:  # reading it as text says why it cannot be opened
        if file.read(16).startswith(_PICKLE_STARTS):
            raise EcotopeError(
                f"{path} looks like a pickle, such as neat-python's winner or checkpoint. Loading one can run any "
                "code, so ecotope does not. If you trust it, load it in Python with `pickle.load`, or with "
                "`neat.Checkpointer.restore_checkpoint`, whose `population` holds the genomes. Then "
                "`ecotope.brains.neat.from_neat_python(genome, config)` is a brain for `brains=` or `start=`, and "
                "docs/guide/neat.md shows how to save it as a genome file."
            )


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}, which is not a number")


def _family_named(name: str, preferred: Iterable[Family]) -> Family:
    if family := next((family for family in preferred if family.name == name), None):
        return family
    defined = {cls.name: cls for cls in _subclasses(Family) if "name" in vars(cls)}
    if name not in defined:
        hint = " A family of your own is known once the scenario that defines it is loaded."
        raise EcotopeError(unknown("brain family", name, defined) + hint)
    return defined[name]()


def _subclasses(cls: type[Family]) -> Iterator[type[Family]]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
