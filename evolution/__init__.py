"""Optimisers, evaluation over many arenas, stages and champions."""

from .arenas import Arenas
from .cma import CMAES, Cma
from .cma_mae import CmaMae
from .genetic import Genetic, GeneticAlgorithm
from .heats import Heats
from .map_elites import MapElites
from .novelty import Novelty
from .pareto import Pareto
from .population import Population, Scores
from .scoring import Estimate, Evaluation, evaluate, score
from .stages import Behaviour, Budget, Stage, Training, Trial
from .strategy import EvolutionStrategy, Strategy
from .tournament import PastAndPresent, Tournament
from .trainer import Trained, Trainer, train

__all__ = [
    "CMAES", "Arenas", "Behaviour", "Budget", "Cma", "CmaMae", "Estimate", "Evaluation", "EvolutionStrategy", "Genetic",
    "GeneticAlgorithm", "Heats", "MapElites", "Novelty", "Pareto", "PastAndPresent", "Population", "Scores", "Stage",
    "Strategy", "Tournament", "Trained", "Trainer", "Training", "Trial", "evaluate", "score", "train",
]  # fmt: skip
