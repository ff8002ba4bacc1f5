"""Training evolves `gene` fields, with a brain or without."""

import dataclasses
import enum
import json
from functools import partial

import numpy as np
import pytest

from ecotope import lab
from ecotope.brains import Dense, Genome, Neat, Scripted
from ecotope.components import Brain
from ecotope.ecs import EcotopeError, Kind, Scenario, actuator, array, component, gene, sensor, system
from ecotope.evolution import CMAES, GeneticAlgorithm, Heats, Novelty, Stage, Trainer, Training, evaluate, train
from ecotope.evolution.traits import TraitSpace
from ecotope.systems import think


class Diet(enum.Enum):
    LEAVES = 3
    SEEDS = 7
    FRUIT = 20


@component
class Build:
    size: float = gene(1.0, 0.0, 10.0)
    legs: int = gene(2, 0, 8, sigma=1, chance=0.3)
    diet: Diet = gene(Diet.LEAVES, chance=0.2)
    spots: np.ndarray = gene(array(2, 2, dtype=bool), chance=0.1)
    eyes: float = gene(2.0, 0.0, 4.0, sigma=0.0)


@component
class Result:
    score: float
    size_at_birth: float


@sensor
class Cue:
    value: float = 1.0


@actuator
class Push:
    value: float


@system
def hatch(bug: Kind):
    for _ in range(2):
        bug.spawn().build.size = 2.0


@system
def note(build: Build, result: Result):
    result.size_at_birth = build.size


@system
def judge_body(build: Build, result: Result):
    spots = int(build.spots[0, 1]) - int(build.spots[1, 0])
    result.score = -abs(build.size - 6) - abs(build.legs - 5) + (build.diet == Diet.FRUIT) + spots


@system
def judge_brain(push: Push, result: Result):
    result.score -= 3 * abs(push.value - 0.5)


STAGE = Stage("bug", "score", generations=30, population=30, arenas=1, rescoring=1)
BODIES = Scenario(
    kinds={"bug": [Build, Result]},
    setup=[hatch, note],
    systems=[judge_body],
    measures={"score": "result.score", "size": "result.size_at_birth"},
    ticks=1,
    training=Training(STAGE, held_out=2),
)
WHOLE = BODIES.extend(components={"bug": [Brain, Cue, Push]}, systems=[think, judge_brain], brains={"bug": Dense(0)})
BEST = {"build.size": 6.0, "build.legs": 5, "build.diet": Diet.FRUIT, "build.spots": [[False, True], [False, False]]}


def staged(scenario, **changes):
    changed = scenario.extend(training=Training(dataclasses.replace(STAGE, **changes), held_out=2))
    vars(changed)["plans"] = scenario.plans
    return changed


class Climber:
    """A user's own, which knows only that genes are vectors."""

    finished = None

    def __init__(self, family, channels, size, seed, start):
        self.rng, self.size = np.random.default_rng(seed), size
        self.header, self.asked = getattr(family, "header", 0), self.first(family, channels)[None]
        self.tell(np.zeros(1))

    def first(self, family, channels):
        return family.make(channels, self.rng)

    def ask(self):
        return list(self.asked)

    def tell(self, fitness):
        self.asked = np.tile(self.asked[fitness.argmax()], (self.size, 1))
        self.asked[:, self.header :] += self.rng.normal(0, 0.3, self.asked[:, self.header :].shape)
        return {}


class BrainClimber(Climber):
    """It makes a brain's genes by itself."""

    def first(self, family, channels):
        return Dense(0).make(channels, self.rng)


HEATS = partial(Heats, heat=GeneticAlgorithm, final=CMAES, count=2, generations=5, qualifiers=10)


@pytest.mark.parametrize("optimiser", [None, CMAES, HEATS, Climber])
def test_selection_finds_the_best_body_of_a_kind_without_a_brain(optimiser):
    trained = train(staged(BODIES, optimiser=optimiser), seed=1)
    traits = trained.champions["bug"].traits
    assert traits["build.size"] == pytest.approx(6, abs=0.3) and "build.eyes" not in traits
    assert (traits["build.legs"], traits["build.diet"]) == (5, Diet.FRUIT.value)
    assert trained.held_out.measures["score"].mean > 1.7
    assert trained.held_out.measures["size"].mean == traits["build.size"]


@pytest.mark.parametrize(
    ("scenario", "optimiser"),
    [(WHOLE, None), (WHOLE, CMAES), (WHOLE, BrainClimber), (WHOLE.extend(brains={"bug": Neat()}), None)],
)
def test_body_and_brain_evolve_together_and_resume(scenario, optimiser):
    scenario = staged(scenario, optimiser=optimiser, generations=40)
    trainer, saved = Trainer(scenario, 2, debug=True), None
    while not trainer.done:
        if trainer.step()["generation"] == 35 and optimiser is not BrainClimber:
            saved = json.dumps(trainer.save())
    champion = trainer.champions["bug"]
    assert champion.traits["build.size"] == pytest.approx(6, abs=0.7)
    scores = [
        evaluate(scenario, {"bug": dataclasses.replace(champion, traits=traits)}, 1, debug=True).measures["score"].mean
        for traits in (champion.traits, BEST)
    ]
    assert scores[0] > 0.5 and scores[1] > 1.4  # so the brain pushes within 0.2 of the mark
    world = scenario.world(brains={"bug": champion}, debug=True)
    assert world.genome(2).traits == champion.traits | {"build.eyes": 2.0}
    if saved:
        again = Trainer(scenario, 2, debug=True)
        again.restore(json.loads(saved))
        while not again.done:
            again.step()
        assert again.digest == trainer.digest


def test_novelty_spreads_a_gene_and_the_search_begins_where_set_up_leaves_it():
    history = train(staged(BODIES, fitness=Novelty("size"), genes="build.size", generations=20)).history
    first, last = (history[at]["traits"] for at in (0, -1))
    assert list(first) == ["build.size"] and first["build.size"]["mean"] == pytest.approx(2, abs=0.3)
    assert last["build.size"]["sd"] > 2 * first["build.size"]["sd"] or last["build.size"]["mean"] > 5


def test_a_start_is_played_exactly_and_keeps_the_traits_that_do_not_evolve():
    start = Genome(traits=BEST | {"build.size": 5.9})
    trainer = Trainer(staged(BODIES, genes=["build.size"], optimiser=CMAES), start={"bug": start})
    population = trainer.population("bug")
    assert population[0].traits == start.traits != population[1].traits
    assert {genome.traits["build.legs"] for genome in population} == {5}


def test_a_scripted_brain_stays_while_its_body_evolves():
    def steady(inputs, outputs):
        outputs[0] = 0.5

    trained = train(staged(WHOLE.extend(brains={"bug": Scripted(steady)}), generations=2, population=5), debug=True)
    champion = trained.champions["bug"]
    alone = evaluate(BODIES, {"bug": Genome.from_data(champion.to_data())}, 1)
    assert trained.held_out.measures["score"].mean == alone.measures["score"].mean


def test_every_vector_is_valid_traits_and_they_come_back_exactly():
    genes, rng = BODIES.rows["bug"].genes, np.random.default_rng(0)
    space = TraitSpace(genes, list(BEST), [Genome(traits=BEST).traits])
    found = [space.traits(rng.normal(0, 50, space.size)) for _ in range(900)]
    assert all(space.traits(space.vector(traits)) == traits for traits in found)
    assert np.histogram([traits["build.size"] for traits in found], 5, (0, 10))[0].min() > 140
    assert np.bincount([traits["build.legs"] for traits in found]).tolist() == pytest.approx([100] * 9, abs=35)
    assert {traits["build.diet"] for traits in found} == {3, 7, 20}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: train(staged(BODIES, genes=["build.sise"])), "unknown gene 'build.sise'"),
        (lambda: train(staged(BODIES, genes=["build.eyes"])), "never mutates"),
        (lambda: train(staged(BODIES, genes=[])), "nothing to evolve"),
        (lambda: evaluate(BODIES, {"bug": Genome(traits={"build.size": 11})}), "outside the gene's bounds"),
        (lambda: evaluate(BODIES, {"bug": Genome(traits={"result.score": 1})}), "unknown gene"),
        (lambda: evaluate(BODIES, {"bug": Genome(traits={"build.diet": 4})}), "not a Diet"),
        (lambda: evaluate(WHOLE, {"bug": Genome(traits=BEST)}), "needs a brain too"),
        (lambda: Genome(traits={"build.size": "big"}), "Give a finite number"),
    ],
)
def test_mistakes_are_refused(attempt, message):
    with pytest.raises(EcotopeError, match=message):
        attempt()


def test_neat_children_have_the_traits_of_their_own_parents():
    scenario = WHOLE.extend(brains={"bug": Neat()})
    start = Trainer(scenario, debug=True).population("bug")[:2]
    start = [
        dataclasses.replace(genome, traits={"build.size": size}) for genome, size in zip(start, (1, 9), strict=True)
    ]
    search = Trainer(staged(scenario, genes="build.size"), start={"bug": start}, debug=True)._searches["bug"]
    before = np.array([genome.traits["build.size"] > 5 for genome in search.genomes()])
    search.optimiser.tell(np.arange(len(before)))
    children = zip(search.genomes(), search.optimiser._search.parents(), strict=True)
    like = [(child.traits["build.size"] > 5) in before[parents] for child, parents in children if parents]
    assert len(like) > 15 and all(like)


def test_a_world_with_traits_keeps_them_through_a_load_and_a_reset(tmp_path):
    world = BODIES.world(brains={"bug": [Genome(traits=BEST), None]})
    world.step().save(tmp_path / "world")
    for other in BODIES.load(tmp_path / "world"), world.fork():
        other.reset()
        assert other.step(0).entities("bug")["result.size_at_birth"].tolist() == [6, 2]


def test_a_run_folder_holds_the_traits(tmp_path):
    result = lab.train(BODIES, out=tmp_path / "run", generations=3)
    traits = result["champions"]["bug"]["traits"]
    assert lab.inspect(tmp_path / "run")["traits"] == traits
    judged = lab.evaluate(BODIES, brains={"bug": tmp_path / "run"}, episodes=2)
    assert judged["measures"]["size"]["mean"] == traits["build.size"] != 2
