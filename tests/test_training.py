import json

import numpy as np
import pytest

from ecotope.brains import Genome
from ecotope.ecs import EcotopeError
from ecotope.evolution import Arenas, Stage, Trainer, Training, score, train
from ecotope.evolution.champions import Entry, HallOfFame
from ecotope.scenarios import grid_world, predator_prey
from ecotope.systems.brain import as_genomes

GRID, CHASE = grid_world.scenario, predator_prey.scenario
CROSSED = [[0.5] * 4, [2, 0.1, [[0, 0], [1, 1], [1, 0], [0, 1]], 0.5, 0.5, 0.5], [0.5] * 2]


def finished(trainer):
    while not trainer.done:
        trainer.step()
    return trainer


def test_threads_batches_and_plain_python_give_one_digest():
    small = GRID.set({"training.worlds": 2, "agent.energy": 600, "food.count": 20})
    variants = [{"threads": 1}, {"threads": 2}, {"batch": 3}, {"batch": 1}, {"debug": True}]
    digests = {finished(Trainer(small, 4, generations=3, population=12, **options)).digest for options in variants}
    assert len(digests) == 1
    assert finished(Trainer(small, 5, generations=3, population=12)).digest not in digests


@pytest.mark.parametrize("scenario", [GRID, CHASE.set({"training.arenas": 1})], ids=["grid", "predator-prey"])
def test_restoring_in_every_generation_changes_nothing(scenario):
    def new():
        return Trainer(scenario, 2, generations=4, population=10)

    trainer = new()
    while not trainer.done:
        trainer.step()
        saved, trainer = json.dumps(trainer.save()), new()
        trainer.restore(json.loads(saved))
    assert trainer.digest == finished(new()).digest


def test_evolution_improves_on_the_first_generation():
    history = train(GRID, 8, generations=25).history
    assert history[0]["viable"] < 0.35 < 0.7 < history[-1]["viable"]
    assert history[-1]["mean"] > 4 * history[0]["mean"]


def test_predators_and_prey_learn_within_twenty_generations():
    trained = train(CHASE, 21, generations=20)
    assert trained.held_out.measures["meals"].mean > 2.5  # random genomes eat 0.3
    assert trained.held_out.measures["survival"].mean > 0.6  # and 0.28 of them survive


def test_the_thesis_protocols_are_settings():
    trainer = Trainer(CHASE.set({"training.thesis": True, "training.protocol": "alternating"}))
    assert [(s.role, s.generations, s.arenas) for s in trainer.stages] == [("predator", 50, 1), ("prey", 50, 1)] * 5
    assert (len(trainer.population("predator")), len(trainer.population("prey"))) == (5, 20)


def test_one_population_does_not_disturb_the_other():
    hunt = predator_prey.stages(CHASE.settings)[0]
    alone = finished(Trainer(CHASE.extend(training=Training(hunt)), 3, generations=3, population=10))
    together = finished(Trainer(CHASE, 3, generations=3, population=10))
    assert alone.champions["predator"].to_data() == together.champions["predator"].to_data()


def test_twins_are_played_once_and_the_unviable_not_at_all():
    first, twin = as_genomes(GRID, "agent", ["run1", "run1"])
    dead = Genome(first.family, first.family.from_data(CROSSED, first.channels), first.channels)
    alone, together = Arenas(GRID), Arenas(GRID)
    expected = score(alone, "agent", [first], 6)["score"][0]
    assert score(together, "agent", [dead, first, twin], 6)["score"].tolist() == [
        [0] * 6,
        list(expected),
        list(expected),
    ]
    assert together.agent_steps == alone.agent_steps > expected.sum() > 0


def test_in_mixed_teams_each_genome_gets_its_own_measures():
    hunter, idler = as_genomes(CHASE, "predator", ["scripted", None])
    arenas = Arenas(CHASE.set(predator_prey.HUNT["set"] | {"contact.body": 3}))
    team = [idler, hunter, idler, idler, hunter, idler, idler]
    meals = score(arenas, "predator", team, 30, against={"prey": None}, teams=np.random.default_rng(0), ticks=600)[
        "meals"
    ]
    assert list(meals.mean(axis=1) > 0.5) == [genome is hunter for genome in team]


def test_the_hall_of_fame_keeps_the_latest_and_the_highest():
    hall = HallOfFame()
    for generation in range(100):
        hall.add(Entry(generation, -abs(generation - 30), generation))
    assert (hall.best_ever, hall.last, len(hall.entries)) == (30, 99, 24)


@pytest.mark.parametrize(
    ("fitness", "message"),
    [
        ("scor", "Did you mean 'score'"),
        (lambda measures: measures["score"], r"one number for each of the 6 genomes"),
        (lambda measures: np.where(np.arange(6) == 4, np.nan, 1), "genome 4 of generation 0 has the fitness nan"),
    ],
)
def test_bad_fitness_is_named(fitness, message):
    valid = GRID.set({"agent_brain.first_middles": 0})
    with pytest.raises(EcotopeError, match=message):
        train(valid.extend(training=Training(Stage("agent", fitness, 1, 6))))


def test_a_population_past_the_limit_is_refused_before_it_is_made():
    with pytest.raises(EcotopeError, match=r"raise limits\.entities to 50,000,000"):
        Trainer(GRID, population=1_000_000)
