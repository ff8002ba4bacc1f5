"""Scoring the genomes of one role, and judging brains on unseen arenas."""

import enum
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..brains import Genome
from ..brains.search import stream
from ..ecs import EcotopeError, Scenario, unknown
from ..ecs.errors import check_whole
from ..systems.brain import as_genomes, checked_brains
from .arenas import Arenas, Measures, Watch
from .judging import judging_of, trial_of
from .teams import Teams, check_teams

MOST_EPISODES = 10_000_000


class Purpose(enum.IntEnum):
    """Each has its own episode numbers, so that no arena serves two."""

    TRAINING = 1
    FIXED_LAYOUTS = 2
    RESCORING = 3
    HELD_OUT = 4
    TOURNAMENT = 5
    MEMBERS = 6

    def first_episode(self, generation: int = 0) -> int:
        return self << 60 | generation << 32


def score(
    arenas: Arenas,
    role: str,
    genomes: Sequence[Genome],
    count: int,
    *,
    first_episode: int = Purpose.TRAINING.first_episode(),
    first_layout: int | None = None,
    against: Mapping[str, Any] | None = None,
    teams: np.random.Generator | None = None,
    relatedness: float = 0.0,
    selection: str = "individual",
    ticks: int | None = None,
    watch: Watch | None = None,
) -> Measures:
    """Each genome's measures in `count` arenas: `[genome, arena, ...]`.

    Every genome plays the same arenas, alone or with its clones, whose measures are averaged. With `teams`, genomes
    share arenas instead, in teams drawn with that generator. A list in `against` is taken one brain an arena.
    """
    check_teams(relatedness, selection)
    if teams is None and 0 < relatedness < 1:
        raise EcotopeError("without `teams`, each genome plays with its clones. Give a numpy Generator to draw them.")
    others = {other: as_genomes(arenas.scenario, other, brains) for other, brains in (against or {}).items()}
    brains: dict[str, Any] = {**others, role: list(genomes)}
    seats = arenas.seats({**brains, role: genomes[:1]})[role]
    if not seats or not arenas.scenario.measures_of(role):
        raise EcotopeError(f"{role!r} cannot be scored: it needs to be spawned in set-up, and to have `measures`.")
    size, mixed = len(genomes), teams is not None and seats > 1 and relatedness < 1
    if teams is not None and mixed:
        drawn = Teams.of(size, seats, relatedness)
        each, orders = len(drawn.places), np.array([teams.permutation(size) for _ in range(count)])
        plan = orders[:, drawn.places].reshape(count * each, seats)
        numbers = np.arange(count * each)
    else:
        each, plan = size, np.tile(np.arange(size), count)[:, None]
        numbers = np.repeat(np.arange(count), size)
    rounds = np.repeat(np.arange(count), each)[:, None]
    seating = {role: plan, **{other: rounds % len(listed) for other, listed in others.items()}}
    layouts = None if first_layout is None else first_layout + numbers
    measures = arenas.play(brains, seating, first_episode + numbers, layouts, ticks, watch)[role]
    if not mixed:
        return {name: team_means(v).reshape(count, size, *v.shape[2:]).swapaxes(0, 1) for name, v in measures.items()}
    if any(values.shape[1] != seats or np.isnan(values).any() for values in measures.values()):
        raise EcotopeError(f"arenas differ in their number of {role!r}, so genomes cannot share them. Use clones=True.")
    if selection == "team":
        measures = {name: np.broadcast_to(team_means(v)[:, None], v.shape) for name, v in measures.items()}
    places = np.argsort(orders, axis=1).T
    return {
        name: drawn.own_means(v.reshape(count, each, *v.shape[1:]), size)[places, np.arange(count)]
        for name, v in measures.items()
    }


def team_means(values: np.ndarray) -> np.ndarray:
    """An empty seat does not count, and an empty arena gives 0."""
    return (
        values[:, 0]
        if values.shape[1] == 1
        else np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)
    )


class Estimate(NamedTuple):
    """A mean over episodes, and its standard error. Arrays for a measure that is one."""

    mean: Any
    stderr: Any

    @classmethod
    def of(cls, samples: ArrayLike) -> "Estimate":
        """From a row for each episode. The error of a single one is 0."""
        values = np.asarray(samples)
        stderr = values.std(axis=0, ddof=min(1, len(values) - 1)) / np.sqrt(len(values))
        return cls(values.mean(axis=0).tolist(), stderr.tolist())


@dataclass(frozen=True)
class Evaluation:
    measures: dict[str, Estimate]
    """A name that several kinds share is given as `kind.name`."""
    main: dict[str, str]
    """Each kind's main measure."""
    agent_steps: int
    seconds: float
    episodes: int


def evaluate(
    scenario: Scenario,
    brains: Mapping[str, Any] | None = None,
    episodes: int = 100,
    *,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    lesions: Mapping[str, float] | None = None,
    threads: int | None = None,
    debug: bool = False,
    watch: Watch | None = None,
) -> Evaluation:
    """Judge brains, or the scenario's own, on arenas that no training uses. An episode is an arena of each trial.

    A role is judged under its last stage's conditions. `set` comes before those, and its `Trial` before both.
    """
    if not isinstance(scenario, Scenario):
        raise EcotopeError("this `evaluate` takes a Scenario. The one in ecotope.lab takes a name or a path.")
    check_whole("the number of episodes", episodes, 1, MOST_EPISODES)
    scenario, brains = scenario.set(set or {}), checked_brains(scenario, brains)
    measured = [kind for kind in scenario.kinds if scenario.measures_of(kind)]
    if not measured:
        raise EcotopeError('the scenario has nothing to evaluate. Give it measures={"name": "component.field"}.')
    judgings = {kind: judging_of(scenario, kind, brains, set) for kind in measured}
    for key in set or ():
        asked = scenario.settings.flat()[key]
        if all(scenario.settings.override(judging.set).flat()[key] != asked for judging in judgings.values()):
            raise EcotopeError(
                f"every Trial sets {key} itself, so yours would have no effect. Change it in the Trials."
            )
    values, agent_steps, seconds = {}, 0, 0.0
    while judgings:
        judging = next(iter(judgings.values()))
        arenas = Arenas(scenario.set(judging.set), seed, threads=threads, debug=debug, lesions=lesions)
        seated = {role: as_genomes(scenario, role, brain) for role, brain in judging.brains.items()}
        seating = _rotas(seated, arenas.seats(seated), episodes, seed) | judging.seating(episodes)
        started = time.perf_counter()
        unseen = Purpose.HELD_OUT.first_episode() + np.arange(episodes)
        played = arenas.play(seated, seating, unseen, ticks=judging.ticks, watch=watch)
        seconds += time.perf_counter() - started
        agent_steps += arenas.agent_steps
        for kind in [kind for kind, own in judgings.items() if own == judging]:
            del judgings[kind]
            for name in trial_of(scenario, kind).measures or played[kind]:
                if name not in played[kind]:
                    raise EcotopeError(f"the trial of {kind!r} names an {unknown('measure', name, played[kind])}")
                values[kind, name] = team_means(played[kind][name])
    shared = [name for _, name in values]
    labels = {(kind, name): f"{kind}.{name}" if shared.count(name) > 1 else name for kind, name in values}
    main = {kind: label for (kind, name), label in reversed(labels.items()) if values[kind, name].ndim == 1}
    estimates = {labels[key]: Estimate.of(column) for key, column in values.items()}
    return Evaluation(estimates, main, agent_steps, seconds, int(episodes))


def _rotas(
    brains: Mapping[str, Sequence[Any]], seats: Mapping[str, int], episodes: int, seed: int
) -> dict[str, np.ndarray]:
    """Where a role has more brains than seats, they queue in a random order, and each arena takes the next."""
    rotas = {}
    for role, listed in brains.items():
        if 0 < seats[role] < len(listed):
            turns = np.arange(episodes)[:, None] * seats[role] + np.arange(seats[role])
            rotas[role] = stream(seed, Purpose.HELD_OUT).permutation(len(listed))[turns % len(listed)]
    return rotas
