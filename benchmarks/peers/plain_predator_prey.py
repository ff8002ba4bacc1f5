"""The world of Vargić's thesis in plain Python, with neat-python's own networks."""

import math
import random
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import neat

from .neat_setup import load_config, seeded_population
from .outcome import Outcome

Policy = Callable[[tuple[float, float]], Sequence[float]]  # (angle, distance) to (left, right)
Stage = Literal["predator", "prey"]

WIDTH, HEIGHT, BODY, TURN = 800, 600, 20, 5
HUNGER_PERIOD, FATAL_HUNGER = 120, 4
TEAM = {"predator": 5, "prey": 20}
FRAMES = {"predator": 600, "prey": 720}
LEFT, RIGHT = (1.0, 0.0), (0.0, 1.0)


class Sight(NamedTuple):
    radius: float
    half_angle: float
    blind: tuple[float, float]


PREDATOR_SIGHT, PREY_SIGHT = Sight(250, 60, (65, 251)), Sight(150, 160, (180, 151))


@dataclass(slots=True, eq=False)
class Agent:
    x: float
    y: float
    heading: float  # degrees clockwise from +x, with y pointing down
    policy: Policy | None = None  # without one, an agent neither senses nor acts
    score: float = 0.0
    age: int = 0
    hunger: int = 0
    meals: int = 0
    alive: bool = True


def pursue(inputs: tuple[float, float]) -> Sequence[float]:
    """The scripted predator turns toward its target, and circles when blind."""
    return LEFT if inputs[0] < 0 else RIGHT


def flee(inputs: tuple[float, float]) -> Sequence[float]:
    """The scripted prey holds the threat at 150 degrees, and circles when blind."""
    angle = inputs[0]
    return LEFT if angle < math.copysign(150, angle) else RIGHT


def sense(agent: Agent, opponents: list[Agent], sight: Sight) -> tuple[float, float] | None:
    """The angle and distance of the nearest opponent in the cone."""
    nearest, seen = sight.radius, None
    for opponent in opponents:
        dx, dy = opponent.x - agent.x, opponent.y - agent.y
        distance = math.sqrt(dx * dx + dy * dy)
        if distance < nearest:
            angle = (math.degrees(math.atan2(dy, dx)) - agent.heading + 180) % 360 - 180
            if abs(angle) <= sight.half_angle:
                nearest, seen = distance, (angle, distance)
    return seen


def frame(predators: list[Agent], prey: list[Agent], hunger: bool = True) -> int:
    """One frame. The dead are marked and leave their lists. Returns how many agents acted."""
    for predator in predators:
        predator.age += 1
        if hunger and predator.age % HUNGER_PERIOD == 0:
            predator.hunger += 1
            if predator.hunger >= FATAL_HUNGER:
                predator.score -= 30
                predator.alive = False
    predators[:] = [predator for predator in predators if predator.alive]

    decisions = []
    for predator in predators:
        if predator.policy:
            decisions.append((predator, predator.policy(sense(predator, prey, PREDATOR_SIGHT) or PREDATOR_SIGHT.blind)))
    for animal in prey:
        animal.score += 0.01
        if animal.policy:
            threat = sense(animal, predators, PREY_SIGHT)
            if threat:
                animal.score += -(25 - 0.25 * threat[1]) if threat[1] < 60 else 1
            decisions.append((animal, animal.policy(threat or PREY_SIGHT.blind)))

    for agent, (left, right) in decisions:
        if left > 0.5 or right > 0.5:
            agent.heading = (agent.heading + (-TURN if left > 0.5 else TURN)) % 360
            direction = math.radians(agent.heading)
            agent.x = (agent.x + math.cos(direction)) % WIDTH
            agent.y = (agent.y + math.sin(direction)) % HEIGHT

    for predator in predators:
        for animal in prey:
            if abs(animal.x - predator.x) < BODY and abs(animal.y - predator.y) < BODY:
                predator.score += 5
                predator.meals += 1
                predator.hunger = max(predator.hunger - 1, 0)
                if animal.alive:
                    animal.score -= 50
                    animal.alive = False
    prey[:] = [animal for animal in prey if animal.alive]
    return len(decisions)


def episode(predators: list[Agent], prey: list[Agent], frames: int, hunger: bool = True) -> int:
    """Play until time is up or a side is gone, and return the agent-steps. The caller's lists keep their dead."""
    predators, prey = list(predators), list(prey)
    agent_steps = 0
    for _ in range(frames):
        if not (predators and prey):
            break
        agent_steps += frame(predators, prey, hunger)
    return agent_steps


def spawn(rng: random.Random, policies: Sequence[Policy | None]) -> list[Agent]:
    return [Agent(rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), rng.uniform(0, 360), policy) for policy in policies]


def yardstick(stage: Stage, policy: Policy | None, arenas: int = 100) -> float:
    """On fixed arenas: a predator's meals of static prey, or prey's survival against pursuers that never starve."""
    hunting = stage == "predator"
    results = []
    for arena in range(arenas):
        rng = random.Random(1_000_000 + arena)
        predators = spawn(rng, [policy if hunting else pursue] * TEAM["predator"])
        prey = spawn(rng, [None if hunting else policy] * TEAM["prey"])
        episode(predators, prey, FRAMES[stage], hunger=hunting)
        results += [predator.meals for predator in predators] if hunting else [animal.alive for animal in prey]
    return statistics.fmean(results)


def evaluate(
    seed: int,
    genomes: list[neat.DefaultGenome],
    config: neat.Config,
    stage: Stage,
    arenas: int = 1,
    hunter: Policy = pursue,
) -> Outcome:
    """Set each genome's fitness to its mean score in `arenas` arenas, shared with fresh team-mates each time.

    Predators hunt static prey. Prey face five of `hunter`, which can be a network's `activate`.
    """
    rng = random.Random(seed)
    policies = [neat.nn.FeedForwardNetwork.create(genome, config).activate for genome in genomes]
    seats, scores = list(range(len(genomes))), [0.0] * len(genomes)
    agent_steps = meals = survivors = 0
    for _ in range(arenas):
        rng.shuffle(seats)
        for first in range(0, len(seats), TEAM[stage]):
            team = seats[first : first + TEAM[stage]]
            brains = [policies[member] for member in team]
            if stage == "predator":
                players = predators = spawn(rng, brains)
                prey = spawn(rng, [None] * TEAM["prey"])
            else:
                predators = spawn(rng, [hunter] * TEAM["predator"])
                players = prey = spawn(rng, brains)
            agent_steps += episode(predators, prey, FRAMES[stage])
            for member, player in zip(team, players, strict=True):
                scores[member] += player.score
                meals += player.meals
                survivors += player.alive
    for genome, score in zip(genomes, scores, strict=True):
        genome.fitness = score / arenas
    lives = len(genomes) * arenas
    return Outcome(agent_steps, {"fitness": sum(scores) / lives, "meals": meals / lives, "survival": survivors / lives})


def generation(
    seed: int,
    config_path: str | Path,
    stage: Stage,
    population: int,
    arenas: int = 1,
    hunter: Policy = pursue,
    generations: int = 1,
) -> Outcome:
    """Found a population, then evaluate, reproduce and speciate it.

    The statistics are the last evaluation's. `seconds` leaves out the founding.
    """
    rng = random.Random(seed)
    outcomes = []

    def score(members: list[tuple[int, neat.DefaultGenome]], config: neat.Config) -> None:
        genomes = [genome for _, genome in members]
        outcomes.append(evaluate(rng.getrandbits(64), genomes, config, stage, arenas, hunter))

    with seeded_population(seed, load_config(config_path, population, inputs=2, outputs=2)) as founded:
        start = time.perf_counter()
        founded.run(score, generations)
        seconds = time.perf_counter() - start
    return Outcome(sum(outcome.agent_steps for outcome in outcomes), outcomes[-1].statistics, seconds)
