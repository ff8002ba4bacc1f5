import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ecotope.ecs import EcotopeError
from ecotope.lab import report
from ecotope.lab.report.statistics import holm, interval, rank_test

from .folders import generation, sweep, sweep_of_scores, training


def wins(first, second):
    return sum((a > b) + (a == b) / 2 for a in first for b in second)


def p_by_counting(first, second):
    """The share of all ways to deal the scores into two groups that are as lopsided."""
    scores, middle = [*first, *second], len(first) * len(second) / 2
    hands = map(list, itertools.combinations(range(len(scores)), len(first)))
    deals = [abs(wins(np.take(scores, hand), np.delete(scores, hand)) - middle) for hand in hands]
    return np.mean(np.array(deals) >= abs(wins(first, second) - middle))


def test_rank_tests_agree_with_counting_and_are_corrected_together(tmp_path):
    rng = np.random.default_rng(0)
    scores = {depth: rng.normal(depth, 1, 6).tolist() for depth in (0, 1, 3)}
    rows = report.sweep_tests(sweep_of_scores(tmp_path, scores))
    assert [(row["measure"], row["first"], row["second"]) for row in rows] == [
        ("score", 0, 1), ("score", 0, 3), ("score", 1, 3)
    ]  # fmt: skip
    for row in rows:
        first, second = scores[row["first"]], scores[row["second"]]
        assert row["p"] == pytest.approx(p_by_counting(first, second))
        assert row["superiority"] == wins(first, second) / 36
        assert row["low"] < row["difference"] == pytest.approx(np.mean(first) - np.mean(second))
        assert row["difference"] < row["high"]
    least = min(rows, key=lambda row: row["p"])
    assert least["p_holm"] == pytest.approx(3 * least["p"])


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]
    assert holm([]) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [([0, 0, 0], [1, 1, 1]), ([0, 0, 1], [2, 2, 2]), ([1, 1, 2, 5, 5], [1, 5, 7]), ([0, 1], [0, 0, 0, 0, 0, 0, 3])],
)
def test_p_is_exact_with_ties(first, second):
    assert rank_test(np.array(first), np.array(second)) == pytest.approx(
        (wins(first, second), p_by_counting(first, second))
    )


def test_large_samples_get_the_normal_approximation():
    first, second = np.random.default_rng(0).normal(size=(2, 60))
    assert rank_test(first, second) == pytest.approx(tuple(stats.mannwhitneyu(first, second)))
    assert rank_test(first[:50], second[:50]) == pytest.approx(stats.mannwhitneyu(first[:50], second[:50]), rel=0.02)


@pytest.mark.parametrize("spread", [1, 3, 10])
@pytest.mark.parametrize("sizes", [(3,), (5,), (10,), (3, 3), (4, 4), (10, 10), (3, 10), (10, 3)])
def test_intervals_hold_the_true_mean_as_often_as_they_claim(sizes, spread):
    rng = np.random.default_rng(1)
    low, high = interval(*(rng.normal(0, spread**number, (20_000, size)) for number, size in enumerate(sizes)))
    assert 0.94 < np.mean((low < 0) & (high > 0)) < (0.97 if len(set(sizes)) == 1 else 1)


def test_estimates_are_a_table_that_is_the_same_each_time(tmp_path):
    scores = {1: np.random.default_rng(2).normal(50, 5, 30).tolist(), 2: [4.0, 6.0] + [None] * 28}
    folder = sweep_of_scores(tmp_path, scores)
    many, few = report.sweep_estimates(folder, ["score"])
    expected = stats.t.interval(0.95, 29, np.mean(scores[1]), stats.sem(scores[1]))
    assert (many["low"], many["high"]) == pytest.approx(expected)
    assert many["median"] == np.median(scores[1])
    assert [few[name] for name in ("pond.depth", "seeds", "mean", "low", "high")] == [2, 2, 5, None, None]
    assert report.sweep_estimates(folder, "score") == [many, few]
    assert list(pd.DataFrame(report.sweep_estimates(folder))["measure"]) == ["score", "score", "walls", "walls"]
    with pytest.raises(EcotopeError, match=r"scor.*score"):
        report.sweep_tests(folder, ["scor"])


def test_equal_scores_are_no_evidence(tmp_path):
    rows = report.sweep_tests(sweep_of_scores(tmp_path, {1: [0] * 4, 2: [0] * 4, 3: [5] * 4}))
    assert [rows[0][name] for name in ("p", "p_holm", "superiority", "low", "high")] == [1, 1, 0.5, 0, 0]
    assert rows[1]["p"] < 0.05


def test_only_combinations_that_differ_in_one_setting_are_compared(tmp_path):
    def make(run, settings, replicate):
        score = 10 * settings["a.x"] + 1000 * settings["a.on"] + replicate
        return training(run, [generation("fish", 1)], measures={"score": score})

    rows = report.sweep_tests(sweep(tmp_path, {"a.x": list(range(8)), "a.on": [True, False]}, 2, make))
    found = [(row["setting"], row["first"], row["second"], row["others"], row["difference"]) for row in rows]
    assert found == [
        *(("a.x", 0, x, {"a.on": on}, -10 * x) for on in (True, False) for x in range(1, 8)),
        *(("a.on", True, False, {"a.x": x}, 1000) for x in range(8)),
    ]
