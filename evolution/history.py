"""What a generation's row of the history says of its genomes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..brains import Genome
from .arenas import Measures


def summary(genomes: Sequence[Genome], fitness: np.ndarray, measures: Measures) -> dict[str, Any]:
    best, viable = genomes[int(fitness.argmax())], np.array([genome.network is not None for genome in genomes])
    graph = best.graph()
    return {
        "best": float(fitness.max()),
        "mean": float(fitness.mean()),
        "sd": float(fitness.std()),
        "worst": float(fitness.min()),
        "viable": float(viable.mean()),
        "nodes": sum(node.used for node in graph.nodes) if graph else None,
        "links": sum(link.used for link in graph.links) if graph else None,
        "measures": {name: _mean(values[viable]) for name, values in measures.items()},
        **({"traits": {name: _spread_of(name, best, genomes) for name in best.traits}} if best.traits else {}),
    }


def _mean(values: np.ndarray) -> Any:
    """Over genomes and arenas, as JSON data."""
    if not len(values):
        return None
    mean = values.mean(axis=(0, 1))
    return np.where(np.isfinite(mean), mean, np.array(None)).tolist()


def _spread_of(trait: str, best: Genome, genomes: Sequence[Genome]) -> dict[str, float]:
    """An array counts as the mean of its elements."""
    values = np.array([genome.traits[trait] for genome in (best, *genomes)], float).reshape(len(genomes) + 1, -1)
    first, rest = values[0].mean(), values[1:].mean(axis=1)
    return {"best": float(first), "mean": float(rest.mean()), "sd": float(rest.std())}
