"""NEAT networks, predator-prey evaluation and whole generations, beside plain Python with neat-python."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from ecotope.brains import Genome, Neat
from ecotope.brains.neat import from_neat_python, to_neat_python
from ecotope.components import Brain, Score
from ecotope.ecs import Arena, Data, Entity, Kind, Scenario, actuator, array, sensor, system
from ecotope.evolution import Arenas, Trainer, Training, score
from ecotope.scenarios import predator_prey
from ecotope.systems import think
from ecotope.systems.brain import channels_of

from .harness import Row, faster, race, require_alike
from .peers import neat_networks, plain_predator_prey
from .peers.neat_setup import THESIS_CONFIG, load_config
from .peers.outcome import Outcome

NETWORKS, TICKS = 1000, 100
CONDITIONS = {"predator": predator_prey.HUNT, "prey": predator_prey.CHASE | {"against": {"predator": "scripted"}}}


@sensor
class Signals:
    values: np.ndarray = array(neat_networks.INPUTS)


@actuator
class Answers:
    values: np.ndarray = array(neat_networks.OUTPUTS)


@system
def found(network: Kind):
    for _ in range(NETWORKS):
        network.spawn()


@system
def prompt(me: Entity, signals: Signals, arena: Arena, prompts: Data):
    start = ((arena.tick - 1) * NETWORKS + me.seat) * len(signals.values)
    for i in range(len(signals.values)):
        signals.values[i] = prompts[start + i]


@system
def add_up(answers: Answers, score: Score):
    score.value += answers.values[0] + answers.values[1] + answers.values[2]


BENCH = Scenario(kinds={"network": [Signals, Brain, Answers, Score]}, setup=[found], systems=[prompt, think, add_up])


def step_networks(genomes, seed):
    world = BENCH.world(brains={"network": genomes}, threads=1)
    world.provide("prompts", neat_networks.random_inputs(seed, NETWORKS, TICKS))
    started = time.perf_counter()
    world.step(TICKS)
    seconds = time.perf_counter() - started
    mean = world["network"].score.value.sum() / (world.agent_steps * neat_networks.OUTPUTS)
    return Outcome(world.agent_steps, {"mean_output": mean}, seconds)


def evaluation(role, genomes, arenas, seed):
    conditions = CONDITIONS[role]
    played = Arenas(predator_prey.scenario.set(conditions["set"]), seed, threads=1)
    fresh = [Genome(genome.family, genome.genes, genome.channels) for genome in genomes]  # so that they are built again
    teams = np.random.default_rng(seed)
    measures = score(played, role, fresh, arenas, against=conditions["against"], teams=teams, ticks=conditions["ticks"])
    return Outcome(played.agent_steps, {"fitness": measures["score"].mean()})


def trainer_for(role, population, seed):
    scenario = predator_prey.scenario.extend(
        champions={"predator": {"scripted": predator_prey.Scripted(predator_prey.pursue)}}
    )
    stage = next(stage for stage in predator_prey.stages(scenario.settings) if stage.role == role)
    return Trainer(scenario.extend(training=Training(stage)), seed, population=population, threads=1)


def generation(role, seed):
    trainer = trainer_for(role, 1000, seed)
    row = trainer.step()
    return Outcome(row["agent_steps"], {"fitness": row["mean"]}, trainer.seconds)


def rows() -> Iterator[Row]:
    evolved, config = neat_networks.evolved_genomes(1, NETWORKS)
    family, channels = Neat(), channels_of(BENCH, "network")
    genomes = [Genome(family, from_neat_python(genome, config), channels) for genome in evolved]
    sides = {
        "ours": partial(step_networks, genomes),
        "theirs": partial(neat_networks.run, genomes=evolved, config=config),
    }
    outcomes = race(sides, range(1, 8), warm=["ours"])
    for mine, other in zip(*outcomes.values(), strict=True):
        np.testing.assert_allclose(mine.statistics["mean_output"], other.statistics["mean_output"], rtol=1e-9)
    yield faster("1,000 distinct NEAT networks of 30 links", outcomes["ours"], "neat-python", outcomes["theirs"], 100)

    arenas = predator_prey.scenario.settings.training.arenas
    for role in CONDITIONS:
        trainer = trainer_for(role, 100, 1)
        for _ in range(10):
            trainer.step()
        genomes = trainer.population(role)
        theirs = [to_neat_python(genome.genes, key) for key, genome in enumerate(genomes)]
        config = load_config(THESIS_CONFIG, len(theirs), 2, 2)
        sides = {
            "ours": partial(evaluation, role, genomes, arenas),
            "plain": partial(plain_predator_prey.evaluate, genomes=theirs, config=config, stage=role, arenas=arenas),
        }
        outcomes, work = race(sides, range(1, 6)), f"evaluating 100 {role} genomes"
        require_alike(work, outcomes["ours"], outcomes["plain"], ["fitness"])
        yield faster(work, outcomes["ours"], "plain Python", outcomes["plain"], 40)
        plain = partial(
            plain_predator_prey.generation, config_path=THESIS_CONFIG, stage=role, population=1000, arenas=arenas
        )
        outcomes, work = (
            race({"ours": partial(generation, role), "plain": plain}, range(1, 4)),
            f"a generation of 1,000 {role}",
        )
        require_alike(work, outcomes["ours"], outcomes["plain"], ["fitness"])
        yield faster(work, outcomes["ours"], "plain Python", outcomes["plain"], 30)
