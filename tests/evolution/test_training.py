import json

import numpy as np
import pytest

from ecotope import systems
from ecotope.brains import Dense, Genome, Neat
from ecotope.components import Brain, Moves
from ecotope.ecs import EcotopeError, Scenario
from ecotope.evolution import (
    CMAES,
    Arenas,
    Budget,
    Cma,
    GeneticAlgorithm,
    Novelty,
    Stage,
    Trainer,
    Training,
    Trial,
    score,
    train,
)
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
        (lambda measures: measures, r"one number for each of the 6 genomes"),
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


def planned(*stages, **options):
    return GRID.extend(training=Training(stages or Stage("agent", "score"), **options))


def staged(fitness="score", **options):
    return planned(Stage("agent", fitness, **options))


def mindful(*components):
    return Scenario(
        kinds={"agent": [Brain, *components]},
        systems=[systems.think],
        measures={"alive": "alive"},
        brains={"agent": Dense()},
        training=Training(Stage("agent", "alive")),
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "grid-world", "takes a Scenario, not a str"),
        (lambda: GRID.extend(remove=[systems.think]), "is never used"),
        (lambda: mindful(), "has no outputs"),
        (lambda: mindful(Moves), "Spawn at least one"),
        (lambda: GRID.extend(training=Training([])), "needs a Stage"),
        (lambda: GRID.extend(training=Training(Stage("agent", "score"), Stage("agent", "score"))), "in one list"),
        (lambda: planned(held_out=0), "`held_out` must be a whole number"),
        (lambda: planned(trials={"agnet": Trial()}), "Did you mean 'agent'"),
        (lambda: planned(trials={"agent": Trial("scor")}), "trial of 'agent' .* Did you mean 'score'"),
        (lambda: planned(trials={"agent": Trial(set={"food.cont": 1})}), "Did you mean 'food.count'"),
        (lambda: planned(Stage("agent", "score", 1, 10), Stage("agent", "score", 1, 20)), "change the population"),
        (lambda: planned(Stage("agent", "score"), Stage("agent", "score", optimiser=CMAES)), "change the optimiser"),
        (lambda: staged(["score"]), "is a measure's name"),
        (lambda: staged(Novelty), "is a measure's name"),
        (lambda: staged(lambda genome, config: 0), "is a measure's name"),
        (lambda: staged(optimiser=Cma()), "is called with"),
        (lambda: staged(generations=None), "`generations` must be a whole number"),
        (lambda: staged(ticks=0), "`ticks` must be a whole number"),
        (lambda: staged(against="scripted"), "`against` is"),
        (lambda: staged(against={"shark": None}), "unknown role 'shark'"),
        (lambda: staged(budget=1000), "is Budget"),
        (lambda: staged(budget=Budget(1000, "steps")), "unknown measure 'steps'"),
    ],
)
def test_a_slip_in_the_plan_is_named_before_the_first_generation(make, message):
    with pytest.raises(EcotopeError, match=message):
        Trainer(make(), debug=True)


def test_the_genetic_algorithm_named_in_a_stage_has_its_usual_size_and_the_scenarios_settings():
    scenario = staged(optimiser=GeneticAlgorithm, arenas=np.int64(1)).extend(brains={"agent": Neat()})
    assert len(Trainer(scenario, debug=True).population("agent")) == 100
    with pytest.raises(EcotopeError, match="too small for 100 elites"):
        Trainer(scenario.set({"genetic.elites": 100}), debug=True)


def test_training_starts_from_one_brain_or_a_list_however_they_are_given():
    (genome,) = as_genomes(GRID, "agent", "run2")
    for brains in genome, [genome], "run2", GRID.champions["agent"]["run2"]:
        assert Trainer(GRID, start={"agent": brains}).population("agent")[0].genes == genome.genes
