"""Fifty idioms that were written down before anyone looked at what compiles."""

import inspect

import pytest

from ecotope.ecs import Entity, Grid, Kind, Position, Random, Scenario, Space, component, settings, system
from ecotope.ecs.views.view import out_of_line

from . import idioms

IDIOMS = {name: f for name, f in vars(idioms).items() if inspect.isfunction(f) and f.__module__ == idioms.__name__}


@component
class Answer:
    value: float


@settings
class Pick:
    case: int = 0


@system
def fill(people: Kind, rng: Random):
    for born in people.scatter(30):
        new = born.self
        new.wealth, new.opinion, new.party = rng.integer(20) / 2, rng.uniform(), rng.integer(3)
        new.stage, new.sick = rng.choice((idioms.Stage.EGG, idioms.Stage.LARVA, idioms.Stage.ADULT)), rng.chance(0.4)
        for place in range(len(new.memory)):
            new.memory[place] = rng.integer(4)


@pytest.fixture(scope="module")
def scenario():
    text = "def ask(me: Entity, answer: Answer, people: Kind, space: Space, rng: Random, pick: Pick):\n"
    for case, name in enumerate(IDIOMS):
        text += f"    if pick.case == {case}: answer.value = float({name}(me, people, space, rng))\n"
    names = {part.__name__: part for part in (Entity, Answer, Kind, Space, Random, Pick)}
    names |= {"__name__": "asking", **{name: out_of_line(function) for name, function in IDIOMS.items()}}
    exec(text, names)
    kinds = {"people": [Position, idioms.Self, Answer]}
    return Scenario(kinds=kinds, space=Grid(9, 9), setup=[fill], systems=[system(names["ask"])])


@pytest.mark.parametrize(("case", "name"), list(enumerate(IDIOMS)))
def test_compiled_it_gives_what_python_gives(scenario, case, name):
    compiled, plain = (scenario.world(case, debug=debug, set={"pick.case": case}).step() for debug in (False, True))
    assert compiled["people"].answer.value.tolist() == plain["people"].answer.value.tolist()
    assert compiled.digest() == plain.digest()
