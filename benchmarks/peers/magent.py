"""MAgent2's adversarial pursuit with random actions. `seconds` is the stepping alone.

Builds of MAgent2 with OpenMP use several threads unless OMP_NUM_THREADS is 1 before this is imported.
"""

import math
import time

import magent2
import numpy as np
from magent2.environments.adversarial_pursuit import adversarial_pursuit as pursuit

from .outcome import Outcome

WALLS, PREDATORS, PREY = 0.03, 0.0125, 0.025  # for each cell, as the environment fills its own map
# The PettingZoo wrapper copies the walls into a buffer of 10,000 unchecked, and a larger map corrupts memory.
MOST_PETTINGZOO_AGENTS = 9900


def _side(agents: int) -> int:
    return round(math.sqrt(agents / (PREDATORS + PREY)))


def run_arrays(seed: int, agents: int, ticks: int = 100) -> Outcome:
    """About `agents` agents through the array API."""
    side = _side(agents)
    world = magent2.GridWorld(pursuit.get_config(side, False, seed, **pursuit.default_reward_args), map_size=side)
    groups, rng = world.get_handles(), np.random.default_rng(seed)
    world.reset()
    world.add_walls(method="random", n=side * side * WALLS)
    for group, density in zip(groups, (PREDATORS, PREY), strict=True):
        world.add_agents(group, method="random", n=side * side * density)
    agent_steps, reward = 0, 0.0
    start = time.perf_counter()
    for _ in range(ticks):
        for group in groups:
            count = world.get_num(group)
            world.get_observation(group)
            world.set_action(group, rng.integers(world.get_action_space(group)[0], size=count, dtype=np.int32))
            agent_steps += count
        world.step()
        reward += sum(float(world.get_reward(group).sum()) for group in groups)
        world.clear_dead()
    seconds = time.perf_counter() - start
    return Outcome(agent_steps, {"agents": agent_steps / ticks, "reward": reward / agent_steps}, seconds)


def run_pettingzoo(seed: int, agents: int, ticks: int = 100) -> Outcome:
    """About `agents` agents through the PettingZoo parallel API. Nobody dies in this environment."""
    if agents > MOST_PETTINGZOO_AGENTS:
        raise ValueError(f"MAgent2's PettingZoo API crashes above {MOST_PETTINGZOO_AGENTS} agents; ask for fewer")
    environment = pursuit.parallel_env(map_size=_side(agents), max_cycles=ticks + 1, seed=seed)
    environment.reset(seed=seed)
    rng = np.random.default_rng(seed)
    choices = np.array([environment.action_space(name).n for name in environment.agents])
    agent_steps, reward = 0, 0.0
    start = time.perf_counter()
    for _ in range(ticks):
        actions = dict(zip(environment.agents, rng.integers(choices).tolist(), strict=True))
        _, rewards, *_ = environment.step(actions)
        agent_steps += len(actions)
        reward += sum(rewards.values())
    seconds = time.perf_counter() - start
    return Outcome(agent_steps, {"agents": agent_steps / ticks, "reward": reward / agent_steps}, seconds)
