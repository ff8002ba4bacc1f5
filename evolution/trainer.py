"""Training, one generation at a time, in a form that can be saved between any two."""

import copy
import dataclasses
import hashlib
import json
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..brains import Family, Genome, Optimiser
from ..brains.search import stream
from ..ecs import EcotopeError, Scenario, unknown
from ..systems.brain import channels_of
from .arenas import Arenas, Measures
from .champions import Entry, HallOfFame
from .genetic import Genetic, GeneticAlgorithm
from .scoring import Evaluation, Purpose, evaluate, score
from .stages import Stage, Training

DEFAULT_POPULATION = 100
_GENOME_WEIGHT = 50  # a genome takes about the memory of this many entities


@dataclasses.dataclass
class _Underway:
    """A stage that has begun."""

    number: int
    age: int = 0
    hall: HallOfFame = dataclasses.field(default_factory=HallOfFame)


class Trainer:
    """Call `step` until `done`. `champions` then holds each role's."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int = 0,
        *,
        generations: int | None = None,
        population: int | None = None,
        start: Mapping[str, Sequence[Genome]] | None = None,
        threads: int | None = None,
        debug: bool = False,
        batch: int | None = None,
    ) -> None:
        """The two counts replace those of every stage. `start` gives genomes for roles to evolve on from."""
        if not isinstance(scenario.training, Training):
            raise EcotopeError("this scenario does not train. Give it `training=Training(Stage(...))`, or run it.")
        counts: dict[str, Any] = {"generations": generations, "population": population}
        counts = {name: count for name, count in counts.items() if count is not None}
        self.scenario, self.seed = scenario, seed
        self.stages = [
            dataclasses.replace(stage, **counts) for stage in scenario.training.stages_for(scenario.settings)
        ]
        self.generation = 0
        """How many have been completed, in all stages."""
        self.champions: dict[str, Genome] = {}
        self.archive: dict[str, list[Genome]] = {role: [] for role in _archived(self.stages, scenario.training)}
        """The best of every generation, for the roles that `Opponents` or an analysis draw on."""
        self.endings: dict[str, str] = {}
        """Why a role's search ended early."""
        self.best: Genome | None = None
        """The best of the latest generation."""
        self.agent_steps, self.seconds = 0, 0.0
        self._groups = _side_by_side(self.stages)
        self._underway = self._next_group(after=-1)  # the first has the next turn
        self._history_hash = ""
        self._options: dict[str, Any] = {"threads": threads, "debug": debug}
        self._start = {
            role: [g.adapted(channels_of(scenario, role)) for g in listed] for role, listed in (start or {}).items()
        }
        self._wrapped: dict[int, Genome] = {}  # last generation's genomes by their genes, so that none is built twice
        copies: dict[int, Any] = {}
        self._fitness = [
            copy.deepcopy(s.fitness, copies) if hasattr(s.fitness, "save") else s.fitness for s in self.stages
        ]
        self._stateful: list[Any] = list(
            {id(fitness): fitness for fitness in self._fitness if hasattr(fitness, "save")}.values()
        )
        self._optimisers: dict[str, Optimiser] = {}
        self._arenas: dict[str, Arenas] = {}
        self._batch = batch
        for stage in self.stages:
            self._prepare(stage)
        for analysis in scenario.training.analyses.values():
            if hasattr(analysis, "check"):
                analysis.check(scenario)

    @property
    def done(self) -> bool:
        return not self._underway

    @property
    def stage(self) -> Stage | None:
        """The one that the next generation belongs to."""
        return None if self.done else self.stages[self._underway[0].number]

    @property
    def planned(self) -> int:
        """How many generations there will be, if no search ends early."""
        later = [
            _Underway(n)
            for group in self._groups
            if self._underway and group[0] > self._underway[0].number
            for n in group
        ]
        return self.generation + sum(self.stages[s.number].generations - s.age for s in (*self._underway, *later))

    @property
    def digest(self) -> str:
        """A hash of the fitness history and the champions."""
        champions = json.dumps({role: genome.to_data() for role, genome in self.champions.items()}, sort_keys=True)
        return hashlib.sha256((self._history_hash + champions).encode()).hexdigest()[:16]

    def step(self) -> dict[str, Any]:
        """Run one generation, and give its row of the history. If it is interrupted, go on from the last `save`."""
        started, turn = time.perf_counter(), self._underway[0]
        stage = self.stages[turn.number]
        optimiser = self._optimisers[stage.role]
        genomes = self._wrap(stage.role, optimiser.ask())
        steps = self.agent_steps
        fitness = self._fitness_of(genomes, self._measure(stage, genomes, Purpose.TRAINING), self._fitness[turn.number])
        statistics = optimiser.tell(fitness)
        self.best = genomes[int(fitness.argmax())]
        turn.hall.add(Entry(self.generation, float(fitness.max()), self.best))
        if stage.role in self.archive:
            self.archive[stage.role].append(self.best)
        row = {"generation": self.generation, "stage": turn.number, "role": stage.role, **_summary(genomes, fitness)}
        self._history_hash = hashlib.sha256(self._history_hash.encode() + fitness.tobytes()).hexdigest()
        self.generation += 1
        turn.age += 1
        if optimiser.finished:
            self.endings[stage.role] = optimiser.finished
        if turn.age == stage.generations or optimiser.finished:
            self.champions[stage.role] = self._champion(turn)
            self._underway = self._underway[1:] or self._next_group(after=turn.number)
        else:
            self._underway = [*self._underway[1:], turn]
        self.seconds += time.perf_counter() - started
        return row | {"agent_steps": self.agent_steps - steps} | statistics

    def held_out(self) -> Evaluation:
        """The champions on arenas that played no part in training or in choosing them."""
        episodes = self.scenario.training.held_out
        return evaluate(self.scenario, self.champions, episodes, seed=self.seed, **self._options)

    def analyses(self) -> dict[str, Any]:
        """The results of `Training.analyses`. Their work is not counted in `agent_steps` or `seconds`."""
        return {name: analyse(self) for name, analyse in self.scenario.training.analyses.items()}

    def arenas(self, changes: Mapping[str, Any]) -> Arenas:
        """The scenario with those settings changed, to be played with this training's seed and options."""
        if (key := repr(changes)) not in self._arenas:
            self._arenas[key] = Arenas(self.scenario.set(changes), self.seed, batch=self._batch, **self._options)
        return self._arenas[key]

    def population(self, role: str) -> list[Genome]:
        """A role's next generation, or its champion if its search has ended."""
        optimiser = self._optimisers[role]
        family, channels = self.scenario.brains[role], channels_of(self.scenario, role)
        return [self.champions[role]] if optimiser.finished else [Genome(family, g, channels) for g in optimiser.ask()]

    def save(self) -> dict[str, Any]:
        """JSON data from which `restore`, on a trainer made with the same arguments, goes on exactly."""
        turn, *waiting = self._underway or [_Underway(len(self.stages))]
        return {
            **{name: getattr(self, name) for name in _PLAIN},
            "_stage": turn.number,
            "_age": turn.age,
            **({"waiting": [[s.number, s.age, s.hall.save()] for s in waiting]} if waiting else {}),
            "champions": {role: genome.to_data() for role, genome in self.champions.items()},
            "archive": {role: [genome.to_data() for genome in listed] for role, listed in self.archive.items()},
            "hall": turn.hall.save(),
            "optimisers": {role: optimiser.save() for role, optimiser in self._optimisers.items()},
            "fitness": [fitness.save() for fitness in self._stateful],
        }

    def restore(self, data: Mapping[str, Any]) -> None:
        def genome(role: str, saved: Any) -> Genome:
            return Genome.from_data(saved, [self.scenario.brains[role]])

        for name in _PLAIN:
            setattr(self, name, copy.copy(data[name]))
        self.champions = {role: genome(role, saved) for role, saved in data["champions"].items()}
        self.archive = {role: [genome(role, saved) for saved in listed] for role, listed in data["archive"].items()}
        self._underway = [
            _Underway(
                number, age, HallOfFame(Entry(at, value, genome(self.stages[number].role, g)) for at, value, g in hall)
            )
            for number, age, hall in ([data["_stage"], data["_age"], data["hall"]], *data.get("waiting", ()))
            if number < len(self.stages)
        ]
        for role, optimiser in self._optimisers.items():
            optimiser.restore(data["optimisers"][role])
        for fitness, saved in zip(self._stateful, data["fitness"], strict=True):
            fitness.restore(saved)

    def _prepare(self, stage: Stage) -> None:
        """Refuse what is wrong, and compile, before any work starts."""
        scenario, role = self.scenario, stage.role
        channels = channels_of(scenario, role)
        if role not in scenario.brains:
            raise EcotopeError(f'{role!r} has no family to train. Add brains={{"{role}": Dense()}} to the scenario.')
        if isinstance(stage.fitness, str) and stage.fitness not in scenario.measures_of(role):
            raise EcotopeError(
                f"the fitness of {role!r} is an {unknown('measure', stage.fitness, scenario.measures_of(role))}"
            )
        if (lives := (stage.population or 1) * max(stage.arenas, _GENOME_WEIGHT)) > scenario.settings.limits.entities:
            raise EcotopeError(
                f"a population of {stage.population or 'this size'} in {stage.arenas} arenas each is past the limit. "
                f"If that is meant, raise limits.entities to {lives:,}."
            )
        family: Family = scenario.brains[role]
        if role not in self._optimisers:
            family.check(channels)
            self._optimisers[role] = self._optimiser(stage, family)
        if repr(stage.set) not in self._arenas:
            others = {other: [None] for other in scenario.brains}
            self.arenas(stage.set).seats({**others, role: self.population(role)[:1]})

    def _optimiser(self, stage: Stage, family: Family) -> Optimiser:
        start = self._start.get(stage.role, [])
        if wrong := next((genome.family.name for genome in start if genome.family.name != family.name), None):
            raise EcotopeError(f"{stage.role!r} evolves {family.name} brains, and cannot start from a {wrong} one.")
        channels, genes = channels_of(self.scenario, stage.role), [genome.genes for genome in start]
        seed = int(stream(self.seed, zlib.crc32(stage.role.encode())).integers(2**63))
        if optimiser := (stage.optimiser or type(family).optimiser)(family, channels, stage.population, seed, genes):
            return optimiser
        options = next(group for group in self.scenario.settings.values() if isinstance(group, Genetic))
        return GeneticAlgorithm(family, channels, stage.population or DEFAULT_POPULATION, seed, genes, options)

    def _wrap(self, role: str, generation: Sequence[Any]) -> list[Genome]:
        family, channels = self.scenario.brains[role], channels_of(self.scenario, role)
        known = {key: genome for key, genome in self._wrapped.items() if genome.family is family}
        genomes = [
            known.get(id(genes)) or known.setdefault(id(genes), Genome(family, genes, channels)) for genes in generation
        ]
        self._wrapped = {id(genome.genes): genome for genome in genomes}
        return genomes

    def _measure(self, stage: Stage, genomes: Sequence[Genome], purpose: Purpose) -> Measures:
        training = purpose is Purpose.TRAINING
        count = stage.arenas if training else stage.rescoring
        rng = stream(self.seed, purpose, self.generation)
        against = self._others(stage, rng, count)
        arenas = self.arenas(stage.set)
        before = arenas.agent_steps
        measures = score(
            arenas,
            stage.role,
            genomes,
            count,
            first_episode=purpose.first_episode(self.generation),
            first_layout=Purpose.FIXED_LAYOUTS.first_episode() if training and stage.same_layouts else None,
            against=against,
            teams=rng if training and not stage.clones else None,
            ticks=stage.ticks,
        )
        self.agent_steps += arenas.agent_steps - before
        return measures

    def _others(self, stage: Stage, rng: np.random.Generator, count: int) -> dict[str, Any]:
        """The brains of the other roles, in `count` arenas."""

        def newcomers(role: str) -> list[Genome]:
            genomes = self.population(role)
            return [genomes[number] for number in rng.integers(len(genomes), size=count)]

        others: dict[str, Any] = {role: listed[0] for role, listed in self._start.items() if listed} | self.champions
        for waiting in self._underway[1:]:
            if (role := self.stages[waiting.number].role) not in stage.against:
                others[role] = waiting.hall.last if waiting.age else others.get(role) or newcomers(role)
        for role, how in stage.against.items():
            if callable(how):
                how = list(how(self.archive[role], rng, count)) if self.archive[role] else newcomers(role)
            others[role] = how
        others.pop(stage.role, None)
        return others

    def _fitness_of(self, genomes: Sequence[Genome], measures: Measures, how: Any) -> np.ndarray:
        fitness = np.array(measures[how].mean(axis=1) if isinstance(how, str) else how(measures), dtype=float)
        if fitness.shape != (len(genomes),):
            raise EcotopeError(
                f"fitness must be one number for each of the {len(genomes)} genomes, not of the shape "
                f"{fitness.shape}. Each measure is [genome, arena], so reduce it with .mean(axis=1)."
            )
        unviable = np.array([genome.network is None for genome in genomes])
        lowest = np.fmin.reduce(fitness[~unviable], initial=0.0)
        fitness[unviable] = lowest - (lowest < 0)  # 0, unless that would beat one that lived
        return fitness

    def _champion(self, ended: _Underway) -> Genome:
        stage, hall = self.stages[ended.number], ended.hall
        if stage.champion != "rescored":
            return hall.best_ever if stage.champion == "best ever" else hall.last
        finalists = [entry.genome for entry in reversed(hall.entries)]
        measures = self._measure(stage, finalists, Purpose.RESCORING)
        fitness = self._fitness_of(finalists, measures, self._fitness[ended.number])
        return finalists[int(np.nan_to_num(fitness, nan=-np.inf).argmax())]

    def _next_group(self, after: int) -> list[_Underway]:
        """The next stages that run side by side, without those whose search has ended."""
        for group in (group for group in self._groups if group[0] > after):
            if begun := [_Underway(number) for number in group if self.stages[number].role not in self.endings]:
                return begun
        return []


_PLAIN = ("generation", "endings", "agent_steps", "seconds", "_history_hash")


def _side_by_side(stages: Sequence[Stage]) -> list[list[int]]:
    """The stages' numbers, in groups that take turns."""
    groups: list[list[int]] = []
    for number, stage in enumerate(stages):
        if not stage.alongside:
            groups.append([])
        elif not groups or any(stages[other].role == stage.role for other in groups[-1]):
            raise EcotopeError(f"a stage of {stage.role!r} with alongside=True must follow a stage of another role.")
        groups[-1].append(number)
    return groups


def _archived(stages: Sequence[Stage], training: Training) -> list[str]:
    roles = [role for stage in stages for role, how in stage.against.items() if callable(how)]
    roles += [role for analysis in training.analyses.values() for role in getattr(analysis, "archived", ())]
    for role in roles:
        if all(stage.role != role for stage in stages):
            raise EcotopeError(f"no stage trains {role!r}, so it has no past champions to play. Add a Stage for it.")
    return roles


def _summary(genomes: Sequence[Genome], fitness: np.ndarray) -> dict[str, Any]:
    graph = genomes[int(fitness.argmax())].graph()
    return {
        "best": float(fitness.max()),
        "mean": float(fitness.mean()),
        "sd": float(fitness.std()),
        "worst": float(fitness.min()),
        "viable": sum(genome.network is not None for genome in genomes) / len(genomes),
        "nodes": sum(node.used for node in graph.nodes) if graph else None,
        "links": sum(link.used for link in graph.links) if graph else None,
    }


@dataclasses.dataclass(frozen=True)
class Trained:
    champions: dict[str, Genome]
    history: list[dict[str, Any]]
    held_out: Evaluation
    digest: str
    analyses: dict[str, Any]


def train(
    scenario: Scenario, seed: int = 0, *, watch: Callable[[dict[str, Any]], Any] | None = None, **options: Any
) -> Trained:
    """Train in memory, with `Trainer`'s options. `watch` is given each generation's row. `lab.train` also saves."""
    trainer, history = Trainer(scenario, seed, **options), []
    while not trainer.done:
        history.append(trainer.step())
        if watch:
            watch(history[-1])
    return Trained(trainer.champions, history, trainer.held_out(), trainer.digest, trainer.analyses())
