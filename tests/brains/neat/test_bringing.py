"""Bringing neat-python's genomes in."""

import gzip
import json
import pickle

import numpy as np
import pytest

from ecotope import lab
from ecotope.brains import Genome, Neat
from ecotope.brains.neat import from_neat_python, to_neat_python
from ecotope.ecs import EcotopeError
from ecotope.evolution import Stage, Trainer, Training
from ecotope.scenarios import grid_world, predator_prey
from ecotope.systems.brain import as_genomes, channels_of

CHASE = predator_prey.scenario
(CHAMPION,) = as_genomes(CHASE, "prey", "trained")
WINNER, CONFIG = to_neat_python(CHAMPION.genes), CHAMPION.family.neat_python_config(CHAMPION.channels)


def test_genes_play_as_the_champion_that_they_came_from():
    genes = from_neat_python(WINNER, CONFIG)
    expected = CHASE.world(debug=True).step(3).digest()
    for brains in genes, [genes]:
        assert CHASE.world(brains={"prey": brains}, debug=True).step(3).digest() == expected
    assert lab.run(CHASE, brains={"prey": genes}, ticks=3, debug=True)["digest"] == expected
    assert Trainer(CHASE, start={"prey": genes}, debug=True).population("prey")[0].genes.nodes == genes.nodes


def test_training_starts_from_a_list_of_genes_genomes_and_files(tmp_path):
    stage = Stage("prey", "score", generations=1, population=6, arenas=1, champion="last", ticks=2)
    scenario = CHASE.extend(training=Training(stage, held_out=2))
    first, rng = from_neat_python(WINNER, CONFIG), np.random.default_rng(0)
    second, third = (Genome(CHAMPION.family, Neat().make(CHAMPION.channels, rng), CHAMPION.channels) for _ in "ab")
    third.save(file := tmp_path / "third.json")
    start = [first, second, file]
    with pytest.raises(EcotopeError, match=r'could start predator or prey.*start=\{"prey": '):
        lab.train(scenario, out=tmp_path / "run", start=start, debug=True)
    lab.train(scenario, out=tmp_path / "run", start={"prey": start}, debug=True)
    saved = json.loads((tmp_path / "run/inputs/start.json").read_text())["genomes"]
    assert list(saved) == ["prey"]
    assert [Genome.from_data(data).genes for data in saved["prey"]] == [first, second.genes, third.genes]


def test_a_list_needs_no_role_where_there_is_only_one(tmp_path):
    family, channels = Neat(), channels_of(grid_world.scenario, "agent")
    stage = Stage("agent", "score", generations=1, population=4, arenas=1, champion="last", ticks=2)
    scenario = grid_world.scenario.extend(brains={"agent": family}, training=Training(stage, held_out=2))
    made = [family.make(channels, np.random.default_rng(seed)) for seed in range(4)]
    start = [from_neat_python(to_neat_python(genes), family.neat_python_config(channels)) for genes in made]
    result = lab.train(scenario, out=tmp_path / "run", start=start, debug=True)
    assert Genome.load(result["champions"]["agent"]["file"]).genes.nodes in [genes.nodes for genes in start]


def test_genes_play_in_a_role_of_another_family_if_they_fit():
    genes = Neat().make(channels_of(grid_world.scenario, "agent"), np.random.default_rng(0))
    assert as_genomes(grid_world.scenario, "agent", genes)[0].family.name == "neat"
    with pytest.raises(EcotopeError, match="has 5 inputs and 3 outputs, but the channels are 2 inputs"):
        as_genomes(CHASE, "prey", genes)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_is_told_how_to_come_in(tmp_path, protocol, pack):
    (file := tmp_path / "neat-checkpoint-9").write_bytes(pack(pickle.dumps(WINNER, protocol)))
    for load in Genome.load, lambda file: as_genomes(CHASE, "prey", str(file)):
        with pytest.raises(EcotopeError, match=r"looks like a pickle.*from_neat_python"):
            load(file)


def test_an_unconverted_genome_is_told_too():
    with pytest.raises(EcotopeError, match=r"DefaultGenome is neat-python's.*from_neat_python"):
        as_genomes(CHASE, "prey", WINNER)
