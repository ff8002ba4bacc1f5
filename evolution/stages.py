"""How a scenario says that it is trained and judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from ..brains import Genome, Optimiser
from ..ecs import EcotopeError, Settings
from .genetic import Genetic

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


@dataclass(frozen=True)
class Conditions:
    """What an arena is like, beyond the scenario itself."""

    against: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """Other roles' brains: anything that `brains=` takes, or `Opponents`. By default, their latest champions,
    or the latest best of those that evolve alongside."""
    set: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    ticks: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Stage(Conditions):
    """Some generations of one role. A role's population goes on from its previous stage."""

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
    champion: Literal["rescored", "last", "best ever"] = "rescored"
    """The hall of fame's best in `rescoring` fresh arenas, the last generation's best, or the highest single score."""
    rescoring: int = 100
    optimiser: Callable[..., Optimiser] | None = None
    """`(family, channels, size, seed, start)`. By default the family's own, or else the genetic algorithm."""
    alongside: bool = field(default=False, kw_only=True)
    """Whether it takes turns with the stage before it, a generation each, instead of waiting for that to end."""

    def __post_init__(self) -> None:
        for name in ("generations", "population", "arenas", "rescoring"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and 1 <= value <= 10**7):
                raise EcotopeError(f"a stage's {name} must be a whole number from 1 to 10,000,000, not {value!r}.")
        if self.champion not in ("rescored", "last", "best ever"):
            raise EcotopeError(f"a stage's champion is 'rescored', 'last' or 'best ever', not {self.champion!r}.")


@dataclass(frozen=True)
class Trial(Conditions):
    """How a role is judged on unseen arenas, with one brain in all its seats. The first measure is the main one."""

    measures: Sequence[str] = ()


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
    """Without one, a role is judged in the scenario as it stands, by all its measures."""
    held_out: int = 200
    """In how many unseen arenas the champions are judged."""
    behaviour: Behaviour | None = None
    analyses: Mapping[str, Analysis] = field(default_factory=dict)
    """Made when training ends, and kept by name in a run's result."""

    groups: ClassVar = (Genetic,)
    """The settings that training adds to its scenario."""

    def stages_for(self, settings: Settings) -> list[Stage]:
        stages = self.stages(settings) if callable(self.stages) else self.stages
        return [stages] if isinstance(stages, Stage) else list(stages)
