"""What a sweep shows: means with intervals over seeds, and rank tests between settings.

The unit is the run. Each has a seed of its own, so the runs of two settings are independent samples, never pairs.
"""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy  # it loads `stats`, which takes a while, on first use

from ..store.records import SweepRecord
from .sources import Row, Source, chosen, opened

FEWEST_SEEDS = 3
"""For an interval."""
MOST_VALUES_FOR_ALL_PAIRS = 6
_MOST_COUNTED = 5000  # the smaller sample's size times that of both: 50 runs a side


class Group(NamedTuple):
    """A combination of settings, and those of its runs that have finished."""

    settings: dict[str, Any]
    runs: list[Row]

    def values(self, measure: str) -> np.ndarray:
        values = np.array([run["measures"].get(measure) for run in self.runs], dtype=float)
        return values[np.isfinite(values)]


def groups_of(record: SweepRecord) -> list[Group]:
    """Rows that a table repeats are one group."""
    groups: dict[str, Group] = {}
    for run in record.runs:
        groups.setdefault(json.dumps(run["settings"]), Group(run["settings"], [])).runs.extend(
            [run] * bool(run["digest"])
        )
    return list(groups.values())


def values_of(record: SweepRecord) -> dict[str, list[Any]]:
    """The distinct values of each setting that is varied or in the table."""
    columns = record.manifest["options"].get("table", {})
    return {key: [*{json.dumps(v): v for v in column}.values()] for key, column in columns.items()} | record.vary


def scales_of(record: SweepRecord) -> list[str]:
    """The settings that take too many numbers to compare them all."""
    return [
        key
        for key, values in values_of(record).items()
        if len(values) > MOST_VALUES_FOR_ALL_PAIRS and all(type(value) in (int, float) for value in values)
    ]


def paired(record: SweepRecord, setting: str, measure: str) -> np.ndarray:
    """The values of a setting, and those of a measure, in the runs that have it."""
    pairs = np.array([(run["settings"][setting], run["measures"].get(measure)) for run in record.runs], float)
    return pairs[np.isfinite(pairs[:, 1])].T


def measures_of(record: SweepRecord, wanted: Sequence[str] | None = None) -> list[str]:
    return chosen("measure", wanted, dict.fromkeys(name for run in record.runs for name in run["measures"]))


def varies(groups: Sequence[Group], measure: str) -> bool:
    return len({value for group in groups for value in group.values(measure)}) > 1


def sweep_estimates(folder: Source, measures: Sequence[str] | None = None) -> list[Row]:
    """A row for each measure and combination: the settings, `seeds`, `mean`, its 95% interval, `median` and `sd`."""
    record = opened(folder, "sweep")
    rows = []
    for measure, group in itertools.product(measures_of(record, measures), groups_of(record)):
        values = group.values(measure)
        low, high = map(_number, interval(values))
        rows.append(
            {
                "measure": measure,
                **group.settings,
                "seeds": len(values),
                "mean": float(values.mean()) if len(values) else None,
                "low": low,
                "high": high,
                "median": float(np.median(values)) if len(values) else None,
                "sd": float(values.std(ddof=1)) if len(values) > 1 else None,
            }
        )
    return rows


def sweep_tests(folder: Source, measures: Sequence[str] | None = None) -> list[Row]:
    """Two-sided Mann-Whitney U tests between combinations that differ in one setting, for each measure that varies.

    `difference` is the `first` value's mean less the `second`'s, with its 95% interval. `superiority` is the chance
    that a run of the first has the higher measure, ties counting half. `p_holm` is corrected for all the rows.
    """
    record = opened(folder, "sweep")
    groups, rows = groups_of(record), []
    for measure in measures_of(record, measures):
        if not varies(groups, measure):
            continue
        for setting, first, second in _pairs(record, groups):
            a, b = first.values(measure), second.values(measure)
            if min(len(a), len(b)) < 2:
                continue
            u, p = rank_test(a, b)
            low, high = map(_number, interval(a, b))
            rows.append(
                {
                    "measure": measure,
                    "setting": setting,
                    "first": first.settings[setting],
                    "second": second.settings[setting],
                    "others": _without(first.settings, setting),
                    "first_seeds": len(a),
                    "second_seeds": len(b),
                    "difference": float(a.mean() - b.mean()),
                    "low": low,
                    "high": high,
                    "superiority": u / (len(a) * len(b)),
                    "u": u,
                    "p": p,
                }
            )
    return [row | {"p_holm": p} for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True)]


def interval(*samples: np.ndarray) -> tuple[Any, Any]:
    """Student's 95% interval of a sample's mean, or Welch's of the difference of two means; NaN with too few seeds.

    Seeds lie along the last axis. Welch's degrees of freedom are too many when one of two small samples is the smaller
    and the more spread, so samples of unequal size get those of the smaller.
    """
    sizes = [sample.shape[-1] for sample in samples]
    if min(sizes) < FEWEST_SEEDS:
        return (np.full(samples[0].shape[:-1], np.nan),) * 2
    centre = samples[0].mean(axis=-1) - sum(sample.mean(axis=-1) for sample in samples[1:])
    variances = np.array([sample.var(axis=-1, ddof=1) / sample.shape[-1] for sample in samples])
    variance, freedom = variances.sum(axis=0), min(sizes) - 1
    if min(sizes) == max(sizes):
        shares = np.divide(variances, variance, out=np.ones_like(variances) / len(samples), where=variance > 0)
        freedom = freedom / (shares**2).sum(axis=0)
    reach = scipy.stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return centre - reach, centre + reach


def rank_test(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Mann and Whitney's U, and the share of all ways to deal the values into two such samples that are as lopsided."""
    approximate = scipy.stats.mannwhitneyu(first, second, method="asymptotic")
    u, drawn, total = float(approximate.statistic), min(len(first), len(second)), len(first) + len(second)
    if drawn * total > _MOST_COUNTED:
        return u, float(np.nan_to_num(approximate.pvalue, nan=1.0))  # it has none when all the values tie
    ways = np.zeros((drawn + 1, 2 * drawn * total + 1))  # to draw so many ranks with this sum; doubled, they are whole
    ways[0, 0] = 1
    for rank in (2 * scipy.stats.rankdata(np.concatenate([first, second]))).astype(int):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    lopsided = abs(np.arange(ways.shape[1]) - drawn * (total + 1)) >= abs(2 * u - len(first) * len(second))
    return u, float(ways[-1, lopsided].sum() / ways[-1].sum())


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def _pairs(record: SweepRecord, groups: list[Group]) -> Iterator[tuple[str, Group, Group]]:
    """A setting with many values has each compared with its first only, or no test would survive the correction."""
    for setting, values in values_of(record).items():
        families: dict[str, list[Group]] = {}
        for group in groups:
            families.setdefault(json.dumps(_without(group.settings, setting)), []).append(group)
        for family in families.values():
            most = None if len(values) <= MOST_VALUES_FOR_ALL_PAIRS else len(family) - 1
            yield from ((setting, *pair) for pair in itertools.islice(itertools.combinations(family, 2), most))


def _without(settings: dict[str, Any], left_out: str) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name != left_out}


def _number(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)
