"""Training, one generation at a time, in a form that can be saved between any two."""

import copy
import dataclasses
import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from ..brains import Genome
from ..brains.search import as_scores, stream
from ..ecs import EcotopeError, Scenario
from ..systems.brain import as_genomes, channels_of, listed_brains, roles_of
from ..systems.brain.senses import senses_of
from ..systems.brain.traits import traits_of
from .arenas import Arenas, Measures
from .champions import KEPT, MEMBERS_SHARE, MOST_HELD_OUT, Entry, affordable_arenas, arenas_for_members, final_round
from .checks import check_training
from .history import summary
from .population import Population
from .role_search import RoleSearch, family_of
from .scoring import Evaluation, Purpose, evaluate, score
from .stage_queue import ActiveStage, StageQueue
from .stages import Fitness, Stage, Training

_SAVED_AS_THEY_ARE = ("generation", "endings", "evaluations", "agent_steps", "seconds", "_history_hash", "_searched")
_WORK = {Purpose.RESCORING: "choosing the champion", Purpose.MEMBERS: "scoring the members"}


class Trainer:
    """Call `step` until `done`. `champions` and `populations` then hold each role's."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int = 0,
        *,
        generations: int | None = None,
        population: int | None = None,
        start: Mapping[str, Any] | None = None,
        threads: int | None = None,
        debug: bool = False,
        batch: int | None = None,
    ) -> None:
        """The two counts replace those of every stage. `start` gives a role one brain or several to evolve on from."""
        if not isinstance(scenario, Scenario):
            raise EcotopeError(
                f"training takes a Scenario, not a {type(scenario).__name__}. `ecotope.lab.load_scenario` gives one "
                "from a name or a file."
            )
        if not isinstance(scenario.training, Training):
            raise EcotopeError("this scenario does not train. Give it `training=Training(Stage(...))`, or run it.")
        counts: dict[str, Any] = {"generations": generations, "population": population}
        counts = {name: count for name, count in counts.items() if count is not None}
        self.scenario, self.seed = scenario, seed
        self.stages = [
            dataclasses.replace(stage, **counts) for stage in scenario.training.stages_for(scenario.settings)
        ]
        self._queue = StageQueue(self.stages)
        check_training(scenario, self.stages)
        self.generation = 0
        """How many have been completed, in all stages."""
        self.champions: dict[str, Genome] = {}
        self.populations: dict[str, Population] = {}
        """What each role's latest finished stage has left: its archive, its front or its last generation."""
        self.archive: dict[str, list[Genome]] = {role: [] for role in scenario.training.archived_roles(self.stages)}
        """The best of every generation, for the roles that `Opponents` or an analysis draw on."""
        self.endings: dict[str, str] = {}
        """Why a role's search ended early."""
        self.best: Genome | None = None
        """The best of the latest generation."""
        self.evaluations = 0
        """How many times a genome has been scored in an arena, not counting the choice of champions."""
        self.agent_steps, self.seconds = 0, 0.0
        self.announce: Callable[[str], object] = lambda note: None
        """It is told how far the choosing and judging of champions have come."""
        self._searched = [0] * len(self.stages)  # the agent-steps of each stage's generations
        self._spent: dict[str, int] = {}  # by each role, of its budget
        self._history_hash = ""
        self._options: dict[str, Any] = {"threads": threads, "debug": debug}
        self._batch = batch
        self._arenas: dict[str, Arenas] = {}
        self._start = {role: _starting_genomes(scenario, role, brains) for role, brains in (start or {}).items()}
        self._stateful: dict[int, Any] = {
            id(s.fitness): copy.deepcopy(s.fitness) for s in self.stages if hasattr(s.fitness, "save")
        }
        self._searches: dict[str, RoleSearch] = {}
        for stage in self.stages:
            self._prepare(stage)

    @property
    def done(self) -> bool:
        return not self._queue.active

    @property
    def stage(self) -> Stage | None:
        """The one that the next generation belongs to."""
        return None if self.done else self.stages[self._queue.active[0].number]

    @property
    def planned(self) -> int:
        """How many generations there will be, if no search ends early."""
        return self.generation + self._queue.generations_left

    @property
    def brains(self) -> dict[str, Genome | Population]:
        """What plays each role that has finished a stage: its champion, or its population if it has none."""
        return {**self.populations, **self.champions}

    @property
    def digest(self) -> str:
        """A hash of the fitness history and the champions."""
        bare = {role: dataclasses.replace(genome, senses=()).to_data() for role, genome in self.champions.items()}
        champions = json.dumps(bare, sort_keys=True)
        return hashlib.sha256((self._history_hash + champions).encode()).hexdigest()[:16]

    def step(self) -> dict[str, Any]:
        """Run one generation, and give its row of the history. If it is interrupted, go on from the last `save`."""
        if self.done:
            raise EcotopeError("the training is over. Check `done` before calling step().")
        started, steps, turn = time.perf_counter(), self.agent_steps, self._queue.active[0]
        stage = self.stages[turn.number]
        role, search = stage.role, self._searches[stage.role]
        genomes = search.genomes()
        measures = self._measure(stage, genomes, Purpose.TRAINING, stage.arenas)
        self._searched[turn.number] += self.agent_steps - steps
        self.evaluations += len(genomes) * stage.arenas
        fitness = self._fitness(stage, genomes, measures)
        statistics = search.tell(genomes, fitness, measures)
        if search.optimiser.finished:
            self.endings[role] = search.optimiser.finished
        statistics |= self._charge(stage, measures)

        best = genomes[int(fitness.argmax())]
        [self.best] = self._with_senses(stage, [best])
        turn.hall.add(Entry(self.generation, float(fitness.max()), best))
        if role in self.archive:
            self.archive[role].append(best)
        row = {"generation": self.generation, "stage": turn.number, "role": role, **summary(genomes, fitness, measures)}
        self._history_hash = hashlib.sha256(self._history_hash.encode() + fitness.tobytes()).hexdigest()

        self.generation += 1
        turn.age += 1
        reached = stage.target is not None and fitness.max() >= stage.target
        if reached and all(later.role != role for later in self.stages[turn.number + 1 :]):
            self.endings[role] = f"it has reached its target of {stage.target:,.10g}"
        if turn.age == stage.generations or reached or role in self.endings:
            self._end_stage(turn)
        else:
            self._queue.pass_turn()
        self.seconds += time.perf_counter() - started
        return row | {"agent_steps": self.agent_steps - steps} | statistics

    def held_out(self) -> Evaluation:
        """The `brains` on arenas that played no part in training or in choosing them."""

        def judge(episodes: int) -> Evaluation:
            watch = self._announcing(f"judging the {'champions' if self.champions else 'population'}")
            return evaluate(self.scenario, self.brains, episodes, seed=self.seed, watch=watch, **self._options)

        if self.scenario.training.held_out:
            return judge(self.scenario.training.held_out)
        first = judge(2)  # the fewest that give a standard error, and they show what an episode costs
        episodes = min(affordable_arenas(sum(self._searched), first.agent_steps / 2) - 2, MOST_HELD_OUT)
        if episodes <= 2:
            return first
        whole = judge(episodes)
        steps, seconds = first.agent_steps + whole.agent_steps, first.seconds + whole.seconds
        return dataclasses.replace(whole, agent_steps=steps, seconds=seconds)

    def analyses(self) -> dict[str, Any]:
        """The results of `Training.analyses`. Their work is not counted in `agent_steps` or `seconds`."""
        return {name: analyse(self) for name, analyse in self.scenario.training.analyses.items()}

    def arenas(self, changes: Mapping[str, Any]) -> Arenas:
        """The scenario with those settings changed, to be played with this training's seed and options."""
        if (key := repr(changes)) not in self._arenas:
            self._arenas[key] = Arenas(self.scenario.set(changes), self.seed, batch=self._batch, **self._options)
        return self._arenas[key]

    def population(self, role: str) -> list[Genome]:
        """A role's next generation, or what its search has left if that is over."""
        return self._searches[role].genomes() if self._goes_on(role) else list(self.populations[role])

    def population_so_far(self, role: str) -> Population | None:
        """What its search would leave if it ended now, but by the search's own scores while it goes on."""
        if not self._goes_on(role):
            return self.populations[role]
        stage = next(self.stages[number] for number in self._queue.unfinished if self.stages[number].role == role)
        population = self._searches[role].population()
        return population and Population(self._with_senses(stage, population), population.scores)

    def save(self, populations: bool = True) -> dict[str, Any]:
        """JSON data from which `restore`, on a trainer made with the same arguments, goes on exactly.

        A caller that keeps the `populations` itself may leave them out, and put them back after `restore`.
        """
        return {
            **{name: copy.copy(getattr(self, name)) for name in _SAVED_AS_THEY_ARE},
            **self._queue.save(),
            "spent": dict(self._spent),
            "champions": {role: genome.to_data() for role, genome in self.champions.items()},
            "populations": {role: left.to_data() for role, left in self.populations.items() if populations},
            "archive": {role: [genome.to_data() for genome in listed] for role, listed in self.archive.items()},
            "optimisers": {role: own.optimiser.save() for role, own in self._searches.items() if self._goes_on(role)},
            "fitness": [fitness.save() for fitness in self._stateful.values()],
        }

    def restore(self, data: Mapping[str, Any]) -> None:
        def genome(role: str, saved: Any) -> Genome:
            return Genome.from_data(saved, [family_of(self.scenario, role)])

        for name in _SAVED_AS_THEY_ARE:
            setattr(self, name, copy.copy(data[name]))
        self._queue.restore(data, genome)
        self._spent = dict(data.get("spent", {}))
        self.champions = {role: genome(role, saved) for role, saved in data["champions"].items()}
        self.archive = {role: [genome(role, saved) for saved in listed] for role, listed in data["archive"].items()}
        self.populations = {
            role: Population.from_data(saved, [family_of(self.scenario, role)])
            for role, saved in data["populations"].items()
        }
        for role in filter(self._goes_on, self._searches):
            self._searches[role].optimiser.restore(data["optimisers"][role])
        for fitness, saved in zip(self._stateful.values(), data["fitness"], strict=True):
            fitness.restore(saved)

    def _goes_on(self, role: str) -> bool:
        return role not in self.endings and any(self.stages[number].role == role for number in self._queue.unfinished)

    def _prepare(self, stage: Stage) -> None:
        """Begin its role's search, and compile, before any work starts."""
        role, arenas = stage.role, self.arenas(stage.set)
        idle = {other: [None] for other in self.scenario.brains}
        absent = EcotopeError(f"no {role!r} is there to be trained. Spawn at least one in a `setup` system.")

        def founders() -> list[dict[str, Any]]:
            if not (found := arenas.founders({**idle, role: [_sample(self.scenario, role)]}, role)):
                raise absent
            return found

        if role not in self._searches:
            self._searches[role] = RoleSearch(self.scenario, stage, self.seed, self._start.get(role, []), founders)
        if not arenas.seats({**idle, role: self.population(role)[:1]})[role]:
            raise absent

    def _measure(self, stage: Stage, genomes: Sequence[Genome], purpose: Purpose, count: int) -> Measures:
        training = purpose is Purpose.TRAINING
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
            relatedness=stage.relatedness if training else 1,
            selection=stage.selection,
            ticks=stage.ticks,
            watch=None if training else self._announcing(f"{_WORK[purpose]} of {stage.role}"),
        )
        self.agent_steps += arenas.agent_steps - before
        return measures

    def _announcing(self, work: str) -> Callable[[int, int], object]:
        return lambda done, total: self.announce(f"{work}: arena {done:,}/{total:,}")

    def _others(self, stage: Stage, rng: np.random.Generator, count: int) -> dict[str, Any]:
        """The brains of the other roles, in `count` arenas."""

        def drawn(genomes: Sequence[Genome]) -> list[Genome]:
            return [genomes[number] for number in rng.integers(len(genomes), size=count)]

        def newcomers(role: str) -> list[Genome]:
            return drawn(self.population(role))

        others: dict[str, Any] = {role: listed[0] for role, listed in self._start.items() if listed}
        for role, left in self.brains.items():
            if role != stage.role:
                others[role] = drawn(left) if isinstance(left, Population) else left
        for waiting in self._queue.active[1:]:
            if (role := self.stages[waiting.number].role) not in stage.against:
                others[role] = waiting.hall.last if waiting.age else others.get(role) or newcomers(role)
        for role, how in stage.against.items():
            if callable(how):
                how = list(how(self.archive[role], rng, count)) if self.archive[role] else newcomers(role)
            others[role] = how
        others.pop(stage.role, None)
        return others

    def _fitness(self, stage: Stage, genomes: Sequence[Genome], measures: Measures) -> np.ndarray:
        how: str | Fitness = self._stateful.get(id(stage.fitness), stage.fitness)
        advice = " Each measure is [genome, arena], so reduce it with .mean(axis=1)."
        fitness = as_scores(measures[how].mean(axis=1) if isinstance(how, str) else how(measures), len(genomes), advice)
        unviable = np.array([genome.network is None for genome in genomes])
        lowest = np.fmin.reduce(fitness[~unviable], initial=0.0)
        fitness[unviable] = lowest - (lowest < 0)  # 0, unless that would beat one that lived
        return fitness

    def _charge(self, stage: Stage, measures: Measures) -> dict[str, int]:
        """Count a generation against the stage's budget, if it has one, and give the history's column for that."""
        if not (stage.budget and stage.budget.steps):
            return {}
        spent = self._spent[stage.role] = self._spent.get(stage.role, 0) + int(measures[stage.budget.counter].sum())
        if spent >= stage.budget.steps:
            self.endings[stage.role] = f"it has spent its budget of {stage.budget.steps:,} agent-steps"
        return {"spent": spent}

    def _with_senses(self, stage: Stage, genomes: Sequence[Genome]) -> list[Genome]:
        if stage.role not in roles_of(self.scenario):
            return list(genomes)
        senses = senses_of(self.arenas(stage.set).scenario, stage.role)
        return [dataclasses.replace(genome, senses=senses) for genome in genomes]

    def _end_stage(self, ended: ActiveStage) -> None:
        stage = self.stages[ended.number]
        role, search = stage.role, self._searches[stage.role]
        if members := search.members():
            count = stage.rescoring or arenas_for_members(
                self._affordable(ended, members[0], Purpose.MEMBERS), len(members)
            )
            measures = self._measure(stage, members, Purpose.MEMBERS, count)
            population = search.judged(members, self._fitness(stage, members, measures), measures)
        else:
            population = cast(Population, search.population())
        if stage.champion:
            [self.champions[role]] = self._with_senses(stage, [self._champion(ended, population if members else ())])
        else:
            self.champions.pop(role, None)
        self.populations[role] = Population(self._with_senses(stage, population), population.scores)
        self._queue.end_stage(self.endings)
        if search.keeper and self._goes_on(role):
            search.keeper.begin_again()

    def _affordable(self, ended: ActiveStage, sample: Genome, purpose: Purpose) -> int:
        """How many arenas may go to choosing the stage's champion. One is played to learn what they cost."""
        before = self.agent_steps
        self._measure(self.stages[ended.number], [sample], purpose, 1)
        return affordable_arenas(self._searched[ended.number], self.agent_steps - before) - 1

    def _champion(self, ended: ActiveStage, members: Sequence[Genome]) -> Genome:
        """The finalists are the fittest `members` of an archive or a front, or else the hall of fame."""
        stage, hall = self.stages[ended.number], ended.hall
        if stage.champion != "rescored":
            return hall.best_ever if stage.champion == "best ever" else hall.last
        finalists = list(members[:KEPT]) or [entry.genome for entry in reversed(hall.entries)]
        if centre := self._searches[stage.role].centre():
            finalists.insert(0, centre)
        count = stage.rescoring
        if count is None:
            arenas = self._affordable(ended, finalists[0], Purpose.RESCORING)
            finalists, count = final_round(finalists, int(arenas * (1 - MEMBERS_SHARE)) if members else arenas)
            if len(finalists) == 1:
                return finalists[0]
        fitness = self._fitness(stage, finalists, self._measure(stage, finalists, Purpose.RESCORING, count))
        return finalists[int(np.nan_to_num(fitness, nan=-np.inf).argmax())]


def _starting_genomes(scenario: Scenario, role: str, brains: Any) -> list[Genome]:
    """Anything that `brains=` takes. A Genome is moved to the role's channels, and may learn to do without a sense."""
    channels = channels_of(scenario, role)
    moved = [brain.adapted(channels) if isinstance(brain, Genome) else brain for brain in listed_brains(brains)]
    genomes = as_genomes(scenario, role, moved) if moved else []
    return [dataclasses.replace(genome, senses=()) for genome in genomes if genome]


def _sample(scenario: Scenario, role: str) -> Genome:
    """One of the sort that the role's search makes, so that a world for it has the same schedule."""
    family, layout = family_of(scenario, role), scenario.rows[role]
    channels, traits = channels_of(scenario, role), traits_of(scenario, role, layout.template.view(layout.dtype)[0])
    return Genome(family, family.make(channels, stream(0)), channels, traits=traits)


@dataclasses.dataclass(frozen=True)
class Trained:
    champions: dict[str, Genome]
    history: list[dict[str, Any]]
    held_out: Evaluation
    digest: str
    analyses: dict[str, Any]
    evaluations: int
    populations: dict[str, Population]


def train(
    scenario: Scenario, seed: int = 0, *, watch: Callable[[dict[str, Any]], Any] | None = None, **options: Any
) -> Trained:
    """Train in memory, with `Trainer`'s options. `watch` is given each generation's row. `lab.train` also saves."""
    trainer, history = Trainer(scenario, seed, **options), []
    while not trainer.done:
        history.append(trainer.step())
        if watch:
            watch(history[-1])
    held_out, analyses = trainer.held_out(), trainer.analyses()
    return Trained(
        trainer.champions, history, held_out, trainer.digest, analyses, trainer.evaluations, trainer.populations
    )
