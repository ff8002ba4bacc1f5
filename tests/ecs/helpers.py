"""Functions that systems in other modules call."""

import numba

BONUS = 3


def with_bonus(value, times=1):
    return value + BONUS * times


@numba.njit
def doubled(value):
    return 2 * value


@numba.vectorize
def tripled(value):
    return 3 * value
