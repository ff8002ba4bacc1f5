"""A plan's graph. A plane is one node, and in a large brain so is a run of units.

Where several weights join two nodes, the link shows the strongest.
"""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..protocol import Graph, Link, Node
from .plan import INPUTS, Label, Plan

_MOST_WEIGHTS = 1000  # for every unit to be drawn
_MOST_NODES = 12  # of one layer, beyond that


class _Outline(NamedTuple):
    nodes: list[Node]
    kept: dict[int, int]  # where in the state a node's signal is
    ends: list[list[int]]  # of each link
    genes: np.ndarray  # of each link in turn
    firsts: np.ndarray  # where each link's genes begin


def graph_of(plan: Plan, weights: np.ndarray, state: np.ndarray | None) -> Graph:
    nodes, kept, ends, genes, firsts = _outline(plan)
    if state is not None:
        nodes = [dataclasses.replace(n, signal=float(state[kept[n.key]])) if n.key in kept else n for n in nodes]
    values = weights[genes]
    highest, lowest = np.maximum.reduceat(values, firsts), np.minimum.reduceat(values, firsts)
    strongest = np.where(highest >= -lowest, highest, lowest).tolist()
    return Graph(list(nodes), [Link(*pair, weight) for pair, weight in zip(ends, strongest, strict=True)])  # type: ignore[call-arg, arg-type]


@functools.lru_cache(maxsize=16)
def _outline(plan: Plan) -> _Outline:
    nodes: list[Node] = []
    keys: dict[Label, int] = {}
    kept: dict[int, int] = {}
    for layer, names in plan.names.items():
        place = 0
        for run in _runs(names) if len(plan.places) > _MOST_WEIGHTS else [[name] for name in names]:
            role: Any = "input" if layer == INPUTS else "output" if isinstance(run[0], str) else "hidden"
            keys |= {(layer, name): len(nodes) for name in run}
            if layer in plan.memories and len(run) == 1:
                kept[len(nodes)] = plan.memories[layer] + place
            nodes.append(Node(len(nodes), role, "" if role == "hidden" else _label(run)))
            place += len(run)
    links, genes = [], []
    for one in (one for one in plan.matrices if one.sources is not None):
        targets, sources = (np.array([keys[label[:2]] for label in side or ()], np.int64) for side in one[2:4])
        links.append(np.add.outer(targets * len(nodes), sources).repeat(np.prod(one.genes.shape[2:], dtype=int)))
        genes.append(one.genes.ravel())
    order = np.argsort(joined := np.concatenate(links), kind="stable")
    pairs, firsts = np.unique(joined[order], return_index=True)
    ends = np.column_stack(np.divmod(pairs, max(len(nodes), 1))[::-1]).tolist()
    return _Outline(nodes, kept, ends, np.concatenate(genes)[order], firsts)


def _runs(names: Sequence[Any]) -> list[list[Any]]:
    """A layer's units in a few runs, which keep apart the fields of the channels."""
    fields = [list(run) for _, run in itertools.groupby(names, lambda n: isinstance(n, str) and n.partition("[")[0])]
    length = -(-len(names) // _MOST_NODES)
    return [field[first : first + length] for field in fields for first in range(0, len(field), length)]


def _label(run: list[str]) -> str:
    return run[0] if len(run) == 1 else f"{run[0]} to [{run[-1].partition('[')[2]}"
