import json
from pathlib import Path

import numpy as np
import pytest

from ecotope import systems
from ecotope.brains import Genome
from ecotope.components import Brain, Energy, Heading, Moves, Nutrition, Position
from ecotope.ecs import Arena, EcotopeError, Entity, array, component, system
from ecotope.evolution import evaluate
from ecotope.scenarios import grid_world
from ecotope.systems.brain import channels_of

VECTORS = Path(__file__).parents[1] / "vectors"
EPISODES = json.loads((VECTORS / "episode_vectors.json").read_text())["episodes"]
TABLE = json.loads((VECTORS / "table1.json").read_text())["runs"]
scenario = grid_world.scenario


@component
class Script:
    noise: int
    actions: np.ndarray = array(1500, dtype=np.int8)
    state: np.ndarray = array(400)


def add_scripted_noise(values, script):
    for i in range(len(values)):
        script.noise = script.noise * 48271 % 2147483647
        values[i] += (script.noise / 2147483647 - 0.5) * 0.2


@system
def script_inputs(me: Entity, script: Script):
    add_scripted_noise(me.inputs, script)


@system
def script_outputs(me: Entity, script: Script):
    add_scripted_noise(me.outputs, script)


@system
def remember(moves: Moves, brain: Brain, script: Script, arena: Arena):
    script.actions[arena.tick - 1] = moves.strongest()
    for i, value in enumerate(brain.state.values):
        script.state[i] = value


scripted = scenario.extend(
    components={"agent": [Script]},
    replace={systems.blur_inputs: script_inputs, systems.blur_outputs: script_outputs},
    remove=["build_walls", "furnish", "place_agent"],
    systems=[remember],
    after=systems.learn,
    measures={"actions": "script.actions", "state": "script.state", "energy": "energy.value"},
)


@pytest.mark.parametrize("episode", EPISODES, ids=range(len(EPISODES)))
def test_whole_lives_match_the_vectors(episode):
    data = {"format": 1, "brain": "developmental", "genome": episode["genome"]}
    genome = Genome.from_data(data, channels=channels_of(scripted, "agent"))
    world = scripted.world(brains={"agent": genome}, events=True)
    things = {"1": ("wall", -200), "2": ("food", 400), "3": ("poison", -400)}
    for y, line in enumerate(episode["grid"]):
        for x, cell in enumerate(line):
            if cell in things:
                world.spawn(things[cell][0], Position(x, y), Nutrition(things[cell][1]))
    (y, x), heading = episode["position"], Heading((episode["heading"] - 1) % 4 * 90)
    world.spawn("agent", Position(x, y), heading, Energy(1000), Script(episode["noise_seed"]))

    world.step(1500)

    (agent,), _ = world.changes("agent")
    assert (world.tick, agent["score.value"], agent["energy.value"]) == (
        episode["steps"],
        episode["score"],
        episode["energy"],
    )
    assert "".join(map(str, agent["script.actions"][: world.tick])) == episode["actions"]
    links = genome.family.graph(genome.genes, genome.channels, agent["script.state"][: len(genome.network.state)]).links
    weights = {(link.source, link.target): link.weight for link in links if link.used}
    assert weights == pytest.approx({(i, j): weight for i, j, weight in episode["final_weights"]}, abs=1e-9)


@pytest.mark.parametrize("run", TABLE, ids=lambda run: f"run{run['run']}")
def test_table_one_scores_and_behaves_as_published(run):
    measures = evaluate(scenario, {"agent": f"run{run['run']}"}, 4000, seed=11).measures
    score = measures["score"]
    assert abs(score.mean - run["mean_score"]) < 3.5 * np.hypot(score.stderr, run["standard_error"])
    counts = np.array(measures["choices"].mean)
    shares = [list(actions.values()) for actions in run["p_action_given_ahead"].values()]
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(np.array(shares), abs=0.015)


def test_without_learning_the_best_genome_is_little_better_than_chance():
    score = evaluate(scenario.set({"learning.enabled": False}), {"agent": "run1"}, 2000).measures["score"]
    assert 85 < score.mean < 105


def test_everything_has_a_cell_of_its_own_even_when_the_world_is_full():
    world = scenario.world(3, set={"food.count": 223}, arenas=20)
    for arena in range(20):
        tables = [world.entities(kind, arena) for kind in scenario.kinds]
        cells = {cell for table in tables for cell in zip(table["position.x"], table["position.y"], strict=True)}
        assert len(cells) == 400
    walls = world.entities("wall")
    assert len(walls["id"]) == 76
    assert (np.isin(walls["position.x"], (0, 19)) | np.isin(walls["position.y"], (0, 19))).all()


def test_more_food_than_cells_is_refused():
    with pytest.raises(EcotopeError, match="do not fit on the 324 cells"):
        scenario.set({"food.count": 224})


def test_plain_python_gives_the_compiled_digest():
    assert scenario.world(5, debug=True).step(150).digest() == scenario.world(5).step(150).digest()
