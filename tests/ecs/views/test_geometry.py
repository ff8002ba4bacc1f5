import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecotope.ecs import bearing, direction

numbers = st.floats(-1e6, 1e6)


@settings(max_examples=500, derandomize=True)
@given(st.floats(-720, 720))
def test_direction_agrees_with_the_c_library(degrees):
    radians = math.radians(degrees)
    assert direction(degrees) == pytest.approx((math.cos(radians), math.sin(radians)), abs=3e-15)


@settings(max_examples=1000, derandomize=True)
@given(numbers, numbers, st.floats(-1000, 1000))
def test_bearing_agrees_with_the_c_library(dx, dy, heading):
    angle = bearing(dx + 0.0, dy, heading)
    assert -180 <= angle <= 180
    assert abs(math.remainder(angle - math.degrees(math.atan2(dy, dx + 0.0)) + heading, 360)) < 1e-12


def test_the_axes_and_diagonals_are_exact():
    assert [direction(degrees) for degrees in (0, 90, 180, 270, -90)] == [(1, 0), (0, 1), (-1, 0), (0, -1), (0, -1)]
    assert [bearing(*offset) for offset in ((0, 0), (3, 3), (0, 2), (-3, 3), (-1, 0), (0, -2))] == [
        0,
        45,
        90,
        135,
        -180,
        -90,
    ]
