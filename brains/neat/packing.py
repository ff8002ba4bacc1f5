"""From genomes to the arrays that `network` steps, with nothing in them that cannot affect an output.

Numba's cache watches only a function's own file, so the compiled functions take all else as arguments.
"""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ...ecs import EcotopeError
from ..protocol import Network
from .functions import SUM
from .genes import Genes
from .table import GeneColumns, GeneTable

compiled = njit(cache=True, nogil=True)

_UNSEEN, _ENTERED = -2, -1  # in place of a layer
_worth_compiling = 10_000  # genes still to come; it counts down


class _Wiring(NamedTuple):
    """Each array but the last two has an entry for each node gene, or for each connection gene."""

    slots: np.ndarray
    """0 for a node that cannot reach an output."""
    layers: np.ndarray
    """Negative for a node that is not computed."""
    first_in: np.ndarray
    next_in: np.ndarray
    """Each node's enabled connections, as a chain that ends in -1."""
    sources: np.ndarray
    """A connection's source: a node gene, or minus an input's slot."""
    order: np.ndarray
    order_starts: np.ndarray
    """The nodes to compute, genome by genome."""


@register_jitable
def _chain_links(
    nodes: GeneColumns, links: GeneColumns, ends: np.ndarray, inputs: int, gene_of: np.ndarray, one: int, to: _Wiring
) -> bool:
    """Fill `gene_of` for this genome's codes, and its chains. False if a connection names a node that it lacks."""
    first = nodes.starts[one]
    for node in range(first, nodes.starts[one + 1]):
        gene_of[nodes.codes[node]] = node
    for link in range(links.starts[one + 1] - 1, links.starts[one] - 1, -1):
        if links.labels[0, link]:
            source, target = ends[links.codes[link], 0], gene_of[ends[links.codes[link], 1]]
            if target < first or (source >= inputs and gene_of[source] < first):
                return False
            to.sources[link] = gene_of[source] if source >= inputs else -1 - source
            to.next_in[link], to.first_in[target] = to.first_in[target], link
    return True


@compiled
def _wire(
    nodes: GeneColumns,
    links: GeneColumns,
    ends: np.ndarray,
    inputs: int,
    outputs: int,
    remembers: np.ndarray,
    gene_of: np.ndarray,
    waiting: np.ndarray,
    to: _Wiring,
) -> bool:
    """Walk back from each genome's outputs, depth first. A recurrent node with no links is not computed: it stays 0."""
    slots, layers, first_in, next_in, sources, order, order_starts = to
    computed = 0
    for one in range(len(remembers)):
        if not _chain_links(nodes, links, ends, inputs, gene_of, one, to):
            return False
        for output in range(outputs):
            if gene_of[inputs + output] < nodes.starts[one]:
                return False
            waiting[outputs - 1 - output] = gene_of[inputs + output]
            slots[gene_of[inputs + output]] = 1 + inputs + output
        taken, depth = inputs + outputs, outputs
        while depth:
            node, before = waiting[depth - 1], depth
            if layers[node] == _UNSEEN:
                layers[node], link = _ENTERED, first_in[node]
                if not slots[node]:
                    taken += 1
                    slots[node] = taken
                while link >= 0:
                    if sources[link] >= 0 and layers[sources[link]] == _UNSEEN:
                        waiting[depth] = sources[link]
                        depth += 1
                    link = next_in[link]
            if depth == before:
                depth, link, layer = depth - 1, first_in[node], 0
                if layers[node] == _ENTERED and (link >= 0 or not remembers[one]):
                    while link >= 0:
                        if sources[link] >= 0:
                            layer = max(layer, layers[sources[link]] + 1)
                        link = next_in[link]
                    layers[node], order[computed] = layer, node
                    computed += 1
        order_starts[one + 1] = computed
    return True


def _loop(function: Any, table: GeneTable) -> Any:
    """The first few genomes are packed as plain Python, so that a run of champions does not wait for numba to load."""
    global _worth_compiling
    _worth_compiling -= len(table.nodes.codes) + len(table.links.codes)
    return function.py_func if _worth_compiling > 0 else function


def _wiring(table: GeneTable) -> _Wiring:
    """Nodes come layer by layer, as far as cycles allow, so that the processor can overlap their work."""
    nodes, links, genomes = len(table.nodes.codes), len(table.links.codes), len(table.remembers)
    starts = (0, nodes), (_UNSEEN, nodes), (-1, nodes), (-1, links), (0, links), (0, nodes), (0, genomes + 1)
    wired = _Wiring(*(np.full(length, value, np.int64) for value, length in starts))
    room = np.full(len(table.keys), -1, np.int64), np.empty(table.outputs + links, np.int64)
    if not _loop(_wire, table)(
        table.nodes, table.links, table.ends, table.inputs, table.outputs, table.remembers, *room, wired
    ):
        raise EcotopeError("a NEAT genome has no gene for an output, or for a node that one of its connections joins.")
    order = wired.order[: wired.order_starts[-1]]
    owners = np.repeat(np.arange(genomes), np.diff(wired.order_starts))
    order[:] = order[np.argsort(owners * (nodes + 1) + wired.layers[order], kind="stable")]
    return wired


@register_jitable
def _share(time: float, constant: float) -> float:
    """How much of the way to a steady target a node goes in this time. It is never over 1, so no node overshoots."""
    return 1.0 if constant <= time / 40 else -math.expm1(-time / constant)


@compiled
def _write(
    nodes: GeneColumns,
    weights: np.ndarray,
    wired: _Wiring,
    inputs: int,
    remembers: np.ndarray,
    clocks: np.ndarray,
    summing: int,
    floats: np.ndarray,
    words: np.ndarray,
    ends: np.ndarray,
    state_lengths: np.ndarray,
) -> None:
    """`floats` and `words` are the same zeroed memory. A node takes four floats, and two links three."""
    slots, _, first_in, next_in, sources, order, order_starts = wired
    for one in range(len(remembers)):
        used, terms, twos, start = 0, 0, 0, ends[one]
        for node in range(nodes.starts[one], nodes.starts[one + 1]):
            used += slots[node] > 0
        carried, count = used if remembers[one] else 0, order_starts[one + 1] - order_starts[one]
        words[2 * start], words[2 * start + 1] = count, carried
        first_link = start + 1 + 4 * count
        for place in range(count):
            node = order[order_starts[one] + place]
            sums, link, half = nodes.labels[1, node] == summing, first_in[node], 0  # each two has two halves
            while link >= 0:
                at, source = first_link + 3 * (twos + half // 2), sources[link]
                words[2 * at + half % 2] = slots[source] if source >= 0 else -source
                floats[at + 1 + half % 2] = weights[link]
                link, half = next_in[link], half + (1 if sums else 2)
            twos += max((half + 1) // 2, 1) if sums else half // 2
            terms = terms if sums else max(terms, half // 2)
            at = start + 1 + 4 * place
            words[2 * at], words[2 * at + 1] = twos, slots[node] + carried
            words[2 * at + 2], words[2 * at + 3] = nodes.labels[0, node], nodes.labels[1, node]
            floats[at + 2], floats[at + 3] = nodes.values[0, node], nodes.values[1, node]
        end = first_link + 3 * twos
        if clocks[one, 1]:
            floats[end], time = clocks[one, 1], clocks[one, 0] / clocks[one, 1]
            for node in range(nodes.starts[one], nodes.starts[one + 1]):
                if slots[node]:
                    floats[end + slots[node] - inputs] = _share(time, nodes.values[2, node])
            end += 3 * (used // 3 + 1)  # `step` views all that follows the nodes as links
        ends[one + 1], state_lengths[one] = end, 1 + inputs + used + carried + terms


def pack(table: GeneTable, activations: Mapping[str, int], aggregations: Mapping[str, int]) -> list[Network]:
    """Functions are numbered as the mappings say. Raises KeyError for one that they lack."""
    kinds = np.array([[known.get(name, -1) for name in table.names] for known in (activations, aggregations)], np.int64)
    nodes, wired = table.nodes._replace(labels=kinds[[[0], [1]], table.nodes.labels]), _wiring(table)
    if (nodes.labels < 0).any():
        raise KeyError("an unknown activation or aggregation")
    count = len(table.remembers)
    floats = np.zeros(4 * count + 8 * len(nodes.codes) + 3 * len(table.links.codes))
    ends, lengths = np.zeros(count + 1, np.int64), np.zeros(count, np.int64)
    weights, words = table.links.values[0], floats.view(np.uint32)
    _loop(_write, table)(
        nodes, weights, wired, table.inputs, table.remembers, table.clocks, SUM, floats, words, ends, lengths
    )
    each = zip(pairwise(ends.tolist()), lengths.tolist(), table.remembers.tolist(), strict=True)
    # Copies, or a champion would keep its whole generation in memory.
    return [Network(floats[start:end].copy(), np.zeros(length), remembers) for (start, end), length, remembers in each]


def wiring(genes: Genes) -> tuple[dict[int, int], dict[int, list[tuple[int, float]]]]:
    """The slot of each input and of each node that can reach an output; and the links into each node to compute."""
    wired = _wiring(GeneTable([genes]))
    slots = {-slot: slot for slot in range(1, genes.inputs + 1)}
    slots |= {node[0]: slot for node, slot in zip(genes.nodes, wired.slots.tolist(), strict=True) if slot}
    order = wired.order[: wired.order_starts[-1]].tolist()
    computed: dict[int, list[tuple[int, float]]] = {genes.nodes[node][0]: [] for node in order}
    for (source, target), weight, enabled, _ in genes.connections:
        if enabled and target in computed:
            computed[target].append((source, weight))
    return slots, computed
