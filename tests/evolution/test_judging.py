"""A champion is judged in the world that it was trained for, and never without one of its senses."""

import dataclasses
import json

import esper
import numpy as np
import pytest

from ecotope import lab, systems
from ecotope.brains import Dense, Genome, Scripted
from ecotope.components import Brain, Score
from ecotope.ecs import EcotopeError, Entity, Kind, Scenario, actuator, array, column_system, sensor, settings, system
from ecotope.evolution import Arenas, Stage, Tournament, Training, Trial, evaluate, score, train
from ecotope.systems.brain import as_genomes
from ecotope.systems.brain.senses import senses_of


@settings
class Task:
    pay: float = 1.0
    bonus: float = 0.0
    sees: int = 1


@sensor
class Eye:
    light: float


@sensor
class Ear:
    bands: np.ndarray = array(2)


@actuator
class Leg:
    push: float


@system
def start(bug: Kind, rival: Kind):
    bug.spawn()
    rival.spawn()


@system
def look(me: Entity, eye: Eye):
    eye.light = me.age


@system(on="bug")
def earn(score: Score, task: Task, rival: Kind):
    score.value += task.pay + task.bonus
    for other in rival:
        score.value += other.leg.push


def pushing(force):
    def push(inputs, outputs):
        outputs[0] = force

    return Scripted(push)


def bugs(*stages, seeing=(), **training):
    return Scenario(
        kinds={"bug": [Eye, Ear, Brain, Leg, Score], "rival": [Brain, Leg]},
        setup=[start],
        systems=[*(seeing or [look.every("task.sees")]), systems.think, earn],
        ticks=2,
        measures={"score": "score.value"},
        brains={"bug": Dense(hidden=0), "rival": Dense(hidden=0)},
        champions={"rival": {"still": pushing(0.0), "weak": pushing(100.0), "strong": pushing(300.0)}},
        training=Training(stages or [stage()], held_out=2, **training),
    )


def stage(role="bug", fitness="score", **conditions):
    return Stage(role, fitness, 1, 4, 1, rescoring=1, **conditions)


def judged(scenario, **options):
    return evaluate(scenario, episodes=2, debug=True, **options).measures["score"].mean


LAST = stage(set={"task.pay": 5, "task.bonus": 2}, ticks=3, against={"rival": ["weak", "strong"]})


@pytest.mark.parametrize(
    ("trial", "expected"),
    [
        (None, 3 * (5 + 2 + 200)),
        (Trial("score"), 3 * (5 + 2 + 200)),
        (Trial(set={"task.pay": 1}), 3 * (1 + 2 + 200)),
        (Trial(ticks=1), 5 + 2 + 200),
        (Trial(against={"rival": "still"}), 3 * (5 + 2)),
    ],
)
def test_what_a_trial_does_not_say_comes_from_the_last_stage(trial, expected):
    scenario = bugs(stage(set={"task.pay": -9}, ticks=7), LAST, trials={"bug": trial} if trial else {})
    assert train(scenario, debug=True).held_out.measures["score"].mean == judged(scenario) == expected


def test_what_the_caller_asks_for_comes_before_the_stage():
    assert judged(bugs(LAST), set={"task.pay": 1}) == 3 * (1 + 2 + 200)
    assert judged(bugs(LAST), brains={"rival": "still"}) == 3 * (5 + 2)
    assert lab.evaluate(bugs(LAST), episodes=2, set={"task.pay": 1}, debug=True)["measures"]["score"]["mean"] == 609


def test_a_setting_that_no_trial_would_let_through_is_refused():
    with pytest.raises(EcotopeError, match=r"every Trial sets task\.pay"):
        judged(bugs(trials={"bug": Trial(set={"task.pay": 3})}), set={"task.pay": 4})


def test_a_tournament_keeps_what_both_stages_agree_on():
    both = {"set": {"task.pay": 1000}, "ticks": 3}
    stages = stage(**both), stage("rival", "alive", set=both["set"] | {"task.bonus": 1e6}, ticks=3)
    scenario = bugs(*stages, analyses={"match": Tournament("bug", "rival", "score")}).extend(
        measures={"alive": "alive"}
    )
    assert train(scenario, debug=True).analyses["match"]["values"] == [[pytest.approx(3000, abs=3)]]


@system
def look_if(me: Entity, eye: Eye, task: Task):
    if task.sees and me.age > 5:
        eye.light = 1.0


@system
def look_unless(me: Entity, eye: Eye, task: Task):
    if not task.sees:
        return
    eye.light = me.age


@system
def look_or_zero(me: Entity, eye: Eye, task: Task):
    eye.light = me.age if task.sees == 1 else 0


@system
def look_times(me: Entity, eye: Eye, task: Task):
    eye.light = task.sees * me.age


@system
def blink(eye: Eye, task: Task):
    if task.sees < 1:
        eye.light = 0.0


@system
def read(eye: Eye, ear: Ear, score: Score):
    score.value += eye.light + ear.bands[0]


def shine(other):
    other.eye.light = 1.0


@system
def light_up(bug: Kind):
    for other in bug:
        shine(other)


@column_system
def look_together(eye: Eye):
    np.add(eye.light, 1, out=eye.light)


class Lamp(esper.Processor):
    def process(self):
        for _, eye in esper.get_component(Eye):
            eye.light = 1.0


@pytest.mark.parametrize(
    "seeing",
    [
        [look.every("task.sees"), read, systems.blur_inputs],
        [look_if],
        [look_unless],
        [look_or_zero],
        [look_times],
        [look, blink],
        [Lamp(), blink],
        [light_up.every("task.sees")],
        [look_together.every("task.sees")],
    ],
)
def test_a_sense_is_off_however_a_setting_turns_it_off(seeing):
    scenario = bugs(seeing=seeing)
    assert senses_of(scenario, "bug") == ("eye.light",)
    assert senses_of(scenario.set({"task.sees": 0}), "bug") == ()


def test_a_sense_that_is_cleared_and_then_filled_is_on():
    assert senses_of(bugs(seeing=[blink, look]).set({"task.sees": 0}), "bug") == ("eye.light",)
    assert senses_of(bugs(seeing=[look, blink.every(2)]).set({"task.sees": 0}), "bug") == ("eye.light",)


def test_a_champion_is_not_played_without_a_sense_that_it_had(tmp_path):
    scenario = bugs()
    train(scenario, debug=True).champions["bug"].save(file := tmp_path / "bug.json")
    assert json.loads(file.read_text())["senses"] == ["eye.light"]
    blind, brains = scenario.set({"task.sees": 0}), {"bug": file}
    arenas = Arenas(blind, debug=True)
    (champion,) = as_genomes(blind, "bug", file)
    assert score(arenas, "bug", [dataclasses.replace(champion, senses=())], 1)["score"].tolist() == [[2]]
    for play in (
        lambda: judged(blind, brains=brains),
        lambda: blind.world(brains=brains, debug=True),
        lambda: score(arenas, "bug", [champion], 1),
    ):
        with pytest.raises(EcotopeError, match=r"sense eye\.light.*look is switched off \(task\.sees is 0\)"):
            play()
    with pytest.raises(EcotopeError, match="nothing fills it"):
        scenario.extend(remove="look").world(brains=brains, debug=True)
    assert judged(blind, brains=brains, lesions={"eye": 0}) == 2
    unseeing = train(blind, start=brains, debug=True).champions
    assert judged(blind, brains=unseeing) == judged(scenario, brains=unseeing) == 2


def test_a_trial_that_would_blind_the_champion_is_refused_before_training():
    with pytest.raises(EcotopeError, match=r"sense eye\.light"):
        train(bugs(trials={"bug": Trial(set={"task.sees": 0})}), watch=pytest.fail, debug=True)


@pytest.mark.parametrize(
    ("name", "changes", "sense"),
    [
        ("predator-prey-extras", {"predator.rays": 1}, "nearest.angle"),
        ("predator-prey-extras", {"prey.rays": 1}, "nearest.angle"),
        ("arms-race", {"prey.rays": 0}, "rays.closeness"),
    ],
)
def test_shipped_champions_are_refused_too(name, changes, sense):
    with pytest.raises(EcotopeError, match=f"trained with the sense {sense}"):
        lab.evaluate(name, set=changes, episodes=1, debug=True)


@pytest.mark.parametrize("name", ["arms-race", "grid-world", "grid-world-dense", "maze", "predator-prey"])
def test_shipped_champions_name_the_senses_of_their_scenario(name):
    scenario = lab.load_scenario(name)
    for role, champions in scenario.champions.items():
        assert Genome.load(next(iter(champions.values()))).senses == senses_of(scenario, role)
