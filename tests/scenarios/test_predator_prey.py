import json
import random
from pathlib import Path

import numpy as np
import pytest

from benchmarks.peers import plain_predator_prey as plain
from ecotope.components import Heading, Position
from ecotope.evolution import evaluate
from ecotope.scenarios.predator_prey import CHASE, HUNT, scenario

CASES = json.loads((Path(__file__).parents[1] / "vectors/sensing_vectors.json").read_text())["cases"]
SCRIPTED = {"predator": "scripted", "prey": "scripted"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_sensing_matches_the_vectors(case):
    role, observer = case["role"], case["observer"]
    settings = {"predator.count": 0, "prey.count": 0, "contact.body": 0}
    world = scenario.world(set=settings, brains={"predator": None, "prey": None})
    world.spawn(role, Position(observer["x"], observer["y"]), Heading(observer["heading"]))
    ids = [world.spawn("prey" if role == "predator" else "predator", Position(*place)) for place in case["targets"]]
    seen = world.step()[role]
    assert seen.inputs[0] == pytest.approx(case["inputs"], abs=1e-9)
    assert seen.target.id[0] == (0 if case["target_index"] is None else ids[case["target_index"]])


def play_beside_the_reference(conditions, brains, policies, arenas, hunger=True):
    """Both start from the thesis's held-out arenas. Gives our measures and the reference's agents."""
    settings = conditions["set"] | ({} if hunger else {"appetite.period": 0})
    world = scenario.world(set=settings, brains=brains, arenas=arenas)
    theirs = {"predator": [], "prey": []}
    for arena in range(arenas):
        rng = random.Random(1_000_000 + arena)
        teams = {role: plain.spawn(rng, [policies[role]] * plain.TEAM[role]) for role in theirs}
        for role, team in teams.items():
            ours = world.columns(role, arena)
            ours.position.x, ours.position.y, ours.heading.degrees = np.array([(a.x, a.y, a.heading) for a in team]).T
            theirs[role].append(team)
        plain.episode(teams["predator"], teams["prey"], conditions["ticks"], hunger)
    world.step(conditions["ticks"])
    return {role: world.measures(role) for role in theirs}, theirs


def column(teams, name):
    return np.array([[getattr(agent, name) for agent in team] for team in teams], dtype=float)


def test_the_scripted_hunter_eats_exactly_what_the_reference_does():
    policies = {"predator": plain.pursue, "prey": None}
    ours, theirs = play_beside_the_reference(HUNT, SCRIPTED | {"prey": None}, policies, 100)
    assert (ours["predator"]["meals"] == column(theirs["predator"], "meals")).all()
    assert ours["predator"]["meals"].mean() == pytest.approx(3.262)


@pytest.mark.parametrize("hunger", [True, False])
def test_a_chase_gives_every_agent_the_score_of_the_reference(hunger):
    ours, theirs = play_beside_the_reference(
        CHASE, SCRIPTED, {"predator": plain.pursue, "prey": plain.flee}, 12, hunger
    )
    for role in theirs:
        assert ours[role]["score"] == pytest.approx(column(theirs[role], "score"), abs=1e-6)
        assert (ours[role]["survival"] == column(theirs[role], "alive")).all()


def test_two_predators_share_one_prey():
    world = scenario.world(set={"predator.count": 0, "prey.count": 0}, brains={"predator": None, "prey": None})
    for kind, x in ("predator", 90), ("predator", 119), ("predator", 120), ("prey", 100):
        world.spawn(kind, Position(x, 50))
    world.step()
    assert list(world["predator"].hunger.meals) == [1, 1, 0]
    assert world.counts()["prey"] == 0


def test_children_come_only_at_breeding_times_and_start_afresh():
    world = scenario.world(2, set={"breeding.period": 50, "prey.birth": 1, "predator.count": 0}, events=True).step(100)
    events = world.events()
    assert dict(zip(*np.unique(events["tick"], return_counts=True), strict=True)) == {0: 20, 50: 20, 100: 40}
    prey = world.entities("prey")
    child = prey["born"] == 100
    parents = np.searchsorted(prey["id"], prey["parent"][child])
    assert (prey["score.value"][child] == 0).all()
    assert (prey["position.x"][child] == prey["position.x"][parents]).all()


def test_the_shipped_champions_pass_the_yardsticks():
    measures = evaluate(scenario, episodes=150, seed=31).measures
    assert measures["meals"].mean >= 3.0
    assert measures["survival"].mean >= 0.75


def test_one_digest_as_plain_python_and_on_threads():
    small = scenario.scaled(4).set({"breeding.period": 7})
    assert small.world(1, debug=True).step(20).digest() == small.world(1).step(20).digest()
    large = scenario.scaled(1200).set({"breeding.period": 7})
    assert large.world(1, threads=1).step(15).digest() == large.world(1, threads=2).step(8).step(7).digest()


def test_a_clump_with_stragglers_gives_one_result_on_any_number_of_threads():
    digests = set()
    for threads in (1, 2, 5):
        world = scenario.scaled(1000).set({"prey.radius": 5, "contact.body": 0.01}).world(3, threads=threads)
        prey = world["prey"].position
        prey.x[50:], prey.y[50:] = prey.x[50:] / 200, prey.y[50:] / 200
        hunters = world["predator"].position
        hunters.x[50:], hunters.y[50:] = hunters.x[50:] / 100, hunters.y[50:] / 100
        digests.add(world.step(4).digest())
        assert world._storage.root(0).kind_prey._tree._boxes.capacity > 0
    assert len(digests) == 1
