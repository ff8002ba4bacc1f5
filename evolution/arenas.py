"""Playing genomes in many arenas: from a seating plan to measures."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..brains import Genome
from ..brains.genome import networks_of, one_of_each
from ..ecs import EcotopeError, Scenario, World
from ..systems.brain import as_genomes, brains_of
from ..systems.brain.choice import check_playable, lesions_of
from ..systems.brain.migration import without_migration
from ..systems.brain.traits import traits_of

Measures = dict[str, np.ndarray]
Watch = Callable[[int, int], object]
"""Before each batch, it is told how many arenas have been played, and of how many."""

_ENTITIES_AT_ONCE = 100_000  # a batch of arenas should stay in the processor's cache
_MOST_FOUNDERS = 1000
_LONG = 1000  # parameters; adding up more than this is faster than copying and hashing them


class Arenas:
    """Plays one scenario over and over, in batches of arenas whose memory is used again."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int = 0,
        *,
        threads: int | None = None,
        debug: bool = False,
        lesions: Mapping[str, float] | None = None,
        batch: int | None = None,
    ) -> None:
        """`batch` is how many arenas exist at once. Like `threads` and `debug`, it changes no result."""
        self.scenario = scenario
        self.agent_steps = 0
        """How many have really been simulated."""
        self._options: dict[str, Any] = {"seed": seed, "threads": threads, "debug": debug, "lesions": lesions}
        self._options |= without_migration(scenario)
        self._batch = batch
        self._worlds: dict[Any, World] = {}
        self._counts: dict[str, int] | None = None

    def seats(self, brains: Mapping[str, Sequence[Genome | None]]) -> dict[str, int]:
        """How many of each kind the first arena starts with. It compiles the schedule for these brains' families."""
        world = self._world(brains, 1)
        if self._counts is None:
            world.reset()
            self._counts = world.step(0).counts()
        return self._counts

    def founders(self, brains: Mapping[str, Sequence[Genome | None]], role: str) -> list[dict[str, Any]]:
        """The traits that the first arena's founders have when no genome gives them any."""
        world = self._world(brains, 1)
        world.reset()
        brains_of(world).load(role, [None])
        brains_of(world).seat(role, [0])
        return [traits_of(self.scenario, role, row) for row in world.step(0).gather(role)[0][:_MOST_FOUNDERS]]

    def play(
        self,
        brains: Mapping[str, Any],
        seating: Mapping[str, np.ndarray],
        episodes: np.ndarray,
        layouts: np.ndarray | None = None,
        ticks: int | None = None,
        watch: Watch | None = None,
    ) -> dict[str, Measures]:
        """Play an arena for each episode, and give each kind's measures: `[arena, seat, ...]`.

        `seating[role][arena, seat]` picks from `brains[role]`; a short row is repeated. Arenas that would be the same
        are played once. One whose role has only genomes that cannot live is not played, and its measures are 0.
        """
        genomes = {role: as_genomes(self.scenario, role, listed) for role, listed in brains.items()}
        lesions = lesions_of(self.scenario, self._options["lesions"] or {})
        for role, listed in genomes.items():
            check_playable(self.scenario, role, listed, lesions.get(role, []))
        episodes = np.asarray(episodes, dtype=np.int64)
        layouts = episodes if layouts is None else np.asarray(layouts, dtype=np.int64)
        plans, playable, repeats = {}, np.ones(len(episodes), bool), False
        for role, listed in genomes.items():
            plan = _checked_plan(role, seating, len(listed), len(episodes))
            first_alike, dead = _alike(listed)
            plans[role], playable = first_alike[plan], playable & ~dead[plan].all(axis=1)
            repeats |= bool((first_alike != np.arange(len(listed))).any())
        chosen, source = np.flatnonzero(playable), np.arange(playable.sum())
        if repeats and len(chosen):
            keys = np.column_stack([episodes, layouts, *plans.values()])[chosen]
            _, unique, source = np.unique(
                keys.view(f"V{keys[0].nbytes}").ravel(), return_index=True, return_inverse=True
            )
            chosen = chosen[unique]
        plans = {role: plan[chosen] for role, plan in plans.items()}
        played = self._play(genomes, plans, episodes[chosen], layouts[chosen], ticks, watch)
        return {
            kind: {name: _spread(values[source], playable) for name, values in measures.items()}
            for kind, measures in played.items()
        }

    def _play(
        self,
        genomes: Any,
        plans: Any,
        episodes: np.ndarray,
        layouts: np.ndarray,
        ticks: int | None,
        watch: Watch | None,
    ) -> dict[str, Measures]:
        samples = {role: one_of_each(listed) for role, listed in genomes.items()}
        entities = sum(self.seats(samples).values())
        most = self._batch or min(max(_ENTITIES_AT_ONCE // max(entities, 1), 2), 1024)
        world = self._world(samples, min(most, 1 << max(len(episodes) - 1, 0).bit_length()))
        brains = brains_of(world)
        for role, listed in genomes.items():
            brains.load(role, listed)
        kinds = [kind for kind in self.scenario.kinds if self.scenario.measures_of(kind)]
        batches = []
        for start in range(0, max(len(episodes), 1), world.arenas):
            count = min(world.arenas, len(episodes) - start)
            if watch:
                watch(start, len(episodes))
            if count:
                rows = np.minimum(np.arange(start, start + world.arenas), len(episodes) - 1)
                world.reset(episodes[rows], layouts[rows])
                for role, plan in plans.items():
                    brains.seat(role, plan[rows])
                world.stop(slice(count, None))
                self.agent_steps += world.step(self.scenario.ticks if ticks is None else ticks).agent_steps
            else:  # only the measures' shapes are wanted
                world.reset()
                world.step(0)
            batches.append({kind: {name: v[:count] for name, v in world.measures(kind).items()} for kind in kinds})
        return {
            kind: {name: _joined([batch[kind][name] for batch in batches]) for name in batches[0][kind]}
            for kind in kinds
        }

    def _world(self, genomes: Mapping[str, Sequence[Genome | None]], arenas: int) -> World:
        """Its schedule depends on its families, and on whether there are traits, so it is made with one of each."""
        samples = {
            role: {(id(g and g.family), bool(g and g.traits)): g for g in one_of_each(listed)}
            for role, listed in genomes.items()
        }
        key = (arenas, *((role, *sample) for role, sample in samples.items()))
        if key not in self._worlds:
            brains = {role: list(sample.values()) for role, sample in samples.items()}
            if len(self._worlds) >= 16:
                self._worlds.clear()
            self._worlds[key] = World(self.scenario, arenas=arenas, series=False, brains=brains, **self._options)
        return self._worlds[key]


def _checked_plan(role: str, seating: Mapping[str, np.ndarray], genomes: int, arenas: int) -> np.ndarray:
    """Without a plan, the genomes take the seats of every arena in turn."""
    plan = np.asarray(seating[role]) if role in seating else np.broadcast_to(np.arange(genomes), (arenas, genomes))
    if plan.ndim != 2 or len(plan) != arenas or plan.dtype.kind not in "iu" or not plan.shape[1]:
        raise EcotopeError(
            f"the seating of {role!r} must be whole numbers of the shape ({arenas}, seats), not {plan.shape}."
        )
    if plan.size and not 0 <= plan.min() <= plan.max() < genomes:
        raise EcotopeError(f"the seating of {role!r} must pick from its {genomes} genomes, counting from 0.")
    return plan


def _alike(genomes: Sequence[Genome | None]) -> tuple[np.ndarray, np.ndarray]:
    """For each genome, the first that behaves the same; and whether it cannot live."""
    firsts: dict[Any, int] = {}
    alike, dead = [], np.zeros(len(genomes), bool)
    for number, (genome, network) in enumerate(zip(genomes, networks_of(genomes), strict=True)):
        first = number
        if genome and network:
            traits = repr(genome.traits) if genome.traits else None
            values, is_long = network.parameters, len(network.parameters) > _LONG
            mark = np.asarray(values, float).view(np.int64).sum() if is_long else values.tobytes()
            first = firsts.setdefault((mark, network.state.tobytes(), traits), number)
            if first != number:
                other: Any = genomes[first]
                same_values = not is_long or other.network.parameters.tobytes() == values.tobytes()
                first = first if same_values and other.family is genome.family else number
        elif genome:
            dead[number] = True
        alike.append(first)
    return np.array(alike), dead


def _spread(values: np.ndarray, played: np.ndarray) -> np.ndarray:
    everywhere = np.zeros((len(played), *values.shape[1:]))
    everywhere[played] = values
    return everywhere


def _joined(batches: Sequence[np.ndarray]) -> np.ndarray:
    """Batches may differ in their number of seats."""
    seats = max(batch.shape[1] for batch in batches)
    padding = [[(0, 0), (0, seats - batch.shape[1])] + [(0, 0)] * (batch.ndim - 2) for batch in batches]
    return np.concatenate(
        [np.pad(b, p, constant_values=np.nan) if p[1][1] else b for b, p in zip(batches, padding, strict=True)]
    )
