"""Running two sides in turn on the same seeds, and saying how they compare."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from .peers.outcome import Outcome

Side = Callable[[int], Outcome]


class Row(NamedTuple):
    """One line of the table."""

    work: str
    ours: str
    other: str
    result: str
    goal: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {None: "", True: "met", False: "**missed**"}[self.met]
        return f"| {self.work} | {self.ours} | {self.other} | {self.result} | {self.goal} | {verdict} |"


HEAD = "| Work | ecotope | Beside | Result (range) | Goal | |\n|---|---|---|---|---|---|"


def timed(side: Side, seed: int) -> Outcome:
    """With `seconds` filled in, unless the side timed itself."""
    started = time.perf_counter()
    outcome = side(seed)
    return outcome._replace(seconds=outcome.seconds or time.perf_counter() - started)


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def race(sides: Mapping[str, Side], seeds: Iterable[int], warm: Iterable[str] = ()) -> dict[str, list[Outcome]]:
    """The sides take turns, so that a busy spell of the machine falls on all. Those in `warm` compile first."""
    for name in warm:
        sides[name](0)
    outcomes: dict[str, list[Outcome]] = {name: [] for name in sides}
    for seed in seeds:
        for name, side in sides.items():
            outcomes[name].append(timed(side, seed))
    return outcomes


def costs(outcomes: Sequence[Outcome]) -> list[float]:
    """Nanoseconds for each agent-step."""
    return [1e9 * outcome.seconds / outcome.agent_steps for outcome in outcomes]


def duration(nanoseconds: float) -> str:
    nanoseconds = float(f"{nanoseconds:.3g}")
    unit, size = next((pair for pair in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)) if nanoseconds >= pair[1]), ("ns", 1))
    return f"{nanoseconds / size:.3g} {unit}"


def _ratio(above: Sequence[Outcome], below: Sequence[Outcome]) -> tuple[float, str]:
    ratios = sorted(a / b for a, b in zip(costs(above), costs(below), strict=True))
    middle, digits = statistics.median(ratios), 0 if ratios[0] >= 10 else 2
    return middle, f"{middle:.{digits}f}x {{}} ({ratios[0]:.{digits}f}-{ratios[-1]:.{digits}f})"


def _sides(ours: Sequence[Outcome], name: str, theirs: Sequence[Outcome]) -> tuple[str, str]:
    return duration(statistics.median(costs(ours))), f"{name}: {duration(statistics.median(costs(theirs)))}"


def speed_up(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> float:
    return _ratio(theirs, ours)[0]


def faster(work: str, ours: Sequence[Outcome], name: str, theirs: Sequence[Outcome], goal: float) -> Row:
    ratio, text = _ratio(theirs, ours)
    return Row(work, *_sides(ours, name, theirs), text.format("as fast"), f"{goal:g}x", ratio >= goal)


def within(work: str, ours: Sequence[Outcome], name: str, theirs: Sequence[Outcome], goal: float | None) -> Row:
    ratio, text = _ratio(ours, theirs)
    verdict = (f"within {goal:g}x", ratio <= goal) if goal else ()
    return Row(work, *_sides(ours, name, theirs), text.format("the time"), *verdict)


def require_alike(work: str, ours: Sequence[Outcome], theirs: Sequence[Outcome], names: Iterable[str]) -> None:
    """Stop if the means of a statistic differ by more than chance allows. Both sides are taken to vary as ours does."""
    for name in names:
        mine, other = ([outcome.statistics[name] for outcome in side] for side in (ours, theirs))
        spread = max(statistics.stdev(mine), statistics.stdev(other)) * (1 / len(mine) + 1 / len(other)) ** 0.5
        if abs(statistics.fmean(mine) - statistics.fmean(other)) > 4.5 * spread + 1e-9:
            raise SystemExit(
                f"{work}: the sides differ in {name}: {statistics.fmean(mine)} and {statistics.fmean(other)}"
            )
