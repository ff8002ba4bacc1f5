"""Packing a genome into flat arrays, and stepping them.

The state holds a zero, the inputs, the outputs and the hidden nodes. A recurrent network writes its nodes to a second
row after them, and copies that over the first when all are done. Last comes room for the terms of an aggregation.

The parameters hold two 32-bit counts (of the nodes to compute, and of those in the second row), then a record for each
such node, then records for their links.

Links go in twos, padded with links from the zero, because a loop whose length varies less is predicted better. A node
that does not sum has one link and one of padding in each two.
"""

import functools
import struct
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..protocol import Network
from . import functions
from .functions import SUM
from .genes import Genes

Functions = tuple[Callable[..., float], ...]
Incoming = dict[int, list[tuple[int, float]]]

_NODE = np.dtype(
    [("end", "u4"), ("slot", "u4"), ("activation", "u4"), ("aggregation", "u4"), ("bias", "f8"), ("response", "f8")],
    align=True,
)
_TWO_LINKS = np.dtype([("first", "u4"), ("second", "u4"), ("first_weight", "f8"), ("second_weight", "f8")], align=True)
_pack_counts, _pack_node, _pack_links = (struct.Struct(fields).pack for fields in ("=II", "=IIIIdd", "=IIdd"))
_PADDING = 0, 0.0


@functools.cache
def stepper(activations: Functions, aggregations: Functions) -> Callable[..., None]:
    """The step function for networks that may also use these functions of a user's."""
    activate = _extended(functions.activate, len(functions.ACTIVATIONS), activations)
    aggregate = _extended(functions.aggregate, len(functions.AGGREGATIONS), aggregations)

    def step(parameters: np.ndarray, state: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
        counts = parameters.view(np.uint32)
        middle, carried = 1 + 4 * np.int64(counts[0]), np.int64(counts[1])
        links = parameters[middle:].view(_TWO_LINKS)
        state[0] = 0.0
        for i in range(len(inputs)):
            state[1 + i] = inputs[i]
        first, link = 1 + len(inputs), 0
        for node in parameters[1:middle].view(_NODE):
            total, end = 0.0, int(node["end"])
            if node["aggregation"] == SUM:
                while link < end:
                    two = links[link]
                    total += state[two["first"]] * two["first_weight"]
                    total += state[two["second"]] * two["second_weight"]
                    link += 1
            else:
                terms = state[len(state) - (end - link) :]
                for i in range(len(terms)):
                    terms[i] = state[links[link + i]["first"]] * links[link + i]["first_weight"]
                total, link = aggregate(node["aggregation"], terms), end
            state[node["slot"]] = activate(node["activation"], node["bias"] + node["response"] * total)
        for i in range(carried):
            state[first + i] = state[first + carried + i]
        for i in range(len(outputs)):
            outputs[i] = state[first + i]

    return step


def _extended(built_in: Callable[..., float], first_kind: int, own: Functions) -> Callable[..., float]:
    """`built_in(kind, value)` with further kinds. Compiled code cannot index a list of functions, so it is a chain."""
    if not own:
        return built_in
    function, rest = own[0], _extended(built_in, first_kind + 1, own[1:])

    def choose(kind: int, value: Any) -> float:
        return float(function(value)) if kind == first_kind else rest(kind, value)

    return choose


def wiring(genes: Genes) -> tuple[dict[int, int], Incoming]:
    """The slot of each input and of each node that can reach an output; and the links into each node to compute.

    Nodes come layer by layer, as far as cycles allow, so that the processor can overlap their work. A recurrent node
    with no links is not computed: it stays 0.
    """
    incoming: Incoming = {}
    for (source, target), weight, enabled, _ in genes.connections:
        if enabled:
            incoming.setdefault(target, []).append((source, weight))
    slots = dict(_channel_slots(genes.inputs, genes.outputs))
    layers: dict[int, int] = {}
    entered = set()
    waiting = list(range(genes.outputs - 1, -1, -1))
    while waiting:  # depth first, without recursion
        key = waiting[-1]
        links = incoming.get(key, [])
        if key not in entered:
            entered.add(key)
            slots.setdefault(key, 1 + len(slots))
            for source, _ in links:
                if source >= 0 and source not in entered:
                    waiting.append(source)
            if waiting[-1] != key:
                continue
        waiting.pop()
        if (links or genes.feed_forward) and key not in layers:
            layer = 0
            for source, _ in links:
                if source in layers and layers[source] >= layer:
                    layer = layers[source] + 1
            layers[key] = layer
    return slots, {key: incoming.get(key, []) for key in sorted(layers, key=layers.__getitem__)}


@functools.lru_cache(maxsize=32)
def _channel_slots(inputs: int, outputs: int) -> dict[int, int]:
    return {key: slot for slot, key in enumerate([*range(-1, -inputs - 1, -1), *range(outputs)], 1)}


def pack(genes: Genes, activations: Mapping[str, int], aggregations: Mapping[str, int]) -> Network:
    """The network, with nothing in it that cannot affect an output. Functions are numbered as the mappings say."""
    slots, computed = wiring(genes)
    nodes = {node[0]: node for node in genes.nodes}
    carried = 0 if genes.feed_forward else len(slots) - genes.inputs
    records, twos, terms = [_pack_counts(len(computed), carried)], [], 0
    for key, links in computed.items():
        _, bias, response, activation, aggregation = nodes[key]
        kind = aggregations[aggregation]
        padded = [(slots[source], weight) for source, weight in links]
        if kind == SUM:
            padded += [_PADDING] * (len(links) % 2 if links else 2)
        else:
            padded = [part for link in padded for part in (link, _PADDING)]
            terms = max(terms, len(links))
        for at in range(0, len(padded), 2):
            (first, first_weight), (second, second_weight) = padded[at], padded[at + 1]
            twos.append(_pack_links(first, second, first_weight, second_weight))
        records.append(_pack_node(len(twos), slots[key] + carried, activations[activation], kind, bias, response))
    parameters = np.frombuffer(bytearray().join(records + twos))
    return Network(parameters, np.zeros(1 + len(slots) + carried + terms), not genes.feed_forward)
