"""A NEAT genome as plain, unchanging data, which needs neither neat-python nor a config file."""

import graphlib
import reprlib
from collections import Counter
from typing import Annotated, Any, NamedTuple

import pydantic

from ...ecs import EcotopeError
from ..protocol import Channels

NodeGene = tuple[int, float, float, str, str]
"""Key, bias, response, activation, aggregation."""
LinkGene = tuple[tuple[int, int], float, bool, int]
"""(Source, target), weight, enabled, innovation number."""


class Clock(NamedTuple):
    """How a continuous-time network is integrated: the time that a tick stands for, and in how many steps."""

    time_step: float = 0.1
    substeps: int = 1


class Form(NamedTuple):
    """What no mutation changes."""

    feed_forward: bool
    inputs: int
    outputs: int
    clock: Clock | None


class Genes(NamedTuple):
    """Keys are neat-python's: inputs are -1, -2, ... and outputs 0, 1, ... The order of the genes is kept too."""

    feed_forward: bool
    inputs: int
    outputs: int
    nodes: tuple[NodeGene, ...]
    connections: tuple[LinkGene, ...]
    clock: Clock | None = None
    time_constants: tuple[float, ...] = ()
    """With a clock, the network runs in continuous time, and each node has one."""

    @property
    def form(self) -> Form:
        return Form(self.feed_forward, self.inputs, self.outputs, self.clock)

    @property
    def remembers(self) -> bool:
        """Whether each node hears the others' values of the step before."""
        return not self.feed_forward or self.clock is not None

    def time_constants_by_key(self) -> dict[int, float]:
        return {node[0]: constant for node, constant in zip(self.nodes, self.time_constants, strict=False)}


MOST_SUBSTEPS = 1000

_Whole = Annotated[int, pydantic.Field(strict=True, gt=-(2**62), lt=2**62)]
_Number = Annotated[float, pydantic.Field(strict=True, allow_inf_nan=False)]


class _Schema(pydantic.BaseModel, extra="forbid", defer_build=True):
    feed_forward: pydantic.StrictBool
    inputs: _Whole
    outputs: _Whole
    nodes: Annotated[list[tuple[_Whole, _Number, _Number, str, str]], pydantic.FailFast()]
    connections: Annotated[list[tuple[_Whole, _Whole, _Number, pydantic.StrictBool, _Whole]], pydantic.FailFast()]
    time_step: Annotated[_Number, pydantic.Field(gt=0)] | None = None
    substeps: Annotated[int, pydantic.Field(strict=True, ge=1, le=MOST_SUBSTEPS)] = 1
    time_constants: Annotated[list[_Number], pydantic.FailFast()] = []


def to_data(genes: Genes) -> dict[str, Any]:
    """The genome as JSON data, a row for each gene."""
    timing = genes.clock._asdict() | {"time_constants": list(genes.time_constants)} if genes.clock else {}
    return {
        "feed_forward": genes.feed_forward,
        "inputs": genes.inputs,
        "outputs": genes.outputs,
        "nodes": [list(node) for node in genes.nodes],
        "connections": [[*key, weight, enabled, innovation] for key, weight, enabled, innovation in genes.connections],
        **timing,
    }


def from_data(data: Any, max_genes: int) -> Genes:
    """The reverse of `to_data`, refusing anything that is not a network."""
    if not isinstance(data, dict):
        raise EcotopeError(f"a NEAT genome is an object with {', '.join(Genes._fields[:5])}, not {reprlib.repr(data)}.")
    if sum(len(rows) for rows in map(data.get, ("nodes", "connections")) if isinstance(rows, list)) > max_genes:
        raise EcotopeError(
            f"the genome has more genes than the limit of {max_genes}. "
            "Raise the brain's setting `max_genes` if that is meant."
        )
    try:
        read = _Schema.model_validate(data)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"[{part}]" if at else str(part) for at, part in enumerate(problem["loc"]))
        raise EcotopeError(
            f"`{where}` of the NEAT genome is wrong: {problem['msg'].lower()}. A node is [key, bias, response, "
            "activation, aggregation], and a connection is [from, to, weight, enabled, innovation]."
        ) from None
    connections = tuple(((row[0], row[1]), row[2], row[3], row[4]) for row in read.connections)
    clock = Clock(read.time_step, read.substeps) if read.time_step else None
    if len(read.time_constants) != (len(read.nodes) if clock else 0) or (read.substeps > 1 and not clock):
        raise EcotopeError(
            f"a continuous-time NEAT genome has a `time_step`, and `time_constants` for each of its {len(read.nodes)} "
            f"nodes. This one has the time step {read.time_step} and {len(read.time_constants)} time constants."
        )
    genes = Genes(
        read.feed_forward, read.inputs, read.outputs, tuple(read.nodes), connections, clock, tuple(read.time_constants)
    )
    _check_wiring(genes)
    return genes


def _check_wiring(genes: Genes) -> None:
    keys, pairs = Counter(node[0] for node in genes.nodes), Counter(link[0] for link in genes.connections)
    for what, counts in ("node", keys), ("connection", pairs):
        for key, count in counts.items():
            if count > 1:
                raise EcotopeError(f"the NEAT genome has the {what} {key} {count} times. Keep one.")
    if min(keys, default=0) < 0:
        raise EcotopeError(f"the NEAT genome has the node {min(keys)}, but negative keys are inputs and have no gene.")
    for output in range(genes.outputs):
        if output not in keys:
            raise EcotopeError(f"the NEAT genome has no node for output {output}.")
    order: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for source, target in pairs:
        if target not in keys or not (source in keys or -genes.inputs <= source < 0):
            raise EcotopeError(
                f"the NEAT genome connects {source} to {target}, but a connection must run from one of its "
                f"{genes.inputs} inputs, or from one of its nodes, to one of its nodes."
            )
        order.add(target, source)
    if genes.feed_forward:
        try:
            order.prepare()
        except graphlib.CycleError as error:
            raise EcotopeError(
                f"the NEAT genome is marked feed_forward but has the cycle {reprlib.repr(error.args[1])}. "
                "Remove a connection, or set feed_forward to false."
            ) from None


def check_fit(genes: Genes, channels: Channels) -> None:
    """Refuse a genome that was made for other numbers of channels."""
    if genes.inputs != len(channels.inputs) or genes.outputs != len(channels.outputs):
        raise EcotopeError(
            f"the NEAT genome has {genes.inputs} inputs and {genes.outputs} outputs, but the channels are "
            f"{len(channels.inputs)} inputs ({', '.join(channels.inputs)}) and "
            f"{len(channels.outputs)} outputs ({', '.join(channels.outputs)})."
        )


def adapt(genes: Genes, old: Channels, new: Channels) -> Genes:
    """Move the genes to the channels of the same names. New channels start unconnected."""
    check_fit(genes, old)
    keys = {-1 - at: -1 - new.inputs.index(name) for at, name in enumerate(old.inputs) if name in new.inputs}
    keys |= {at: new.outputs.index(name) for at, name in enumerate(old.outputs) if name in new.outputs}
    feeding = {source for (source, target), *_ in genes.connections if source != target}
    shift = max(len(new.outputs) - len(old.outputs), 0)  # hidden keys move only to make room, so relatives still match
    keys |= {key: key + shift for key, *_ in genes.nodes if key >= genes.outputs}
    for key in sorted(feeding):
        if key >= 0 and key not in keys:  # a dropped output that other nodes listen to stays, hidden
            keys[key] = max([len(new.outputs) - 1, *keys.values()]) + 1
    nodes = [(keys[node[0]], *node[1:]) for node in genes.nodes if node[0] in keys]
    activation = next((node[3] for node in genes.nodes if node[0] == 0), "tanh")
    nodes += [(at, 0.0, 1.0, activation, "sum") for at, name in enumerate(new.outputs) if name not in old.outputs]
    connections = [
        ((keys[source], keys[target]), weight, enabled, innovation)
        for (source, target), weight, enabled, innovation in genes.connections
        if source in keys and target in keys
    ]
    known = {keys.get(key): constant for key, constant in genes.time_constants_by_key().items()}
    return genes._replace(
        inputs=len(new.inputs),
        outputs=len(new.outputs),
        nodes=tuple(nodes),
        connections=tuple(connections),
        time_constants=tuple(known.get(node[0], 1.0) for node in nodes) if genes.clock else (),
    )
