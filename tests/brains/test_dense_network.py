"""Dense brains of every layout in one compiled tick: the same bits on any processor, and no silent overflow."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import llvmlite.binding
import numpy as np
import pytest

from ecotope.brains import Dense, Genome
from ecotope.components import Brain
from ecotope.ecs import EcotopeError, Entity, Kind, Scenario, actuator, array, sensor, system
from ecotope.systems import think
from ecotope.systems.brain import channels_of

FAMILIES = [Dense(0), Dense(3), Dense(8, True), Dense(9), Dense(20, True), Dense(70), Dense(33, True)]


@sensor
class Ears:
    heard: np.ndarray = array(3)


@actuator
class Voice:
    said: np.ndarray = array(9)


@system
def hatch(bird: Kind) -> None:
    for _ in range(7):
        bird.spawn()


@system
def sing(me: Entity, ears: Ears, voice: Voice) -> None:
    for i in range(3):
        ears.heard[i] = voice.said[4 * i] + 0.1
    if me.age == 3:
        me.breed()
        me.kill()


BIRDS = Scenario(kinds={"bird": [Ears, Brain, Voice]}, setup=[hatch], systems=[think, sing])


def birds(families=FAMILIES, weight=None, **options):
    channels = channels_of(BIRDS, "bird")
    genes = [family.make(channels, np.random.default_rng(0)) for family in families]
    for own in genes if weight else ():
        own[Dense.header :] = weight
    return BIRDS.world(
        brains={"bird": [Genome(*pair, channels) for pair in zip(families, genes, strict=True)]}, **options
    )


def test_compiled_and_plain_brains_give_the_same_bits():
    compiled, plain = (birds(debug=debug).step(8) for debug in (False, True))
    assert compiled.digest() == plain.digest() and len(np.unique(plain["bird"].voice.said)) > 40


ELSEWHERE = """
from ecotope.ecs.compiler.backend import entry
from tests.brains.test_dense_network import birds
print(birds().step(8).digest())
print(*(result.library.get_asm_str() for _, result in entry._in_this_process.values()))
"""


@pytest.mark.parametrize("processor", ["generic", "haswell"])
def test_any_width_of_register_gives_the_same_bits_with_vector_instructions(processor, tmp_path):
    if processor == "haswell" and not llvmlite.binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this machine cannot run AVX2")
    chosen = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": "", "ECOTOPE_CACHE": str(tmp_path)}
    command, root = [sys.executable, "-c", ELSEWHERE], Path(__file__).parents[2]
    digest, code = subprocess.check_output(command, env=os.environ | chosen, cwd=root, text=True).split("\n", 1)
    assert digest == str(birds(debug=True).step(8).digest())
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    marks = ("fdiv", ".4s") if is_arm else ("divps", "ymm" if processor == "haswell" else "xmm")
    assert sum(all(mark in line for mark in marks) for line in code.splitlines()) >= 5
    assert ("ymm" in code) == (processor == "haswell")


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize("family", [Dense(0), Dense(3), Dense(33, True)])
def test_what_float32_cannot_hold_is_an_error_and_all_below_it_saturates(family, debug):
    def said(weight, heard):
        world = birds([family], weight, debug=debug)
        world["bird"].ears.heard[:] = heard
        return world.step()["bird"].voice.said

    assert (said(1e10, 1e25) == 1).all() and (said(-1e30, [1e6, 0, 0]) * (1 if family.hidden else -1) == 1).all()
    for weight, heard in (1, [np.inf, 0, 0]), (1e-40, [1e39, 0, 0]), (1e30, [3e8, 3e8, -9e8]), (3e38, [1, 0, 0]):
        with pytest.raises(EcotopeError, match="huge input or weight"):
            said(weight, heard)


@pytest.mark.parametrize("debug", [False, True])
def test_a_mutation_past_float32_is_an_error(debug):
    with pytest.raises(EcotopeError, match="huge input or weight"):
        birds([Dense(mutation_chance=1, mutation_sigma=1e50)], debug=debug).step(5)
