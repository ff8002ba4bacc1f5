"""Development, compiled: from genes to the places of neurons, their edges, and the arrays that `network` steps.

Repulsion is chaotic, so the order of every sum and product here is part of the encoding: do not rearrange them.
Numba's cache watches only a function's own file, so all that these functions call or read stays in this one.
"""

import math

import numpy as np
from numba import njit

STATUSES = ("valid", "crossed", "centre_outside")
VALID, CROSSED, CENTRE_OUTSIDE = range(3)

# Columns of the table of subpopulations, a row for each. The quad's eight coordinates come last.
COUNT, SPACE, AXON, THRESHOLD, RATE, QUAD = range(6)
# Columns of the table of neurons. It shares AXON, THRESHOLD and RATE.
X, Y = 0, 1

_ROUNDS = 10
_BOUNCES = 100
_TINY = 1e-9
_NEVER = 1e300  # an activation that none exceeds

compiled = njit(cache=True, nogil=True)


@compiled
def inside(quad: np.ndarray, x: float, y: float) -> bool:
    """Whether a point is inside a quadrilateral, by the even-odd rule."""
    odd = False
    for wall in range(4):
        ax, ay, bx, by = quad[wall, 0], quad[wall, 1], quad[(wall + 1) % 4, 0], quad[(wall + 1) % 4, 1]
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            odd = not odd
    return odd


@compiled
def _straddles(quad: np.ndarray, wall: int, other: int) -> bool:
    """Whether the ends of the `other` wall lie strictly on either side of the line through `wall`."""
    ax, ay = quad[wall, 0], quad[wall, 1]
    ex, ey = quad[(wall + 1) % 4, 0] - ax, quad[(wall + 1) % 4, 1] - ay
    start = ex * (quad[other, 1] - ay) - ey * (quad[other, 0] - ax)
    end = ex * (quad[(other + 1) % 4, 1] - ay) - ey * (quad[(other + 1) % 4, 0] - ax)
    return start < 0.0 < end or end < 0.0 < start


@compiled
def _mean(points: np.ndarray, count: int) -> tuple[float, float]:
    x = y = 0.0
    for i in range(count):
        x += points[i, 0]
        y += points[i, 1]
    return x / count, y / count


@compiled
def quad_status(quad: np.ndarray) -> int:
    """Whether a scaled quadrilateral can hold neurons, as an index into STATUSES."""
    for wall in range(2):
        if _straddles(quad, wall, wall + 2) and _straddles(quad, wall + 2, wall):
            return CROSSED
    x, y = _mean(quad, 4)
    return VALID if inside(quad, x, y) else CENTRE_OUTSIDE


@compiled
def mirror(quad: np.ndarray, start_x: float, start_y: float, x: float, y: float) -> tuple[float, float]:
    """Where a move from the start to `(x, y)` ends, reflected off the walls. One that cannot end inside is undone."""
    sx, sy, used = start_x, start_y, -1
    for _ in range(_BOUNCES):
        if inside(quad, x, y):
            return x, y
        dx, dy = x - sx, y - sy
        hit, first = -1, math.inf
        for wall in range(4):
            ax, ay = quad[wall, 0], quad[wall, 1]
            ex, ey = quad[(wall + 1) % 4, 0] - ax, quad[(wall + 1) % 4, 1] - ay
            across = dx * ey - dy * ex
            if wall != used and across != 0.0:
                t = ((ax - sx) * ey - (ay - sy) * ex) / across
                u = ((ax - sx) * dy - (ay - sy) * dx) / across
                if 0.0 <= t <= 1.0 and 0.0 <= u <= 1.0 and t < first:
                    hit, first = wall, t
        if hit < 0:
            break
        ax, ay = quad[hit, 0], quad[hit, 1]
        ex, ey = quad[(hit + 1) % 4, 0] - ax, quad[(hit + 1) % 4, 1] - ay
        length_squared = ex * ex + ey * ey
        if length_squared == 0.0:
            break
        along = ((x - ax) * ex + (y - ay) * ey) / length_squared
        sx += first * dx
        sy += first * dy
        x, y, used = 2.0 * (ax + along * ex) - x, 2.0 * (ay + along * ey) - y, hit
    return (x, y) if inside(quad, x, y) else (start_x, start_y)


@compiled
def _repel(quad: np.ndarray, places: np.ndarray, count: int, reach: float, moved: np.ndarray) -> bool:
    """One round in which all overlapping neurons push each other at once. Returns whether any overlapped."""
    crowded = False
    for i in range(4, count):
        x, y = places[i, X], places[i, Y]
        push_x = push_y = 0.0
        overlaps = False
        for j in range(count):
            dx, dy = x - places[j, X], y - places[j, Y]
            distance = math.sqrt(dx * dx + dy * dy)
            if j != i and distance < reach:
                overlaps = True
                depth = reach - distance
                if distance < _TINY:
                    push_x += -depth if i < j else depth
                else:
                    push_x += depth * dx / distance
                    push_y += depth * dy / distance
        if overlaps:
            crowded = True
            x, y = mirror(quad, x, y, x + push_x, y + push_y)
        moved[i, X], moved[i, Y] = x, y
    for i in range(4, count):
        places[i, X], places[i, Y] = moved[i, X], moved[i, Y]
    return crowded


@compiled
def _settle(quad: np.ndarray, count: int, space: float) -> np.ndarray:
    """The places of a middle subpopulation's neurons, in its own frame."""
    places, moved = np.empty((count, 2)), np.empty((count, 2))
    for born in range(count):
        if born < 4:
            x, y = quad[born, 0], quad[born, 1]
        else:
            x, y = _mean(places, born)
            if not inside(quad, x, y):
                x, y = _mean(quad, 4)
        places[born, X], places[born, Y] = x, y
        for _ in range(_ROUNDS):
            if not _repel(quad, places, born + 1, 2.0 * space, moved):
                break
    return places


@compiled
def place(table: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    """The status, the table of neurons in birth order, and each subpopulation's quad where it ends up."""
    quads, total = np.empty((len(table), 4, 2)), 0
    for part in range(len(table)):
        total += int(table[part, COUNT])
        for k in range(8):
            quads[part, k // 2, k % 2] = table[part, QUAD + k] * table[part, COUNT]
        status = quad_status(quads[part]) if 0 < part < len(table) - 1 else VALID
        if status != VALID:
            return status, np.empty((0, 5)), quads[:0]

    neurons, born, origin = np.empty((total, 5)), 0, 0.0
    for part in range(len(table)):
        count = int(table[part, COUNT])
        space = table[part, SPACE] * count
        if 0 < part < len(table) - 1:
            places, rightmost = _settle(quads[part], count, space), -math.inf
            for i in range(count):
                neurons[born + i, X], neurons[born + i, Y] = places[i, X] + origin, places[i, Y]
                rightmost = max(rightmost, neurons[born + i, X])
            for vertex in range(4):
                quads[part, vertex, X] += origin
            origin = rightmost + 0.01 * count
        else:
            for i in range(count):
                neurons[born + i, X], neurons[born + i, Y] = origin, 2 * i * space
            origin = 0.1 * count
        for i in range(born, born + count):
            neurons[i, AXON] = table[part, AXON] * count
            neurons[i, THRESHOLD], neurons[i, RATE] = table[part, THRESHOLD], table[part, RATE]
        born += count
    return VALID, neurons, quads


@compiled
def connect(neurons: np.ndarray, inputs: int, outputs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grow the axons, and find what lies on a path from an input to an output.

    Returns `weights[source, target]` (0 for no edge) before pruning; which neurons lie on such a path; and the order
    of computing: inputs, hidden neurons from left to right, outputs.
    """
    total = len(neurons)
    weights = np.zeros((total, total))
    order: np.ndarray = np.empty(total, np.int64)
    for i in range(total):
        slot = i
        while inputs < slot and i < total - outputs and neurons[order[slot - 1], X] > neurons[i, X]:
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = i
    fed, used = np.zeros(total, np.bool_), np.zeros(total, np.bool_)
    for i in order:
        fed[i] |= i < inputs
        for j in range(inputs, total):
            dx, dy = neurons[j, X] - neurons[i, X], neurons[j, Y] - neurons[i, Y]
            distance = math.sqrt(dx * dx + dy * dy)
            if dx > _TINY and distance < neurons[i, AXON]:
                weights[i, j] = 1.0 / distance
                fed[j] |= fed[i]
    for i in order[::-1]:
        needed = i >= total - outputs
        for j in range(inputs, total):
            needed |= weights[i, j] > 0.0 and used[j]
        used[i] = needed and fed[i]
    return weights, used, order


@compiled
def pack(
    neurons: np.ndarray, weights: np.ndarray, used: np.ndarray, order: np.ndarray, inputs: int, outputs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parameters and the state as `network` describes them, and each neuron's slot in the state, or -1."""
    total, edges = len(neurons), 0
    for i in range(total):
        for j in range(inputs, total):
            edges += used[i] and used[j] and weights[i, j] > 0.0
    slots, length = np.empty(total, np.int64), edges
    for i in order:
        kept = used[i] or i < inputs or i >= total - outputs
        slots[i] = length if kept else -1
        length += kept
    computed = length - edges - inputs

    parameters, state = np.zeros(1 + 4 * edges + (computed + 1) // 2), np.zeros(length)
    index = parameters.view(np.uint32)
    index[0], index[1] = edges, computed - outputs
    edge = 0
    for j in order[inputs:]:
        if slots[j] < 0:
            continue
        threshold = neurons[j, THRESHOLD]
        if j >= total - outputs:
            threshold = math.atanh(threshold) if threshold < 1.0 else _NEVER
        for i in range(total):
            if used[i] and used[j] and weights[i, j] > 0.0:
                at = 1 + 4 * edge
                index[2 * at], index[2 * at + 1] = slots[i], slots[j]
                parameters[at + 1], parameters[at + 2] = neurons[i, THRESHOLD], threshold
                parameters[at + 3] = neurons[i, RATE]
                state[edge] = weights[i, j]
                edge += 1
        index[2 + 8 * edges + slots[j] - edges - inputs] = edge
    return parameters, state, slots
