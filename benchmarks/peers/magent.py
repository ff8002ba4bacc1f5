"""MAgent2's adversarial pursuit with random actions. `seconds` is the stepping alone.

Builds of MAgent2 with OpenMP use several threads unless OMP_NUM_THREADS is 1 before this is imported.
"""

import math
import time

import numpy as np
from magent2.environments import adversarial_pursuit_v4
from pettingzoo import ParallelEnv

from .outcome import Outcome

AGENTS_PER_CELL = 0.0375  # the environment's own density


def _environment(seed: int, agents: int, ticks: int) -> ParallelEnv:
    side = round(math.sqrt(agents / AGENTS_PER_CELL))
    environment = adversarial_pursuit_v4.parallel_env(map_size=side, max_cycles=ticks + 1, seed=seed)
    environment.reset(seed=seed)
    return environment


def run_arrays(seed: int, agents: int, ticks: int = 100) -> Outcome:
    """About `agents` agents through the array API."""
    world = _environment(seed, agents, ticks).env
    groups, rng = world.get_handles(), np.random.default_rng(seed)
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
    environment, rng = _environment(seed, agents, ticks), np.random.default_rng(seed)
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
