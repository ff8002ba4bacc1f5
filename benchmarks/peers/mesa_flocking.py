"""Flocking on Mesa's continuous space."""

import numpy as np
from mesa import Model
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent

from .outcome import Outcome
from .rules import ALIGNMENT, COHESION, SEPARATION, SEPARATION_DISTANCE, Flocking


class Bird(ContinuousSpaceAgent):
    def __init__(self, model: Model, space: ContinuousSpace, position: np.ndarray, velocity: np.ndarray) -> None:
        super().__init__(space, model)
        self.position = position
        self.velocity = velocity

    def step(self) -> None:
        others, distances = self.get_neighbors_in_radius(self.model.radius)
        self.model.sightings += len(others)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, agents=others)
            steer = (
                COHESION * offsets.sum(axis=0)
                - SEPARATION * offsets[distances < SEPARATION_DISTANCE].sum(axis=0)
                + ALIGNMENT * np.array([other.velocity for other in others]).sum(axis=0)
            )
            self.velocity += steer / len(others)
        self.velocity /= np.linalg.norm(self.velocity)
        self.position += self.velocity


class Flock(Model):
    def __init__(self, seed: int, size: Flocking) -> None:
        super().__init__(rng=seed)
        self.radius = size.radius
        self.sightings = 0
        self.space = ContinuousSpace([[0, size.side]] * 2, torus=True, random=self.random, n_agents=size.birds)
        positions = self.rng.uniform(0, size.side, (size.birds, 2))
        velocities = self.rng.uniform(-1, 1, (size.birds, 2))
        Bird.create_agents(self, size.birds, self.space, positions, velocities)

    def step(self) -> None:
        self.agents.shuffle_do("step")


def run(seed: int, size: Flocking, ticks: int = 100) -> Outcome:
    model = Flock(seed, size)
    for _ in range(ticks):
        model.step()
    polarisation = float(np.linalg.norm(np.mean(model.agents.get("velocity"), axis=0)))
    return Outcome(
        size.birds * ticks, {"polarisation": polarisation, "neighbours": model.sightings / max(size.birds * ticks, 1)}
    )
