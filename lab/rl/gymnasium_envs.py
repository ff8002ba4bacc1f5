"""One agent of a scenario as a Gymnasium environment, in one arena or in many."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from ...ecs import EcotopeError, Scenario
from ..experiments.opening import load_scenario
from .copying import Copyable
from .game import METADATA, Game, following, next_episodes, playable_kinds


class _Players:
    """The first founder of a role, in every arena. One whose episode has ended starts another at the next step."""

    def __init__(self, scenario: Scenario | str | Path, role: str | None, arenas: int, options: dict[str, Any]) -> None:
        scenario = load_scenario(scenario)
        roles = playable_kinds(scenario)
        if role is None and len(roles) > 1:
            raise EcotopeError(f"say which role is to be played: {' or '.join(f'role={name!r}' for name in roles)}.")
        self.role = role or roles[0]
        self.game = Game(scenario, [self.role], False, arenas=arenas, **options)
        self.world = self.game.world
        self._field = self.game.rewards[self.role]
        self._episodes: np.ndarray | None = None
        self._earned, self._ended = np.zeros(arenas), np.zeros(0, int)

    def reset(self, seed: int | Sequence[int | None] | None, rng: np.random.Generator) -> np.ndarray:
        self._episodes = next_episodes(seed, self.world.arenas, self._episodes, rng)
        self.game.begin(self._episodes)
        self._earned, self._ended = self._checked_rows()[self._field].astype(float), np.zeros(0, int)
        self.game.sense()
        return self.world.founders(self.role)["inputs"][:, 0].astype(np.float32)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        game, world, again = self.game, self.world, self._ended
        game.act({self.role: game.outputs(self.role, actions, world.arenas)})
        if len(again):
            assert self._episodes is not None
            self._episodes[again] = episodes = following(self._episodes[again])
            game.begin(episodes, again.tolist())
        truncated = world.ticks >= game.ticks
        between = self._checked_rows() if len(again) or np.count_nonzero(truncated) else None
        game.sense()
        rows = world.founders(self.role)[:, 0]
        earned, terminated = rows[self._field].astype(float), np.logical_not(rows["alive"])
        terminated |= world.stopped
        if between is not None:
            # The half tick just run only gives these their observation: it is past an end, or before a first action.
            late = truncated.nonzero()[0]
            earned[late] = between[self._field][late]
            terminated[late] = np.logical_not(between["alive"][late]) | world.stopped[late]
            truncated[late] = ~terminated[late]
            self._earned[again] = earned[again] = between[self._field][again]
            terminated[again] = False
        rewards, self._earned, self._ended = earned - self._earned, earned, (terminated | truncated).nonzero()[0]
        if len(self._ended):
            world.stop(self._ended)
        return rows["inputs"].astype(np.float32), rewards, terminated, truncated

    def _checked_rows(self) -> np.ndarray:
        founders = self.world.founders(self.role)
        if not founders.shape[1] or not founders["id"][:, 0].all():
            raise EcotopeError(f"set-up made no {self.role!r} to play. Spawn one there, or use ParallelEnv.")
        return founders[:, 0]


class Env(Copyable, gymnasium.Env[np.ndarray, Any]):
    """Play the first agent of `role`. All others, its team-mates too, keep their brains.

    Options: `reward`, `discrete`, `ticks`, and those of `Scenario.world`, such as `set` and `brains`.
    """

    metadata = METADATA

    def __init__(
        self,
        scenario: Scenario | str | Path,
        role: str | None = None,
        *,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._made_from(scenario, role, render_mode=render_mode, **options)
        self._players = _Players(scenario, role, 1, {"render_mode": render_mode, **options})
        self._game = self._players.game
        self.world, self.render_mode = self._game.world, render_mode
        self.observation_space = self._game.observation_space(self._players.role)
        self.action_space = self._game.action_space(self._players.role)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self._players.reset(seed, self.np_random)[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        observations, rewards, terminations, truncations = self._players.step([action])
        terminated, truncated = terminations.item(), truncations.item()
        if terminated or truncated:
            self._game.end()
        return observations[0], rewards.item(), terminated, truncated, {}

    def render(self) -> Any:
        return self._game.picture()

    def close(self) -> None:
        self.world.close()


class VectorEnv(Copyable, gymnasium.vector.VectorEnv):
    """`num_envs` of `Env` as the arenas of one world. Each is reset by the step after the one that ends it."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        scenario: Scenario | str | Path,
        role: str | None = None,
        *,
        num_envs: int,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._made_from(scenario, role, num_envs=num_envs, render_mode=render_mode, **options)
        self._players = _Players(scenario, role, num_envs, {"render_mode": render_mode, **options})
        self._game = self._players.game
        self.world, self.num_envs, self.render_mode = self._game.world, num_envs, render_mode
        self.single_observation_space = self._game.observation_space(self._players.role)
        self.single_action_space = self._game.action_space(self._players.role)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        if options and "reset_mask" in options:
            raise EcotopeError("arenas cannot be reset by a mask. Each resets itself once its episode has ended.")
        super().reset(seed=seed if isinstance(seed, int) else None)
        return self._players.reset(seed, self.np_random), {}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        return *self._players.step(actions), {}

    def render(self) -> Any:
        return tuple(map(self._game.picture, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **options: Any) -> None:
        self.world.close()
