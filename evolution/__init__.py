"""Optimisers, evaluation over many arenas, stages and champions."""

from .arenas import Arenas
from .cma import CMAES, Cma
from .genetic import Genetic, GeneticAlgorithm
from .heats import Heats
from .novelty import Novelty
from .scoring import Estimate, Evaluation, evaluate, score
from .stages import Behaviour, Budget, Stage, Training, Trial
from .tournament import PastAndPresent, Tournament
from .trainer import Trained, Trainer, train

__all__ = [
    "CMAES", "Arenas", "Behaviour", "Budget", "Cma", "Estimate", "Evaluation", "Genetic", "GeneticAlgorithm", "Heats",
    "Novelty", "PastAndPresent", "Stage", "Tournament", "Trained", "Trainer", "Training", "Trial", "evaluate", "score",
    "train",
]  # fmt: skip
