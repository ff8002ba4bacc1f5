"""The Gymnasium and PettingZoo environments, against those projects' own tests and against plain worlds."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from ecotope.brains import Scripted
from ecotope.components import Energy, Score
from ecotope.ecs import EcotopeError, Entity, Kind, Scenario, actuator, column_system, sensor, system
from ecotope.lab.rl import Env, ParallelEnv, VectorEnv
from ecotope.scenarios import grid_world, predator_prey, wolf_sheep
from ecotope.scenarios.predator_prey import flee, pursue

pytestmark = pytest.mark.filterwarnings("ignore:.*Box observation space m..imum value is")

GRID = grid_world.scenario
# Births, kills and starvation all happen within a hundred ticks.
BUSY = predator_prey.scenario.set(
    {"breeding.period": 25, "appetite.period": 12, "space.width": 400, "space.height": 300, "breeding.hunger": 0}
)
RULES = {"predator": pursue, "prey": flee}
SCRIPTED = {"predator": "scripted", "prey": "scripted"}


def forage(inputs, outputs):
    forward = inputs[2] > 0.5 or 0.5 < inputs[0] < 1.06
    outputs[0], outputs[1], outputs[2] = not forward, 0, forward


def action(rule, observation, width):
    outputs = np.zeros(width)
    rule(observation, outputs)
    return outputs


def play(env, rule, seed):
    observation, rewards, ended = env.reset(seed=seed)[0], [], False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(action(rule, observation, env.action_space.shape[0]))
        rewards.append(reward)
        ended = terminated or truncated
    return rewards, terminated


@pytest.mark.parametrize("discrete", [False, True])
def test_gymnasium_checks_pass(discrete):
    env = gymnasium.make("ecotope/Scenario-v0", scenario="grid-world", discrete=discrete)
    assert env.spec.nondeterministic is False  # or the checker skips its seed tests
    check_env(env.unwrapped)


def test_an_episode_is_the_life_that_a_brain_would_have():
    env, endings = Env(GRID, ticks=700), set()
    for seed in range(12):
        rewards, terminated = play(env, forage, seed)
        world = GRID.world(episode=seed, brains={"agent": Scripted(forage)}).step(700)
        assert (sum(rewards), len(rewards)) == (world.measures("agent")["score"][0, 0], world.tick)
        assert terminated == world.finished
        endings.add(terminated)
    assert endings == {True, False}


def test_one_of_a_team_plays_among_brains():
    """Prey are rewarded before `think`, and predators starve by the clock: a shifted tick would show."""
    env = Env(BUSY, "prey", brains=SCRIPTED, ticks=60)
    for seed in range(8):
        rewards, terminated = play(env, flee, seed)
        measures = BUSY.world(episode=seed, brains=SCRIPTED).step(60).measures("prey")
        assert sum(rewards) == pytest.approx(measures["score"][0, 0])
        assert terminated == (measures["survival"][0, 0] == 0)


@pytest.mark.parametrize("options", [{"scenario": GRID, "ticks": 30}, {"scenario": BUSY, "role": "prey", "ticks": 20}])
def test_the_vector_env_equals_gymnasiums_own(options):
    native, synced = (
        gymnasium.make_vec("ecotope/Scenario-v0", 5, vectorization_mode=mode, **options)
        for mode in ("vector_entry_point", "sync")
    )
    assert isinstance(native, VectorEnv)
    assert (native.observation_space, native.action_space) == (synced.observation_space, synced.action_space)
    np.testing.assert_array_equal(native.reset(seed=3)[0], synced.reset(seed=3)[0])
    native.action_space.seed(0)
    endings = np.zeros(2)
    for _ in range(200):
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), synced.step(actions)
        for mine, wanted in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_array_equal(mine, wanted, strict=True)
        endings += ours[2].sum(), ours[3].sum()
    assert endings.all()
    np.testing.assert_array_equal(native.reset()[0], synced.reset()[0])


def test_threads_change_nothing():
    results = []
    for threads in (1, 3):
        env = VectorEnv(GRID, num_envs=64, discrete=True, threads=threads)
        env.reset(seed=1)
        env.action_space.seed(1)
        results.append([env.step(env.action_space.sample())[0] for _ in range(60)])
    np.testing.assert_array_equal(*results)


@pytest.mark.filterwarnings("ignore:No agents present but not all possible_agents")
@pytest.mark.filterwarnings("error:Live agent was not given", "error:Agent was given")
@pytest.mark.parametrize("options", [{}, {"discrete": True, "reserve": 50}])
def test_pettingzoo_checks_pass(options):
    parallel_api_test(ParallelEnv(BUSY, ticks=100, **options), num_cycles=120)
    parallel_seed_test(lambda: ParallelEnv(BUSY, ticks=100, **options))


@pytest.mark.parametrize("seed", range(4))
def test_agents_are_born_and_die_as_in_a_world_of_brains(seed):
    env = ParallelEnv(BUSY, ticks=90)
    observations, _ = env.reset(seed=seed)
    returns, dead = dict.fromkeys(env.agents, 0.0), set()
    while env.agents:
        actions = {name: action(RULES[name.partition("_")[0]], observations[name], 2) for name in env.agents}
        observations, rewards, terminations, truncations, _ = env.step(actions)
        returns = {name: returns.get(name, 0.0) + rewards.get(name, 0.0) for name in returns | rewards}
        dead |= {name for name, died in terminations.items() if died}
    world = BUSY.world(episode=seed, brains=SCRIPTED, events=True).step(90)
    events = world.events()
    assert len(returns) == (events["event"] == "birth").sum() > 25
    assert len(dead) == (events["event"] == "death").sum() > 0
    assert sum(truncations.values()) == sum(world.counts().values())
    assert set(returns) == set(env.possible_agents)
    for role in RULES:
        scores = world.measures(role)["score"][0]
        assert [returns[f"{role}_{seat}"] for seat in range(len(scores))] == pytest.approx(scores)


def test_an_episode_ends_with_its_last_agent():
    env = ParallelEnv(BUSY, discrete=True, set={"breeding.period": 0, "prey.count": 0})
    assert list(env.reset(seed=0)[0]) == env.possible_agents == [f"predator_{n}" for n in range(5)]
    while env.agents:
        _, rewards, terminations, truncations, _ = env.step(dict.fromkeys(env.agents, 0))
    assert env.world.tick == 4 * 12 - 1  # they starve before they would think again
    assert list(rewards.values()) == [-30] * 5 and all(terminations.values()) and not any(truncations.values())
    assert env.step({}) == ({},) * 5
    with pytest.raises(EcotopeError, match="Call reset"):
        env.step({"predator_0": 0})


@pytest.mark.parametrize("reserve", [0, 50])
def test_the_seed_reaches_the_spaces_of_early_newborns(reserve):
    early = {"breeding.period": 2, "contact.body": 0}
    parallel_seed_test(lambda: ParallelEnv(BUSY, set=early, ticks=6, reserve=reserve))
    env, samples = ParallelEnv(BUSY, set=early, reserve=reserve), []
    for seed in 1, 1, 2:
        env.reset(seed=seed)
        samples.append(env.action_space("prey_20").sample().tolist())
    assert samples[0] == samples[1] != samples[2]


def test_reserved_agents_wait_with_nothing_and_change_nothing():
    plain, reserved = (ParallelEnv(BUSY, "prey", discrete=True, ticks=60, reserve=count) for count in (0, 40))
    plain.reset(seed=1)
    assert list(reserved.reset(seed=1)[0]) == reserved.agents == reserved.possible_agents
    while plain.agents:
        wanted, (*got, infos) = (env.step(dict.fromkeys(env.agents, 0)) for env in (plain, reserved))
        unborn = [agent for agent, info in infos.items() if info.get("unborn")]
        assert not any(got[0][agent].any() or got[1][agent] for agent in unborn)
        np.testing.assert_equal([{a: v for a, v in part.items() if a not in unborn} for part in got], wanted[:4])
    assert 0 < len(unborn) < 40 and not reserved.agents
    assert all(got[3][agent] and not got[2][agent] for agent in unborn)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    "make",
    [
        lambda: Env("grid-world", discrete=True, debug=True),
        lambda: VectorEnv(GRID, num_envs=2, set={"food.count": 3}, debug=True),
        lambda: ParallelEnv(BUSY, "prey", reserve=2, brains={"predator": Scripted(pursue)}, debug=True),
        lambda: Env(CASINO, reward="energy.value", debug=True),
    ],
)
def test_a_copy_plays_the_same_episodes_in_a_world_of_its_own(make, copied):
    env = make()
    twin = copied(env)
    np.testing.assert_equal(twin.reset(seed=4), env.reset(seed=4))
    assert twin.world is not env.world and twin.world.digest() == env.world.digest()


def test_a_step_limit_and_a_list_of_seeds_mean_what_they_do_to_gymnasium():
    native, synced = (
        gymnasium.make_vec("ecotope/Scenario-v0", 2, vectorization_mode=mode, scenario=GRID, max_episode_steps=3)
        for mode in ("vector_entry_point", "sync")
    )
    assert native.reset(seed=[1, None])[0][0].tolist() == synced.reset(seed=[1, None])[0][0].tolist()
    for seed in [5, 9], [None, 2]:
        np.testing.assert_equal(native.reset(seed=seed)[0], synced.reset(seed=seed)[0])
    for expected in False, False, True:
        assert [envs.step(np.zeros((2, 3)))[3].tolist() for envs in (native, synced)] == [[expected] * 2] * 2


def test_pictures():
    env = Env(GRID, render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert frame.dtype == np.uint8 and frame.shape[2] == 3 and len(np.unique(frame.reshape(-1, 3), axis=0)) > 4


@sensor
class Clock:
    age: float


@actuator
class Bet:
    stake: float


@system
def enter(player: Kind) -> None:
    player.spawn().energy.value = 7


@system
def look(me: Entity, clock: Clock) -> None:
    clock.age = me.age


@column_system
def pay(bet: Bet, energy: Energy) -> None:
    energy.value += bet.stake


CASINO = Scenario(kinds={"player": [Clock, Bet, Energy, Score]}, setup=[enter], systems=[look, pay], ticks=2)


def test_a_scenario_needs_only_channels():
    env = Env(CASINO, reward="energy.value", debug=True)
    assert env.reset(seed=0)[0] == [1]
    assert env.step([0.5]) == ([2], 0.5, False, False, {})
    env.world["player"].energy.value += 10
    assert env.step([-2]) == ([3], 8, False, True, {})
    with pytest.raises(EcotopeError, match="Call reset"):
        env.step([0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Env(wolf_sheep.scenario), "no channels"),
        (lambda: Env("grid-wrold"), "grid-world"),
        (lambda: Env(BUSY), "role='predator' or role='prey'"),
        (lambda: ParallelEnv(BUSY, "pray"), "Did you mean 'prey'"),
        (lambda: Env(GRID, reward="scores"), "Did you mean 'score'"),
        (lambda: Env(GRID, reward="choices"), "unknown measure or field"),
        (lambda: Env(CASINO), "no measure"),
        (lambda: Env(GRID, ticks=0), "ticks must be a whole number from 1"),
        (lambda: Env(GRID, render_mode="human"), "rgb_array"),
        (lambda: Env(GRID).step([0, 0, 1]), "Call reset"),
        (lambda: Env(BUSY, "prey", set={"prey.count": 0}).reset(), "made no 'prey'"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(EcotopeError, match=message):
        make()


@pytest.mark.parametrize(
    ("discrete", "bad"), [(False, [0, 1]), (False, [0, np.nan, 1]), (False, "go"), (True, 3), (True, -1), (True, 0.5)]
)
def test_a_bad_action_is_refused_and_the_episode_goes_on(discrete, bad):
    env = Env(GRID, discrete=discrete)
    env.reset(seed=0)
    with pytest.raises(EcotopeError, match=r"moves\.cw, moves\.ccw, moves\.forward"):
        env.step(bad)
    env.step(env.action_space.sample())
    assert env.world.tick == 1


def test_a_missing_action_is_named():
    env = ParallelEnv(BUSY)
    env.reset(seed=0)
    with pytest.raises(EcotopeError, match="no action for 'predator_0'"):
        env.step({})
