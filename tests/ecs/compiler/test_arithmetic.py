"""The instructions that the engine lowers by itself give what Python and numpy give."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as trials
from hypothesis import strategies as st

from ecotope.ecs import EcotopeError, Scenario, array, state, system

PAIR = np.dtype([("first", "f8"), ("second", "f8")])


@state
class Sheet:
    given: np.ndarray = array(6)
    places: np.ndarray = array(2, dtype=np.int32)
    results: np.ndarray = array(16)


def cell(table, row, column):
    table[row, column] += 1
    return table[row, column] + table.sum()


def calculate(given, places, results):
    a, b, i, j = given[0], given[1], places[0], places[1]
    results[0], results[1], results[2] = min(a, b), max(a, b, i), max(i, j, a > b)
    results[3], results[4], results[5] = int(a), int(a > b), min(1.0, math.nan) + max(-1.0, math.nan)
    results[6], results[7] = i // 3 + j % 4, a % 2.5 + b // 1.5
    results[8], results[9] = given[i], given[::2][j]
    results[13], results[14] = (a / 7) % (abs(b) + 0.1), (a * 1e-20) % 0.3 + (a / 100) % -2.5
    results[15] = math.copysign(1.0, (0.0 * a) % 3.0) + (4.0 * j) % 4.0
    results[10] = given.view(np.uint32)[3]
    results[11], results[12] = cell(given.copy().reshape(2, 3), i, j), given[: abs(2 * i)].view(PAIR)[j]["first"]


@system
def work(sheet: Sheet) -> None:
    calculate(sheet.given, sheet.places, sheet.results)


SCENARIO = Scenario(systems=[work])


@given(
    st.lists(st.integers(-4000, 4000), min_size=6, max_size=6),
    st.tuples(st.integers(-3, 2) | st.integers(-8, 8), st.integers(-2, 1) | st.integers(-5, 5)),
)
@trials(max_examples=300, deadline=None, derandomize=True, database=None)
def test_compiled_results_are_pythons(eighths, places):
    world, expected = SCENARIO.world(), np.zeros(16)
    sheet = world.state(Sheet)
    sheet.given, sheet.places = np.array(eighths) / 8, places
    try:
        calculate(sheet.given, sheet.places, expected)
    except IndexError:
        with pytest.raises(EcotopeError, match="out of range"):
            world.step()
        return
    assert world.step().state(Sheet).results.tolist() == expected.tolist()
