"""Wolf-sheep on Mesa's cell space, with the grass as a property layer.

Mesa 3.3 never frees a model and later runs get slower, so time each run in a fresh process.
"""

import numpy as np
from mesa import Model
from mesa.discrete_space import Cell, CellAgent, OrthogonalMooreGrid

from .outcome import Outcome
from .rules import SHEEP_GAIN, WOLF_GAIN, WolfSheep


class Animal(CellAgent):
    def __init__(self, model: Model, cell: Cell, energy: float, birth_chance: float) -> None:
        super().__init__(model)
        self.cell = cell
        self.energy = energy
        self.birth_chance = birth_chance

    def feed(self) -> None:
        raise NotImplementedError

    def step(self) -> None:
        self.cell = self.cell.neighborhood.select_random_cell()
        self.energy -= 1
        self.feed()
        if self.energy < 0:
            self.remove()
        elif self.random.random() < self.birth_chance:
            self.energy /= 2
            type(self)(self.model, self.cell, self.energy, self.birth_chance)


class Sheep(Animal):
    def feed(self) -> None:
        if self.cell.countdown == 0:
            self.energy += SHEEP_GAIN
            self.cell.countdown = self.model.regrowth


class Wolf(Animal):
    def feed(self) -> None:
        sheep = [agent for agent in self.cell.agents if isinstance(agent, Sheep)]
        if sheep:
            self.energy += WOLF_GAIN
            self.random.choice(sheep).remove()


class Pasture(Model):
    def __init__(self, seed: int, size: WolfSheep) -> None:
        super().__init__(rng=seed)
        shape = (size.side, size.side)
        self.regrowth = size.regrowth
        self.agent_steps = 0
        self.grid = OrthogonalMooreGrid(shape, torus=False, random=self.random)
        self.countdown = self.grid.create_property_layer("countdown", default_value=0, dtype=int)
        ungrown = self.rng.random(shape) < 0.5
        self.countdown.data[ungrown] = self.rng.integers(1, size.regrowth, ungrown.sum(), endpoint=True)
        for species, count, gain, birth_chance in (
            (Sheep, size.sheep, SHEEP_GAIN, size.sheep_birth),
            (Wolf, size.wolves, WOLF_GAIN, size.wolf_birth),
        ):
            cells = self.random.choices(self.grid.all_cells.cells, k=count)
            energies = [float(self.random.randint(1, 2 * gain)) for _ in range(count)]
            species.create_agents(self, count, cells, energies, birth_chance)

    def count(self, species: type[Animal]) -> int:
        return len(self.agents_by_type.get(species, ()))

    def step(self) -> None:
        for species in (Sheep, Wolf):
            if count := self.count(species):
                self.agent_steps += count
                self.agents_by_type[species].shuffle_do("step")
        self.countdown.data[self.countdown.data > 0] -= 1


def run(seed: int, size: WolfSheep, ticks: int = 100) -> Outcome:
    model = Pasture(seed, size)
    for _ in range(ticks):
        model.step()
    grass = int(np.count_nonzero(model.countdown.data == 0))
    return Outcome(model.agent_steps, {"sheep": model.count(Sheep), "wolves": model.count(Wolf), "grass": grass})
