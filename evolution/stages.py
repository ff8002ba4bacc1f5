"""How a scenario says that it is trained and judged."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np

from ..brains import Genome, Optimiser
from ..ecs import EcotopeError, Settings
from ..ecs.errors import as_names, check_whole
from .genetic import Genetic
from .keeping import Keeping
from .teams import check_teams

Fitness = Callable[[Mapping[str, np.ndarray]], np.ndarray]
"""From measures of the shape [genome, arena, ...] to one number for each genome.

One that keeps state, as novelty search does, also has `save()` and `restore(data)`. Training works on a copy of it.
"""

Opponents = Callable[[Sequence[Genome], np.random.Generator, int], Sequence[Any]]
"""From a role's best of each generation so far, and a number of arenas, to that role's brain in each arena.

Until that role has had a generation, the function is not called, and members of its first population play.
"""

Analysis = Callable[[Any], Any]
"""From the finished `Trainer` to JSON data. One that reads `Trainer.archive` names the roles in its `archived`."""


def check_count(owner: Any, name: str, least: int = 1, most: int = 10**7) -> None:
    """Refuse a field of a frozen dataclass unless it is a whole number in range. One of numpy's becomes an int."""
    what = f"a {type(owner).__name__}'s `{name}`"
    object.__setattr__(owner, name, check_whole(what, getattr(owner, name), least, most))


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # a built-in that does not say
        pass
    return True


@dataclass(frozen=True)
class Budget:
    """Ends a role's search with the generation in which its stages have spent `steps` agent-steps; 0 sets no limit.

    Every genome's lives are charged, even those of a duplicate that was not played again. Choosing a champion is free.
    """

    steps: int
    counter: str
    """A measure whose sum grows by 1 with each step of a life."""

    def __post_init__(self) -> None:
        check_count(self, "steps", 0, 10**18)


@dataclass(frozen=True)
class Conditions:
    """What an arena is like, beyond the scenario itself."""

    against: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """Other roles' brains: anything that `brains=` takes, or `Opponents`. By default, their latest champions,
    or the latest best of those that evolve alongside."""
    set: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    ticks: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name, form in ("against", '{"role": brain}'), ("set", '{"group.field": value}'):
            if not isinstance(getattr(self, name), Mapping):
                raise EcotopeError(f"a {type(self).__name__}'s `{name}` is {form}, not {getattr(self, name)!r}.")
        if self.ticks is not None:
            check_count(self, "ticks", most=10**9)


@dataclass(frozen=True)
class Stage(Conditions):
    """Some generations of one role. Later stages go on with the `population` and `optimiser` of its first."""

    role: str
    fitness: str | Fitness
    """A measure, whose mean is taken, or a function of all of them."""
    generations: int = 50
    population: int | None = None
    """By default, the optimiser's own choice."""
    arenas: int = 4
    """How many each genome is scored in."""
    clones: bool = False
    """Whether a genome takes all the role's seats. Otherwise it shares each arena with fresh team-mates."""
    same_layouts: bool = False
    """Whether arenas start the same in every generation. Their luck after set-up is always new."""
    champion: Literal["rescored", "last", "best ever"] | None = "rescored"
    """The hall of fame's best in `rescoring` fresh arenas, the last generation's best, or the highest single score.
    With None, the role's population stands wherever its champion would."""
    rescoring: int | None = None
    """By default 100, or as many as an eighth of the stage's agent-steps pays for."""
    optimiser: Callable[..., Optimiser] | None = None
    """`(family, channels, size, seed, start)`. By default the family's own, or else the genetic algorithm."""
    alongside: bool = field(default=False, kw_only=True)
    """Whether it takes turns with the stage before it, a generation each, instead of waiting for that to end."""
    budget: Budget | None = field(default=None, kw_only=True)
    genes: Sequence[str] | None = field(default=None, kw_only=True)
    """The `gene` fields that evolve, as "component.field" or "component". By default, all of the role's."""
    relatedness: float = field(default=0.0, kw_only=True)
    """The share of a genome's team-mates that are its clones, on average: 0 for strangers, and 1 as with `clones`."""
    selection: Literal["individual", "team"] = field(default="individual", kw_only=True)
    """Whether a genome's measures are those of its own agents, or the means of its whole team."""
    target: float | None = field(default=None, kw_only=True)
    """A fitness that ends the stage as soon as a genome reaches it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "generations", "arenas":
            check_count(self, name)
        for name in "population", "rescoring":
            if getattr(self, name) is not None:
                check_count(self, name)
        check_teams(self.relatedness, self.selection)
        if self.clones and self.relatedness not in (0, 1):
            raise EcotopeError(f"clones=True means a relatedness of 1, not {self.relatedness}. Give only one of them.")
        if self.target is not None and not (isinstance(self.target, Real) and math.isfinite(self.target)):
            raise EcotopeError(f"a Stage's `target` is the fitness at which it ends, not {self.target!r}.")
        if self.genes is not None:
            object.__setattr__(self, "genes", tuple(as_names(self.genes)))
        if not isinstance(self.fitness, str) and (isinstance(self.fitness, type) or not _takes(self.fitness, 1)):
            raise EcotopeError(
                "a Stage's `fitness` is a measure's name, a function whose one argument is all the measures, or an "
                f"object such as Novelty([...]), not {self.fitness!r}."
            )
        if isinstance(self.optimiser, type) and issubclass(self.optimiser, Keeping):
            raise EcotopeError(f"a Stage's `optimiser` is {self.optimiser.__name__}(...), with the measures it needs.")
        if self.optimiser is not None and not _takes(self.optimiser, 5):
            raise EcotopeError(
                "a Stage's `optimiser` is called with (family, channels, size, seed, start), as CMAES and "
                f"partial(GeneticAlgorithm, options=Genetic(...)) are, so it cannot be {self.optimiser!r}."
            )
        if not isinstance(self.budget, Budget | None):
            raise EcotopeError(f"a Stage's `budget` is Budget(steps, counter), not {self.budget!r}.")
        if self.champion not in ("rescored", "last", "best ever", None):
            raise EcotopeError(
                f"a Stage's `champion` is 'rescored', 'last', 'best ever' or None, not {self.champion!r}."
            )


@dataclass(frozen=True)
class Trial(Conditions):
    """How a role is judged on unseen arenas, with one brain in all its seats. The first measure is the main one.

    The settings, ticks and opponents that it does not name are those of the role's last stage.
    """

    measures: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "measures", as_names(self.measures))


@dataclass(frozen=True)
class Behaviour:
    """A measure that counts actions (columns) in situations (rows), to be shown as shares."""

    measure: str
    situations: Sequence[str]
    actions: Sequence[str]


@dataclass(frozen=True)
class Training:
    stages: Stage | Sequence[Stage] | Callable[[Settings], Sequence[Stage]]
    """A function can make them from the scenario's settings."""
    trials: Mapping[str, Trial] = field(default_factory=dict)
    """Without one, a role is judged under its last stage's conditions, by all its measures."""
    held_out: int | None = None
    """In how many unseen arenas the champions are judged: by default 200, or as an eighth of the training pays for."""
    behaviour: Behaviour | None = None
    analyses: Mapping[str, Analysis] = field(default_factory=dict)
    """Made when training ends, and kept by name in a run's result."""

    groups: ClassVar = (Genetic,)
    """The settings that training adds to its scenario."""

    def __post_init__(self) -> None:
        if not (isinstance(self.trials, Mapping) and all(isinstance(trial, Trial) for trial in self.trials.values())):
            raise EcotopeError(
                'a Training\'s `trials` is {"role": Trial(...)}. Several stages go in one list: Training([one, other]).'
            )
        if self.held_out is not None:
            check_count(self, "held_out")

    def stages_for(self, settings: Settings) -> list[Stage]:
        given = self.stages(settings) if callable(self.stages) else self.stages
        stages: list[Any] = list(given) if isinstance(given, Iterable) else [given]
        if not stages or not all(isinstance(stage, Stage) for stage in stages):
            raise EcotopeError(f"a Training needs a Stage(role, fitness), or a list of them, not {given!r}.")
        return stages

    def last_stage(self, role: str, settings: Settings) -> Stage:
        """For a kind that no stage trains, the last of all."""
        stages = self.stages_for(settings)
        return next((stage for stage in reversed(stages) if stage.role == role), stages[-1])

    def archived_roles(self, stages: Sequence[Stage]) -> list[str]:
        """Those whose best of every generation are kept, because `Opponents` or an analysis draw on them."""
        roles = [role for stage in stages for role, how in stage.against.items() if callable(how)]
        return roles + [role for analysis in self.analyses.values() for role in getattr(analysis, "archived", ())]
