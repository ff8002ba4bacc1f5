"""The double pole, against a plain reference and vectors from Stanley's simulator."""

import json
from pathlib import Path

import numpy as np
import pytest

from ecotope.evolution import evaluate, train
from ecotope.scenarios.double_pole import scenario
from ecotope.systems.brain import channels_of

from . import pole_oracle

VECTORS = json.loads((Path(__file__).parents[1] / "vectors/pole_vectors.json").read_text())
FIELDS = [f"motion.{name}" for name in ("x", "speed", "long_angle", "long_spin", "short_angle", "short_spin")]


def pushed(start, forces, **options):
    world = scenario.world(brains={"cart": None}, debug=True, **options).step(0)
    for field, value in zip(FIELDS, start, strict=True):
        world.rows("cart")[field] = value
    for force in forces:
        world["cart"].push.force[:] = force / 10
        world.step()
    return world


def softsign(x):
    return x / (1 + abs(x))


def controller(champion):
    """Its network again, in numpy."""
    first, second = champion.family.arrays(champion).values()
    memory = np.zeros(2)

    def force(inputs):
        memory[:] = softsign(first @ inputs + second @ memory)
        return 10 * memory[0].item()

    return force


@pytest.mark.parametrize("case", VECTORS["open_loop"])
def test_the_cart_moves_as_in_stanleys_simulator(case):
    row = pushed(case["start"], case["forces"]).rows("cart")[0]
    assert [row[field] for field in FIELDS] == pytest.approx(case["end"], abs=VECTORS["tolerance"])


@pytest.mark.parametrize("case", [*VECTORS["constant_force_from_the_usual_start"], {"force": 50, "steps": 4}])
def test_the_step_that_fails_is_not_counted(case):
    world = pushed(pole_oracle.START, [case["force"]] * 30)
    assert world.finished and world.measures("cart")["steps"].item() == case["steps"]


@pytest.mark.parametrize("velocities", [True, False])
def test_the_inputs_are_the_references(velocities):
    start = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6
    inputs = pushed(start, [0], set={"task.velocities": velocities})["cart"].inputs[0]
    assert tuple(inputs if velocities else inputs[::2]) == pole_oracle.inputs(start, velocities)
    assert velocities or not inputs[1::2].any()


def test_a_published_controller_needs_no_velocities():
    blind, case = scenario.set({"task.velocities": False}), VECTORS["recurrent_controller"]
    units = np.array([case["unit_1"], case["unit_0"]])  # ours has the output first
    brain = blind.brains["cart"].from_arrays([units[:, :3], units[:, :2:-1]], channels_of(blind, "cart"))
    assert evaluate(blind, {"cart": brain}, 1).measures["steps"].mean == case["steps"]


@pytest.mark.parametrize("velocities", [True, False])
def test_training_ends_with_a_champion_that_balances_the_reference(velocities):
    trained = train(scenario.set({"task.velocities": velocities}))
    assert trained.held_out.measures["steps"].mean == 100_000
    assert [row["best"] == 100_000 for row in trained.history].index(True) == len(trained.history) - 1
    assert trained.evaluations < 5000
    champion = trained.champions["cart"]
    assert pole_oracle.steps_balanced(controller(champion), velocities, limit=1000) == 1000
    world, pushes = scenario.world(set={"task.velocities": velocities}, brains={"cart": champion}), []
    for _ in range(3000):
        pushes.append(10 * world.step()["cart"].push.force.item())
    blindly = iter(pushes)  # the least difference in the physics would fell the poles
    assert pole_oracle.steps_balanced(lambda inputs: next(blindly), velocities, limit=3000) == 3000
