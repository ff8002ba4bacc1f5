"""The instructions that the engine lowers by itself give what Python and numpy give."""

import math

import numpy as np
from hypothesis import given
from hypothesis import settings as trials
from hypothesis import strategies as st

from ecotope.ecs import Scenario, array, state, system

PAIR = np.dtype([("first", "f8"), ("second", "f8")])


@state
class Sheet:
    given: np.ndarray = array(6)
    places: np.ndarray = array(2, dtype=np.int32)
    results: np.ndarray = array(16)


def or_minus_one(function):
    def guarded(values, i, j):
        try:
            return function(values, i, j)
        except Exception:
            return -1.0

    return guarded


@or_minus_one
def element(values, i, j):
    return values[i] + values[::2][j]


@or_minus_one
def cell(table, row, column):
    table[row, column] += 1
    return table[row, column] + table.sum()


@or_minus_one
def pair(values, length, place):
    return values[: abs(length)].view(PAIR)[place]["first"]


def calculate(given, places, results):
    a, b, i, j = given[0], given[1], places[0], places[1]
    results[0], results[1], results[2] = min(a, b), max(a, b, i), max(i, j, a > b)
    results[3], results[4], results[5] = int(a), int(a > b), min(1.0, math.nan) + max(-1.0, math.nan)
    results[6], results[7] = i // 3 + j % 4, a % 2.5 + b // 1.5
    results[8], results[9] = element(given, i, 0), element(given, 0, j)
    results[13], results[14] = (a / 7) % (abs(b) + 0.1), (a * 1e-20) % 0.3 + (a / 100) % -2.5
    results[15] = math.copysign(1.0, (0.0 * a) % 3.0) + (4.0 * j) % 4.0
    results[10] = given.view(np.uint32)[3]
    results[11], results[12] = cell(given.copy().reshape(2, 3), i, j), pair(given, i, j)


@system
def work(sheet: Sheet) -> None:
    calculate(sheet.given, sheet.places, sheet.results)


SCENARIO = Scenario(systems=[work])


@given(st.lists(st.integers(-4000, 4000), min_size=6, max_size=6), st.tuples(st.integers(-8, 8), st.integers(-5, 5)))
@trials(max_examples=300, deadline=None, derandomize=True, database=None)
def test_compiled_results_are_pythons(eighths, places):
    world, expected = SCENARIO.world(), np.zeros(16)
    sheet = world.state(Sheet)
    sheet.given, sheet.places = np.array(eighths) / 8, places
    calculate(sheet.given, sheet.places, expected)
    assert world.step().state(Sheet).results.tolist() == expected.tolist()
