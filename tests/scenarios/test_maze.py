"""Walls, rangefinders and driving; novelty search; and the maze and its archive."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from ecotope import systems
from ecotope.brains import Genome
from ecotope.ecs import EcotopeError
from ecotope.evolution import Novelty, Trainer, evaluate, train
from ecotope.scenarios import maze
from ecotope.systems.brain import channels_of

DOCS = Path(__file__).parents[2] / "docs"
WALLS = np.array(maze.WALLS, dtype=float)


def side(a, b, point):
    return np.sign((b - a).conjugate().real * (point - a).imag + (b - a).conjugate().imag * (point - a).real)


def crosses_a_wall(starts, ends):
    """For places as complex numbers, by the sides that each line's ends lie on."""
    a, b = WALLS[:, 0] + 1j * WALLS[:, 1], WALLS[:, 2] + 1j * WALLS[:, 3]
    p, q = starts[..., None], ends[..., None]
    return ((side(a, b, p) != side(a, b, q)) & (side(p, q, a) != side(p, q, b))).any(axis=-1)


def poses(world):
    rows, _ = world.gather("robot")
    return rows["position.x"] + 1j * rows["position.y"], rows["heading.degrees"], rows["ranges.nearness"]


@pytest.mark.parametrize("speed", [3, 40])
def test_random_robots_sense_the_walls_and_never_pass_one(speed):
    family, channels = maze.scenario.brains["robot"], channels_of(maze.scenario, "robot")
    rng, travelled = np.random.default_rng(speed), 0
    for seed in range(8):
        brain = Genome(family, family.make(channels, rng), channels)
        world = maze.scenario.world(seed, arenas=4, brains={"robot": brain}, set={"driving.speed": speed})
        for _ in range(80):
            before, heading, _ = poses(world)
            running = ~world.stopped
            after, _, nearness = poses(world.step())
            assert not crosses_a_wall(before, after).any() and (abs(after - before) <= speed + 1e-9).all()
            travelled += abs(after - before).sum()
            rays = np.exp(1j * np.radians(heading[:, None] + [-90, -45, 0, 45, 90]))[running]
            origin, distance = before[running, None], 100 * (1 - nearness[running])
            assert not crosses_a_wall(origin, origin + rays * (distance - 1e-6)).any()
            assert crosses_a_wall(origin, origin + rays * (distance + 1e-6))[distance < 100].all()
    assert travelled > 1000


def test_a_wall_needs_four_numbers():
    broken = maze.scenario.extend(setup=[systems.raise_walls.using(lines=np.ones(6))])
    with pytest.raises(EcotopeError, match="four numbers"):
        broken.world(debug=True)


def test_novelty_is_the_mean_distance_to_the_nearest_of_generation_and_archive():
    rng, novelty, archive = np.random.default_rng(0), Novelty(["place", "z"], neighbours=4, archived=2), []
    for size in 1, 3, 20, 20:
        measures = {"place": rng.integers(3, size=(size, 2, 2)), "z": rng.random((size, 2))}
        points = [[*measures["place"][i].mean(axis=0), measures["z"][i].mean()] for i in range(size)]
        expected = []
        for i, point in enumerate(points):
            distances = sorted(np.linalg.norm(np.subtract(point, o)) for o in points[:i] + points[i + 1 :] + archive)
            expected.append(np.mean(distances[:4] or [0]))
        np.testing.assert_allclose(novelty(measures), expected)
        archive += [points[i] for i in np.argsort(expected)[::-1][:2]]
    assert novelty.archive == archive


def test_novelty_adds_its_bonus_and_refuses_nonsense():
    measures = {"x": np.array([[0.0], [3.0]]), "won": np.array([[1.0], [0.0]]), "lost": np.full((2, 1), np.nan)}
    assert Novelty("x", bonus={"won": 10})(measures).tolist() == [13, 3]
    for message, attempt in {
        "unknown measure 'wan'": lambda: Novelty("x", bonus={"wan": 1})(measures),
        "NaN": lambda: Novelty("lost")(measures),
        "at least one": lambda: Novelty([]),
        "neighbours": lambda: Novelty("x", neighbours=0),
    }.items():
        with pytest.raises(EcotopeError, match=message):
            attempt()


def test_novelty_search_resumes_exactly():
    counts, saved = {"generations": 6, "population": 30}, None
    for _ in range(6):
        trainer = Trainer(maze.scenario, 3, **counts)
        if saved:
            trainer.restore(json.loads(saved))
        trainer.step()
        saved = json.dumps(trainer.save())
    assert trainer.digest == train(maze.scenario, 3, **counts).digest


def test_novelty_finds_the_way_and_fitness_is_trapped_behind_the_wall():
    def results(search):
        scenario = maze.scenario.set({"training.search": search})
        return [train(scenario, seed, generations=60).held_out.measures for seed in range(4)]

    trapped = [measures for measures in results("fitness") if measures["arrived"].mean == 0]
    assert sum(measures["arrived"].mean > 0.5 for measures in results("novelty")) >= 3
    assert trapped and min(measures["distance"].mean for measures in trapped) < 30


def test_the_shipped_robot_arrives_and_needs_its_rangefinders():
    assert evaluate(maze.scenario).measures["arrived"].mean > 0.9
    assert evaluate(maze.scenario, lesions={"nearness": 0}).measures["arrived"].mean < 0.1


def test_the_python_on_the_mazes_page_runs():
    page = (DOCS / "experiments/maze.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), names)
    assert train(names["mine"], generations=2, population=10).history[-1]["best"] > 0
