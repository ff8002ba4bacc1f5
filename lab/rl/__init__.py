"""Scenarios as Gymnasium and PettingZoo environments. This needs the `rl` extra."""

import gymnasium

from .gymnasium_envs import Env, VectorEnv
from .pettingzoo_env import ParallelEnv

__all__ = ["Env", "ParallelEnv", "VectorEnv"]

gymnasium.register("ecotope/Scenario-v0", entry_point=f"{__name__}:Env", vector_entry_point=f"{__name__}:VectorEnv")
