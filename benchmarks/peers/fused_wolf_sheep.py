"""Wolf-sheep as one hand-fused numba loop.

Each phase draws animals at random from one array, which is the shuffle, and writes survivors and newborns to another
without branching. A cell stores the tick at which its grass is grown, so nothing counts down.
"""

import numpy as np
from numba import int64, njit, uint64

from .fused_random import first_state, halves, scaled
from .outcome import Outcome
from .rules import SHEEP_GAIN, WOLF_GAIN, WolfSheep

ANIMAL = np.dtype([("energy", "f8"), ("cell", "u4"), ("id", "u4")])
CELL = np.dtype([("grown_at", "i4"), ("border", "u4")])
EATEN = -1.0  # no living sheep has this energy
CHOICES = 120  # a cell has 3, 5 or 8 neighbours, and each count divides this
ONE = np.uint64(1)


@njit
def _moves(side):
    """For each set of borders that a cell can touch (four bits), its steps, repeated to fill a row."""
    moves = np.zeros((16, CHOICES), np.int32)
    for border in range(16):
        count = 0
        for down in range(-1 + (border & 1), 2 - (border >> 1 & 1)):
            for right in range(-1 + (border >> 2 & 1), 2 - (border >> 3)):
                if down or right:
                    moves[border, count] = down * side + right
                    count += 1
        for index in range(count, CHOICES):
            moves[border, index] = moves[border, index - count]
    return moves


@njit
def _founders(state, count, cells, gain, first_id):
    animals = np.empty(count, ANIMAL)
    for index in range(count):
        state, place, energy = halves(state)
        animals[index].cell = scaled(place, cells)
        animals[index].energy = 1 + int64(scaled(energy, 2 * gain))
        animals[index].id = first_id + index
    return state, animals


@njit(error_model="numpy")
def _graze(state, waiting, count, done, cells, moves, tick, regrowth, birth_below, next_id):
    kept = uint64(0)
    for left in range(count, 0, -1):
        state, order, direction = halves(state)
        state, birth, _ = halves(state)
        pick = scaled(order, left)
        energy, cell, identity = waiting[pick].energy, waiting[pick].cell, waiting[pick].id
        waiting[pick] = waiting[uint64(left - 1)]
        cell = uint64(cell + moves[cells[cell].border, scaled(direction, CHOICES)])
        grown_at = cells[cell].grown_at
        eats = int64(grown_at <= tick)
        cells[cell].grown_at = grown_at + eats * (tick + regrowth - grown_at)
        energy += eats * SHEEP_GAIN - 1
        lives = uint64(energy >= 0.0)
        breeds = lives & uint64(birth < birth_below)
        energy *= 1.0 - 0.5 * int64(breeds)
        parent, child = done[kept], done[kept + ONE]
        parent.energy, parent.cell, parent.id = energy, cell, identity
        child.energy, child.cell, child.id = energy, cell, next_id
        next_id += int64(breeds)
        kept += lives + breeds
    return state, int64(kept), next_id


@njit(error_model="numpy")
def _hunt(state, waiting, count, done, cells, moves, birth_below, next_id, sheep, flock, top, under, eaten):
    # The sheep of a cell form a list: `top` and `under` hold a row plus one, and 0 ends it.
    top[:] = 0
    for row in range(flock):
        under[row + 1] = top[sheep[row].cell]
        top[sheep[row].cell] = row + 1
    kept, meals = uint64(0), 0
    for left in range(count, 0, -1):
        state, order, direction = halves(state)
        state, birth, choice = halves(state)
        pick = scaled(order, left)
        energy, cell, identity = waiting[pick].energy - 1.0, waiting[pick].cell, waiting[pick].id
        waiting[pick] = waiting[uint64(left - 1)]
        cell = uint64(cell + moves[cells[cell].border, scaled(direction, CHOICES)])
        first = top[cell]
        if first:
            here, link = 1, under[first]
            while link:
                here, link = here + 1, under[link]
            victim = first
            for _ in range(scaled(choice, here)):
                victim = under[victim]
            sheep[victim - ONE] = sheep[first - ONE]  # the first takes the victim's row, and its own is freed
            sheep[first - ONE].energy = EATEN
            top[cell] = under[first]
            eaten[meals] = first - ONE
            meals += 1
            energy += WOLF_GAIN
        lives = uint64(energy >= 0.0)
        breeds = lives & uint64(birth < birth_below)
        energy *= 1.0 - 0.5 * int64(breeds)
        parent, child = done[kept], done[kept + ONE]
        parent.energy, parent.cell, parent.id = energy, cell, identity
        child.energy, child.cell, child.id = energy, cell, next_id
        next_id += int64(breeds)
        kept += lives + breeds
    for meal in range(meals):
        while flock and sheep[uint64(flock - 1)].energy == EATEN:
            flock -= 1
        if eaten[meal] < flock:
            flock -= 1
            sheep[eaten[meal]] = sheep[uint64(flock)]
    return state, int64(kept), flock, next_id


@njit
def _simulate(state, ticks, side, flock, pack, sheep_birth, wolf_birth, regrowth):
    cells, moves = np.empty(side * side, CELL), _moves(side)
    for row in range(side):
        for column in range(side):
            state, ungrown, countdown = halves(state)
            cell = cells[row * side + column]
            cell.grown_at = (ungrown & ONE) * (ONE + scaled(countdown, regrowth))
            cell.border = (row == 0) + 2 * (row == side - 1) + 4 * (column == 0) + 8 * (column == side - 1)
    state, sheep = _founders(state, flock, len(cells), SHEEP_GAIN, 0)
    state, wolves = _founders(state, pack, len(cells), WOLF_GAIN, flock)
    next_sheep, next_wolves = np.empty(0, ANIMAL), np.empty(0, ANIMAL)
    top, under, eaten = np.empty(len(cells), np.uint32), np.empty(0, np.uint32), np.empty(0, np.uint32)
    sheep_below, wolf_below = uint64(sheep_birth * 2.0**32), uint64(wolf_birth * 2.0**32)
    next_id, agent_steps = flock + pack, 0

    for tick in range(ticks):
        agent_steps += flock + pack
        if len(next_sheep) < 2 * flock:
            next_sheep = np.empty(4 * flock, ANIMAL)
        state, flock, next_id = _graze(
            state, sheep, flock, next_sheep, cells, moves, tick, regrowth, sheep_below, next_id
        )
        sheep, next_sheep = next_sheep, sheep
        if pack:
            if len(next_wolves) < 2 * pack:
                next_wolves = np.empty(4 * pack, ANIMAL)
            if len(under) <= flock:
                under, eaten = np.empty(2 * flock + 1, np.uint32), np.empty(2 * flock + 1, np.uint32)
            state, pack, flock, next_id = _hunt(
                state, wolves, pack, next_wolves, cells, moves, wolf_below, next_id, sheep, flock, top, under, eaten
            )
            wolves, next_wolves = next_wolves, wolves

    grass = 0
    for cell in cells:
        grass += cell.grown_at <= ticks
    return agent_steps, flock, pack, grass


def run(seed: int, size: WolfSheep, ticks: int = 100) -> Outcome:
    agent_steps, sheep, wolves, grass = _simulate(first_state(seed), ticks, *size)
    return Outcome(agent_steps, {"sheep": sheep, "wolves": wolves, "grass": grass})
