"""The grid world's other searches, and the budget that they are compared under."""

import json
from functools import partial

import numpy as np
import pytest

from ecotope.brains import Dense, Developmental
from ecotope.ecs import EcotopeError
from ecotope.evolution import (
    CMAES,
    Budget,
    Genetic,
    GeneticAlgorithm,
    Heats,
    Stage,
    Trainer,
    Training,
    evaluate,
    train,
)
from ecotope.scenarios import grid_world, grid_world_dense, grid_world_neat, grid_world_tuned

CHANNELS = Developmental.usual_channels


@pytest.mark.parametrize("module", [grid_world_tuned, grid_world_dense, grid_world_neat])
def test_the_world_is_the_published_one(module):
    ours, published = module.scenario, grid_world.scenario
    for part in "kinds", "setup", "systems", "ticks", "measures":
        assert getattr(ours, part) == getattr(published, part)
    for group in published.settings.keys() - {"training", "genetic", "agent_brain"}:
        assert ours.settings[group] == published.settings[group]
    assert not any(stage.set for stage in ours.training.stages_for(ours.settings))


@pytest.mark.parametrize(("module", "least"), [(grid_world_tuned, 1200), (grid_world_dense, 1400)])
def test_a_shipped_champion_scores_what_the_manual_says(module, least):
    assert evaluate(module.scenario, episodes=1000, seed=9).measures["score"].mean > least


def test_the_harvest_is_the_energy_gained():
    world = grid_world.scenario.extend(measures={"energy": "energy.value"}).world(arenas=50).step(300)
    measures = world.measures("agent")
    gained = measures["energy"][:, 0] - 1000 + 11 * world.ticks
    np.testing.assert_allclose(400 * grid_world_tuned.harvest(measures), gained)


def test_only_those_with_the_same_habits_crowd_each_other():
    choices = np.zeros((4, 1, 4, 3))
    choices[:, 0, 2, 2] = 8, 9, 6, 1  # meals
    choices[3, 0, 0, 2] = 5  # the last alone steps onto empty cells
    assert grid_world_tuned.shared_harvest({"choices": choices}, gift=0, crowding=1).tolist() == [4, 9, 2, 1]


def heats(size, seed, **changes):
    genetic = partial(GeneticAlgorithm, options=Genetic(elites=1))
    plan = {"heat": CMAES, "final": genetic, "count": 3, "generations": 2, "qualifiers": 2} | changes
    return Heats(Dense(hidden=0), CHANNELS, size, seed, **plan)


def advance(search):
    genomes = [genes.tolist() for genes in search.ask()]
    search.tell([sum(genes) for genes in genomes])
    return genomes


def test_the_best_of_each_heat_meet_in_the_final_whenever_it_is_restored():
    whole = heats(8, 1)
    history = [advance(whole) for _ in range(9)]
    assert history[0] != history[2] != history[4]
    assert history[6] == [genes for last in history[1:6:2] for genes in sorted(last, key=sum)[:-3:-1]]
    search = heats(8, 1)
    for expected in history:
        saved, search = json.dumps(search.save()), heats(8, 2)
        search.restore(json.loads(saved))
        assert advance(search) == expected


def test_a_final_that_cannot_be_held_is_refused_before_the_heats():
    with pytest.raises(EcotopeError, match="too small"):
        heats(8, 1, count=1, qualifiers=1)
    with pytest.raises(EcotopeError, match="at least 1"):
        heats(8, 1, generations=0)


def test_a_budget_spans_stages():
    small = {"training.population": 60, "training.explore": 2, "training.budget": 100_000}
    history = train(grid_world_tuned.scenario.set(small)).history
    assert history[-1]["stage"] == 1 and history[-2]["spent"] < 100_000 <= history[-1]["spent"]


def test_a_budget_counts_the_engines_steps_and_resumes_exactly():
    scenario, saved = grid_world_dense.scenario.set({"training.budget": 100_000}), None
    whole = train(scenario, 2)
    rows = whole.history[:-1]  # the last also counts the choosing of the champion
    assert [row["spent"] for row in rows] == np.cumsum([row["agent_steps"] for row in rows]).tolist()
    for _ in whole.history:
        trainer = Trainer(scenario, 2)
        if saved:
            trainer.restore(json.loads(saved))
        trainer.step()
        saved = json.dumps(trainer.save())
    assert len(whole.history) > 3 and trainer.digest == whole.digest and "budget" in trainer.endings["agent"]


def test_a_budget_ends_the_default_search_and_skips_its_later_stages():
    stages = [Stage("agent", "score", 1000, 30, budget=Budget(50_000, "choices")), Stage("agent", "score")]
    *_, before, last = train(grid_world.scenario.extend(training=Training(stages, held_out=1))).history
    assert last["stage"] == 0 and before["spent"] < 50_000 <= last["spent"]


@pytest.mark.parametrize(("share", "pairs"), [(0, 0), (0.3, 6), (1, 20)])
def test_only_a_share_of_parents_is_crossed(share, pairs, monkeypatch):
    crossed = []
    monkeypatch.setattr(Dense, "cross", lambda self, a, b, rng: crossed.append(a) or (a, b))
    search = GeneticAlgorithm(Dense(), CHANNELS, 42, 0, options=Genetic(crossover=share))
    search.tell(np.arange(len(search.ask())))
    assert len(crossed) == pairs and len(search.ask()) == 42


def test_mutations_spread_evenly_over_decades():
    family, rng = Developmental(insert_chance=0, remove_chance=0, sigma_decades=4), np.random.default_rng(0)
    genes = family.from_data([[0.5] * 4, [0.5] * 2], CHANNELS)
    changes = [abs(np.concatenate(family.mutate(genes, rng)) - 0.5).max() for _ in range(2000)]
    assert np.log10(changes).mean() == pytest.approx(-2 - 2 - 0.276, abs=0.1)  # the mean of log10 |N(0, 1)| is -0.276
