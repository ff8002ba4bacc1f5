"""Vectors give what a loop over numpy's numbers gives, compiled and plain, and stay inside their arrays."""

import numba
import numpy as np
import pytest

import ecotope.ecs.compiler.backend.primitives  # noqa: F401 (it teaches numba the vectors)
from ecotope.ecs.model.reach import Reach
from ecotope.ecs.views import vec
from ecotope.ecs.views.vec import add_products, add_up, at_least, at_most, lane, load, store, with_lane, zeros


def everything(like):
    def calculate(values, factors, results, at, number):
        lanes = len(like)
        a, b = load(like, values, at), load(like, values, 0)
        total = (0.1 * a - b) / (3 - a) + 1 / b
        total *= values[1]
        store(total, results, 0)
        store(at_least(at_most(a, 0.5), -0.25), results, lanes)
        store(with_lane(a, number, lane(b, lanes - 1) + 0.1), results, 2 * lanes)
        store(add_products(a, values, 2, factors, None), results, 3 * lanes)
        return add_up(b)

    return calculate


@pytest.fixture(scope="module", params=[(np.float32, 32), (np.float64, 4)])
def case(request):
    plain = everything(zeros(*request.param))
    return *request.param, (plain, numba.njit(plain))


def test_each_operation_rounds_once_and_sums_keep_their_order(case):
    real, lanes, functions = case
    values, factors = np.random.default_rng(0).normal(size=200), np.random.default_rng(1).normal(size=10)[::2]
    values[190] = np.nan
    at, x = 191 - lanes, values.astype(real)
    a, b = x[at : at + lanes], x[:lanes]
    changed, product, halves = a.copy(), a.copy(), list(b)
    changed[2] = float(b[-1]) + 0.1
    for row, factor in enumerate(factors):
        product += x[2 + row * lanes :][:lanes] * real(factor)
    while half := len(halves) // 2:
        halves = [halves[i] + halves[half + i] for i in range(half)]
    wanted = np.concatenate([((0.1 * a - b) / (3 - a) + 1 / b) * x[1], np.clip(a, -0.25, 0.5), changed, product])
    for function in functions:
        results = np.zeros(4 * lanes)
        assert function(values, factors, results, at, 2) == float(halves[0])
        np.testing.assert_array_equal(results, wanted)


@pytest.mark.parametrize(
    "wrong", [{"at": -1}, {"at": 197}, {"at": 2**63 - 1}, {"number": -1}, {"number": 32}, {"rows": 50}, {"room": 15}]
)
def test_nothing_outside_an_array_or_a_vector_is_reached(case, wrong):
    def attempt(function, at=0, number=0, rows=2, room=128):
        function(np.ones(200), np.ones(2 * rows)[::2], np.zeros(room), at, number)

    for function in case[2]:
        attempt(function)
        with pytest.raises(IndexError, match="reaches outside"):
            attempt(function, **wrong)


def test_unlike_vectors_do_not_mix():
    narrow, wide = zeros(np.float32, 1), zeros(np.float32, 8)

    def mix():
        return add_up(narrow + wide)

    for function in mix, numba.njit(mix):
        with pytest.raises((TypeError, numba.TypingError)):
            function()
    with pytest.raises(ValueError, match="power of 2"):
        zeros(np.float32, 6)


def test_code_is_compiled_again_for_another_type_of_vector():
    kinds = (np.float32, 8), (np.float32, 8), (np.float32, 4), (np.float64, 8)
    assert len({Reach([everything(zeros(*kind))]).hash for kind in kinds}) == 3


def test_only_the_rows_of_factors_that_are_not_zero_are_added():
    four = zeros(np.float32, 4)

    def sparse(values, rows, at, length, results):
        factors = vec.span(values, at, length)
        chosen = vec.nonzero(factors, vec.scratch(5000))  # too long for the stack
        store(add_products(four, rows, 0, factors, chosen), results, 0)
        return chosen.copy()

    rng = np.random.default_rng(0)
    values = rng.integers(-2, 3, 6000) * (rng.random(6000) < 0.5) * 1.0
    for function in sparse, numba.njit(sparse):
        for length in 0, 5, 64, 191, 5000:
            factors, results = values[3 : 3 + length], np.zeros(4)
            rows = np.where(factors[:, None], rng.integers(9, size=(length, 4)), np.nan)
            assert function(values, rows.ravel(), 3, length, results).tolist() == np.flatnonzero(factors).tolist()
            assert results.tolist() == (factors @ np.nan_to_num(rows)).tolist()
        for at, length in (-1, 2), (5999, 2), (3, -1), (0, 5001):
            with pytest.raises(IndexError, match="reaches outside"):
                function(values, np.zeros(24_000), at, length, np.zeros(4))
