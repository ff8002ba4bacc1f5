"""What the environments share: a world whose actions come from outside, its spaces, rewards and episodes."""

import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ...ecs import Data, EcotopeError, Kind, Scenario, WorldStep, system, unknown
from ...ecs.errors import check_whole
from ...ecs.model.systems import step_name
from ...ecs.world import MOST_TICKS
from ...systems.brain import roles_of
from ...systems.brain.migration import without_migration

METADATA = {"render_modes": ["rgb_array"], "render_fps": 30}


class Pause(WorldStep):
    """Marks where a learner acts. Rotating the schedule instead would shift the clock that its first half sees."""


@system
def obey(agents: Kind, actions: Data) -> None:
    """Fill the outputs of the oldest agents, as far as the actions go."""
    at = 0
    for agent in agents:
        if at == len(actions):
            return
        outputs = agent.outputs
        for i in range(len(outputs)):
            outputs[i] = actions[at + i]
        at += len(outputs)


def playable_kinds(scenario: Scenario) -> list[str]:
    """Those with inputs and outputs. Unlike a role that evolves, one that a learner plays needs no Brain."""
    roles = [kind for kind, rows in scenario.rows.items() if rows.channels("inputs") and rows.channels("outputs")]
    if not roles:
        raise EcotopeError("this scenario has no channels to learn with. Give a kind a @sensor and an @actuator.")
    return roles


def following(episodes: np.ndarray) -> np.ndarray:
    """The episodes that come next, by Knuth's linear congruence: none comes back before all others have."""
    return (episodes * 6364136223846793005 + 1442695040888963407) & (2**63 - 1)


def next_episodes(seed: Any, count: int, latest: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """A seed is the number of an episode, and one for many arenas counts up. An arena with None goes on by itself."""
    seeds = list(seed) if isinstance(seed, Iterable) else [seed] * count
    given = {arena: each for arena, each in enumerate(seeds) if each is not None}
    if len(seeds) != count or not all(isinstance(each, int | np.integer) and each >= 0 for each in given.values()):
        raise EcotopeError(f"the seed must be a whole number of at least 0, or one for each arena, not {seed!r}.")
    if latest is not None:
        episodes = following(latest)
    else:
        episodes = np.arange(count) + (rng.integers(2**62) if len(given) < count else 0)
    for arena, each in given.items():
        episodes[arena] = (int(each) + (0 if isinstance(seed, Iterable) else arena)) % 2**63
    return episodes


class Game:
    """Call `begin`, then `sense` and `act` in turn."""

    def __init__(
        self,
        scenario: Scenario,
        roles: Sequence[str],
        whole_roles: bool,
        *,
        reward: str | Mapping[str, str] | None = None,
        discrete: bool = False,
        ticks: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """With `whole_roles`, no agent of theirs needs a brain. `options` are those of `Scenario.world`."""
        for role in (*roles, *(reward if isinstance(reward, Mapping) else ())):
            if role not in playable_kinds(scenario):
                raise EcotopeError(unknown("role", role, playable_kinds(scenario)))
        if render_mode not in (None, "rgb_array"):
            raise EcotopeError(f"render_mode is 'rgb_array' or None, not {render_mode!r}.")
        self.ticks = check_whole("an episode's ticks", scenario.ticks if ticks is None else ticks, 1, MOST_TICKS)
        if max_episode_steps not in (None, -1):  # Gymnasium's name for a further limit
            self.ticks = min(self.ticks, check_whole("max_episode_steps", max_episode_steps, 1, 2**63))
        self.rewards = {
            role: _rewarded_field(scenario, role, reward.get(role) if isinstance(reward, Mapping) else reward)
            for role in roles
        }
        """The field whose change is each role's reward."""
        self._discrete, self._render_mode = discrete, render_mode
        self._widths = {role: len(scenario.rows[role].channels("outputs")) for role in roles}
        self._one_hot = {role: np.eye(width) for role, width in self._widths.items() if discrete}
        self._actions: dict[str, Any] = dict.fromkeys(roles, np.zeros((0, 0)))  # the world reads these in place
        self._pause = Pause()
        self._halves: Iterator[None] | None = None
        played = scenario.extend(
            systems=[self._pause, *(obey.using(agents=role, actions=f"{role}_actions") for role in roles)],
            measures={f"{role}_reward": field for role, field in self.rewards.items()},  # keeps the dead founders
            **_place_to_act(scenario, roles),
        )
        thinkers = [role for role in roles if _thinks(scenario) and role in roles_of(scenario)]
        idle = dict.fromkeys(role for role in thinkers if whole_roles or role not in scenario.brains)
        options["brains"] = idle | dict(options.get("brains") or {})
        self.world = played.world(**{"series": False, **without_migration(scenario), **options})

    def observation_space(self, role: str) -> spaces.Box:
        return spaces.Box(-np.inf, np.inf, self.world.scenario.rows[role].dtype["inputs"].shape, np.float32)

    def action_space(self, role: str) -> spaces.Space[Any]:
        width = self._widths[role]
        return spaces.Discrete(width) if self._discrete else spaces.Box(-1.0, 1.0, (width,), np.float32)

    def begin(self, episodes: np.ndarray, only: Any = None) -> None:
        """Set up all arenas, or `only` some, between two ticks."""
        self._halves = None
        self.world.reset(episodes, only=only)
        self.world.step(0)

    def sense(self) -> None:
        """Run the next tick until the inputs are ready."""
        halves = self.world.step_in_halves(self._pause)
        next(halves)
        self._halves = halves

    def act(self, outputs: Mapping[str, np.ndarray]) -> None:
        """Run the rest of the tick with each role's outputs: a row for each arena, its agents end to end."""
        if self._halves is None:
            raise EcotopeError("no episode is under way. Call reset() first.")
        halves, self._halves = self._halves, None
        for role, values in outputs.items():
            if values.shape[1] > self._actions[role].shape[1]:
                self._actions[role] = np.zeros(values.shape)
                self.world.provide(f"{role}_actions", self._actions[role], per_arena=True)
            self._actions[role][:, : values.shape[1]] = values
        next(halves)
        if self.world.observers:
            self.world.step(0)

    def end(self) -> None:
        """Refuse to `act` until another episode has begun."""
        self._halves = None

    def outputs(self, role: str, actions: Any, count: int) -> np.ndarray:
        """A row of outputs for each of `count` actions, or an error if one is not valid."""
        width = self._widths[role]
        try:
            if self._discrete:
                listed = actions.tolist() if isinstance(actions, np.ndarray) else actions
                # An unsigned array refuses fractions and negative numbers, and is the quickest to fill.
                actions = self._one_hot[role].take(array.array("I", listed), axis=0)
            given = np.asarray(actions, dtype=float)
            if given.shape == (count, width) and (self._discrete or np.isfinite(given).all()):
                return given
        except (TypeError, ValueError, IndexError, OverflowError):
            pass
        names = ", ".join(self.world.scenario.rows[role].channels("outputs"))
        wanted = f"a whole number from 0 to {width - 1}" if self._discrete else f"{width} finite numbers"
        many = f", and {count} of them are needed" if count > 1 else ""
        raise EcotopeError(f"an action of {role!r} is {wanted} ({names}){many}.")

    def picture(self, arena: int = 0) -> np.ndarray | None:
        return np.array(self.world.picture(arena=arena).convert("RGB")) if self._render_mode else None


def _rewarded_field(scenario: Scenario, role: str, wanted: str | None) -> str:
    rows = scenario.rows[role]
    fields = {name: name for name in ("alive", *rows.columns) if not rows.dtype[name].shape}
    measures = {name: field for name, field in scenario.measures_of(role).items() if field in fields}
    if wanted is None and not measures:
        raise EcotopeError(f'{role!r} has no measure to be rewarded by. Name a field: reward="component.field".')
    wanted = wanted or ("score" if "score" in measures else next(iter(measures)))
    if wanted not in fields | measures:
        raise EcotopeError(f"the reward of {role!r} is an {unknown('measure or field', wanted, measures | fields)}")
    return (fields | measures)[wanted]


def _thinks(scenario: Scenario) -> bool:
    return "think" in map(step_name, scenario.systems)


def _place_to_act(scenario: Scenario, roles: Sequence[str]) -> dict[str, Any]:
    """Just after `think`; without it, before the first system that asks for one of the roles' actuators."""
    if _thinks(scenario):
        return {"after": "think"}
    parts = [part for role in roles for part in scenario.rows[role].components]
    actuators = [part for part in parts if getattr(part, "__channels__", None) == "outputs"]
    for step in scenario.systems:
        if any(parameter.type in actuators for parameter in getattr(step, "parameters", ())):
            return {"before": step}
    raise EcotopeError("it is not clear where in a tick the actions belong. Put `systems.think` there.")
