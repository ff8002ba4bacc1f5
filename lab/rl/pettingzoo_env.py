"""All the agents of some roles as a PettingZoo parallel environment."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pettingzoo

from ...ecs import EcotopeError, Scenario, World
from ...ecs.errors import as_names, check_whole
from ..experiments.opening import load_scenario
from .copying import Copyable
from .game import METADATA, Game, next_episodes, playable_kinds


class _Latest(NamedTuple):
    """About the agents that have names, living or just dead."""

    inputs: np.ndarray
    earned: np.ndarray
    dead: list[int]
    """Their places among the names."""
    born: np.ndarray
    """The rows of those that have no name yet."""


class _Roster:
    """The living of one role, oldest first. They are named `role_0`, `role_1` and so on as they appear."""

    def __init__(self, world: World, role: str, field: str) -> None:
        self._world, self._role, self._field = world, role, field
        rows = world.rows(role)
        self.names: list[str] = []
        self.named = 0
        self._founders = dict(zip(rows["id"].tolist(), rows[field].astype(float).tolist(), strict=True))
        self._ids, self._earned = np.zeros(0, np.int64), np.zeros(0)

    def look(self, forget: bool = True) -> _Latest:
        rows, count = self._world.rows(self._role), len(self._ids)
        living = int(rows["id"].searchsorted(self._ids[-1], "right")) if count else 0
        inputs, earned = rows["inputs"][:living].astype(np.float32), rows[self._field][:living].astype(float)
        if living == count:
            return _Latest(inputs, earned, [], rows[living:])
        dead = self._world.changes(self._role, clear=forget)[1]
        places = self._ids.searchsorted(dead["id"]).clip(max=count - 1)
        named = self._ids[places] == dead["id"]  # some are born and die between two looks
        order = np.concatenate([rows["id"][:living], dead["id"][named]]).argsort(kind="stable")
        inputs = np.concatenate([inputs, dead["inputs"][named]], dtype=np.float32).take(order, axis=0)
        earned = np.concatenate([earned, dead[self._field][named]])[order]
        return _Latest(inputs, earned, places[named].tolist(), rows[living:])

    def rewards(self, earned: np.ndarray) -> list[float]:
        before, self._earned = self._earned, earned
        return (earned - before).tolist()

    def drop(self, places: list[int]) -> list[str]:
        kept = np.ones(len(self.names), bool)
        kept[places] = False
        self._ids, self._earned = self._ids[kept], self._earned[kept]
        return [self.names.pop(place) for place in sorted(places, reverse=True)]

    def welcome(self, born: np.ndarray) -> list[str]:
        """A founder's rewards count from the end of set-up, and a child's from now."""
        names = [f"{self._role}_{self.named + number}" for number in range(len(born))]
        earned = map(self._founders.get, born["id"].tolist(), born[self._field].tolist())
        self.names, self.named = self.names + names, self.named + len(names)
        self._ids, self._earned = np.append(self._ids, born["id"]), np.append(self._earned, list(earned))
        return names


class ParallelEnv(Copyable, pettingzoo.ParallelEnv):
    """Play every agent of `roles`, by default of all kinds with channels. Other roles keep their brains.

    `possible_agents` grows as agents are born; `reserve` lists that many more of each role from the start. Until
    they are born, those are among `agents` with observations and rewards of 0, and their actions are not used.
    Options: `reward`, `discrete`, `ticks`, and those of `Scenario.world`, such as `set` and `brains`.
    """

    metadata = METADATA | {"name": "ecotope_v0"}

    def __init__(
        self,
        scenario: Scenario | str | Path,
        roles: str | Sequence[str] | None = None,
        *,
        reserve: int = 0,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._made_from(scenario, roles, reserve=reserve, render_mode=render_mode, **options)
        self._reserve = check_whole("`reserve`", reserve, 0, 10**7)
        scenario = load_scenario(scenario)
        roles = list(dict.fromkeys(as_names(roles or playable_kinds(scenario))))
        options |= {"arenas": 1, "events": True}
        self._game = Game(scenario, roles, True, render_mode=render_mode, **options)
        self.world, self.render_mode = self._game.world, render_mode
        self.agents: list[str] = []
        self.possible_agents: list[str] = []
        self._listed = dict.fromkeys(roles, 0)
        self._spaces: dict[tuple[str, str], Any] = {}
        self._rosters: dict[str, _Roster] = {}
        self._living: dict[str, Any] = {}  # each agent has False; a copy is far quicker to fill than a new dict
        self._unborn: dict[str, np.ndarray] = {}  # each has its observation
        self._episode: np.ndarray | None = None
        self._seed: int | None = None
        for role in roles:
            self._list(role, self.world.counts()[role] + reserve)

    def observation_space(self, agent: str) -> Any:
        return self._space("observation_space", agent)

    def action_space(self, agent: str) -> Any:
        return self._space("action_space", agent)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        self._episode = next_episodes(seed, 1, self._episode, np.random.default_rng())
        self._game.begin(self._episode)
        self._rosters = {role: _Roster(self.world, role, field) for role, field in self._game.rewards.items()}
        self._game.sense()
        observations: dict[str, np.ndarray] = {}
        for role, roster in self._rosters.items():
            observations |= self._welcome(role, roster.look().born)
        self._living = dict.fromkeys(observations, False)
        if seed is not None:
            self._seed = int(self._episode[0])
            for side, agent in self._spaces:
                if agent not in self._living:
                    self._seed_space(side, agent)
        if self._reserve:
            unborn = [agent for agent in self.possible_agents if agent not in observations]
            self._unborn = {agent: np.zeros(self.observation_space(agent).shape, np.float32) for agent in unborn}
        infos = self._add_unborn(observations)
        self._list_agents()
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        if self._episode is not None and not (self.agents or actions):  # SuperSuit's black_death ends episodes so
            return {}, {}, {}, {}, {}
        game, living = self._game, self._living
        game.act({role: self._outputs(role, roster.names, actions) for role, roster in self._rosters.items()})
        stopped, out_of_time = self.world.finished, self.world.tick >= game.ticks
        # Past the end, half a tick is run only for the last observations.
        final = {role: roster.look(forget=False) for role, roster in self._rosters.items()} if out_of_time else {}
        game.sense()
        observations, rewards, terminations, truncations = living.copy(), living.copy(), living.copy(), living.copy()
        for role, roster in self._rosters.items():
            latest = roster.look()
            counted = final.get(role, latest)
            observations.update(zip(roster.names, latest.inputs, strict=False))
            rewards.update(zip(roster.names, roster.rewards(counted.earned), strict=False))
            for agent in roster.drop(counted.dead) if counted.dead else ():
                terminations[agent] = True
                del living[agent]
            if len(latest.born) and not (stopped or out_of_time):
                for agent, inputs in self._welcome(role, latest.born).items():
                    observations[agent], rewards[agent] = inputs, 0.0
                    living[agent] = terminations[agent] = truncations[agent] = False
        if stopped or out_of_time:
            (terminations if stopped else truncations).update(dict.fromkeys(living, True))
            living.clear()
        infos = self._add_unborn(observations)
        rewards |= dict.fromkeys(self._unborn, 0.0)
        cut_short = out_of_time and any(truncations.values())
        terminations |= dict.fromkeys(self._unborn, not living and not cut_short)
        truncations |= dict.fromkeys(self._unborn, cut_short)
        if not living:
            self._rosters, self._unborn = {}, {}
            game.end()
        self._list_agents()
        return observations, rewards, terminations, truncations, infos

    def render(self) -> np.ndarray | None:
        return self._game.picture()

    def close(self) -> None:
        self.world.close()

    def _outputs(self, role: str, names: list[str], actions: Mapping[str, Any]) -> np.ndarray:
        try:
            listed = list(map(actions.__getitem__, names))
        except KeyError as error:
            raise EcotopeError(f"there is no action for {error}. Give one for each of `env.agents`.") from None
        return self._game.outputs(role, listed, len(names)).reshape(1, -1) if names else np.zeros((1, 0))

    def _welcome(self, role: str, born: np.ndarray) -> dict[str, np.ndarray]:
        names = self._rosters[role].welcome(born)
        self._list(role, self._rosters[role].named)
        for name in names:
            self._unborn.pop(name, None)
        return dict(zip(names, born["inputs"].astype(np.float32), strict=True))

    def _add_unborn(self, observations: dict[str, np.ndarray]) -> dict[str, dict]:
        """Give them their observations, and return everyone's infos."""
        infos: dict[str, dict] = {agent: {} for agent in observations}
        for agent, nothing in self._unborn.items():
            observations[agent], infos[agent] = nothing.copy(), {"unborn": True}
        return infos

    def _list_agents(self) -> None:
        if self._reserve:
            self.agents = [agent for agent in self.possible_agents if agent in self._living or agent in self._unborn]
        else:
            self.agents = list(self._living)

    def _list(self, role: str, count: int) -> None:
        self.possible_agents += [f"{role}_{number}" for number in range(self._listed[role], count)]
        self._listed[role] = max(self._listed[role], count)

    def _space(self, side: str, agent: str) -> Any:
        """Each agent has its own, so that seeding one leaves the others alone."""
        if (side, agent) not in self._spaces:
            role = agent.rpartition("_")[0]
            if role not in self._listed:
                raise EcotopeError(f"there is no agent {agent!r}. They are named like {next(iter(self._listed))}_0.")
            self._spaces[side, agent] = getattr(self._game, side)(role)
            self._seed_space(side, agent)
        return self._spaces[side, agent]

    def _seed_space(self, side: str, agent: str) -> None:
        """A caller cannot seed the spaces of agents that do not exist yet, so `reset`'s seed does."""
        if self._seed is not None:
            self._spaces[side, agent].seed(self._seed << 32 | zlib.crc32(f"{side} {agent}".encode()))
