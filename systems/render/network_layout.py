"""Places for the nodes of a network that has no space, which change little from one frame to the next."""

import math

import networkx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

_MOST_SPRUNG = 400  # springs cost the square of the nodes, so a larger network is laid out as this many districts
_FIRST_ROUNDS, _LATER_ROUNDS = 100, 12
_EASING = 0.12  # the share of the way to its place that a node goes in a frame


class NetworkLayout:
    """A network that does not change stands still. When it does, its nodes glide to where the springs now hold them."""

    def __init__(self) -> None:
        self._ids, self._ends, self._tick = np.zeros(0, np.int64), np.zeros((0, 2), np.int64), -1
        self._sprung = self._goal = self._shown = np.zeros((0, 2))

    def places(self, ids: np.ndarray, ends: np.ndarray, tick: int) -> np.ndarray:
        """An (x, y) from 0 to 1 for each of the sorted `ids`. `ends` holds the two ids of each link."""
        if not len(ids):
            return np.zeros((0, 2))
        if not (np.array_equal(ids, self._ids) and np.array_equal(ends, self._ends)):
            self._lay_out(ids, ends)
        elif tick == self._tick:
            return self._shown
        self._shown, self._tick = self._shown + _EASING * (self._goal - self._shown), tick
        return self._shown

    def _lay_out(self, ids: np.ndarray, ends: np.ndarray) -> None:
        joined = sparse.coo_array((np.ones(len(ends)), ids.searchsorted(ends).T), shape=(len(ids),) * 2).tocsr()
        joined = joined + joined.T
        known, before = np.isin(ids, self._ids), self._ids.searchsorted(ids)
        start = None
        if known.any():
            start = np.zeros((len(ids), 2))
            start[known] = self._sprung[before[known]]
            beside = (joined @ start) / np.maximum(joined @ known, 1)[:, None]  # a newcomer starts among its neighbours
            start[~known] = (beside + 0.05 * _scatter(ids))[~known]
        sprung = _springs(joined, ids, start) if len(ids) <= _MOST_SPRUNG else _districts(joined, ids, start)
        goal = _fitted(sprung if len(ids) <= _MOST_SPRUNG else _spread(joined, ids, sprung))
        shown = goal.copy()
        shown[known] = self._shown[before[known]]
        self._ids, self._ends, self._sprung, self._goal, self._shown = ids, ends, sprung, goal, shown


def _springs(joined: sparse.csr_array, ids: np.ndarray, start: np.ndarray | None) -> np.ndarray:
    """One more node, weakly tied to all, keeps the unconnected in view. Dense networks get weaker springs."""
    count = len(ids)
    graph = networkx.from_scipy_sparse_array(joined * min(3 * count / max(joined.sum(), 1), 1))
    graph.add_weighted_edges_from((count, node, 2 / math.sqrt(count)) for node in range(count))
    rounds = _LATER_ROUNDS
    if start is None:  # springs alone would leave a ring or a lattice tangled
        spectral = networkx.spectral_layout(graph, scale=0.5)
        start, rounds = np.array([spectral[node] for node in range(count)]) + 0.05 * _scatter(ids), _FIRST_ROUNDS
    positions = dict(enumerate([*start, start.mean(axis=0)]))
    positions = networkx.spring_layout(graph, pos=positions, iterations=rounds, scale=None, seed=0)
    return np.array([positions[node] for node in range(count)], float) - positions[count]


def _districts(joined: sparse.csr_array, ids: np.ndarray, start: np.ndarray | None) -> np.ndarray:
    """Each node is put with the nearest of a fixed few. Those that none of them reaches ring the rest."""
    seats = np.sort(np.argsort(_shares(ids, 0))[:_MOST_SPRUNG])
    joined = sparse.csr_array(
        (joined.data, joined.indices.astype(np.int32), joined.indptr.astype(np.int32)), joined.shape
    )
    nearest = csgraph.dijkstra(joined, indices=seats, unweighted=True, min_only=True, return_predecessors=True)[2]
    reached, district = np.flatnonzero(nearest >= 0), seats.searchsorted(nearest)
    members = sparse.csr_array((np.ones(len(reached)), (reached, district[reached])), (len(ids), len(seats)))
    between = (members.T @ joined @ members).toarray() * (1 - np.eye(len(seats)))
    centres = _springs(sparse.csr_array(between), ids[seats], None if start is None else start[seats])
    _, oldest, part = np.unique(csgraph.connected_components(joined)[1], return_index=True, return_inverse=True)
    turn, out = 2 * np.pi * _shares(ids[oldest], 1), np.hypot(*centres.T).max() * (1 + _shares(ids[oldest], 2) / 8)
    ring = np.column_stack([out * np.cos(turn), out * np.sin(turn)])
    return np.where(nearest[:, None] >= 0, centres[district], ring[part])


def _spread(joined: sparse.csr_array, ids: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each node leans from its district's centre toward its neighbours', and steps a little aside."""
    places, degrees = centres, joined.sum(axis=1)[:, None]
    for _ in range(8):
        places = (2 * centres + places + 3 * (joined @ places) / np.maximum(degrees, 1)) / np.where(degrees, 6, 3)
    return places + np.ptp(places) * 0.015 * _scatter(ids)


def _fitted(places: np.ndarray) -> np.ndarray:
    low, high = places.min(axis=0), places.max(axis=0)
    return 0.5 + (places - (low + high) / 2) / ((high - low).max() or 1.0)


def _scatter(ids: np.ndarray) -> np.ndarray:
    """A point of the unit disc for each id, the same each time."""
    turn, out = 2 * np.pi * _shares(ids, 1), np.sqrt(_shares(ids, 2))
    return np.column_stack([out * np.cos(turn), out * np.sin(turn)])


def _shares(ids: np.ndarray, which: int) -> np.ndarray:
    """Three sequences from 0 to 1, in which any run of ids is evenly spread."""
    return ids * 1.2207440846057595 ** -(which + 1) % 1
