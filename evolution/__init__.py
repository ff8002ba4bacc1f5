"""Optimisers, evaluation over many arenas, stages and champions."""

from .arenas import Arenas
from .cma import CMAES, Cma
from .genetic import Genetic, GeneticAlgorithm
from .scoring import Estimate, Evaluation, evaluate, score
from .stages import Behaviour, Stage, Training, Trial
from .trainer import Trained, Trainer, train

__all__ = [
    "CMAES", "Arenas", "Behaviour", "Cma", "Estimate", "Evaluation", "Genetic", "GeneticAlgorithm", "Stage", "Trained",
    "Trainer", "Training", "Trial", "evaluate", "score", "train",
]  # fmt: skip
