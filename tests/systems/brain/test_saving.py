import dataclasses
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from ecotope.brains import Dense, Network, Scripted
from ecotope.ecs import EcotopeError, sensor, settings
from ecotope.systems.brain import brains_of, migrate

from .breeders import scenario

HERE = Path(__file__).parent


def saved(world):
    world.save(file := io.BytesIO())
    return file


def test_brains_their_memory_and_their_mutants_go_on_from_every_tick():
    options = {"arenas": 2, "debug": True, "lesions": {"neat.ear.sound": 0.5}}
    world, whole = scenario.world(5, **options), scenario.world(5, **options).step(9)
    for _ in range(8):
        world = scenario.load(saved(world.step(1)), debug=True)
    assert brains_of(world).mutants("neat")
    assert pickle.loads(pickle.dumps(world)).step(1).digest() == whole.digest()
    world.reset()
    assert world.step(9).digest() == whole.digest()


def test_living_brains_of_format_1_still_think_the_same():
    """If this fails, a family or `Brain` has changed. Convert the old form as it is loaded, and keep the file."""
    world = scenario.load(HERE / "format-1.snapshot", debug=True, lesions={"ear.sound": 0.5})
    then = json.loads((HERE / "format-1.json").read_text())
    ids = {kind: world[kind].id.copy() for kind in then}
    world.step(1)
    for kind, voices in then.items():
        rows = np.concatenate([world.changes(kind)[1], world.rows(kind)])
        now = dict(zip(rows["id"].tolist(), rows["voice.sound"].tolist(), strict=True))
        awake = [id for id in ids[kind].tolist() if str(id) in voices]
        assert awake and [now[id] for id in awake] == pytest.approx([voices[str(id)] for id in awake], abs=1e-5)


def test_brains_stay_with_their_kinds_when_those_change_places():
    world = scenario.world(debug=True).step(4)
    swapped = dataclasses.replace(scenario, kinds=dict(reversed(scenario.kinds.items())))
    loaded = swapped.load(saved(world), debug=True).step(1)
    expected = world.step(1)
    for kind in scenario.kinds:
        assert sorted(loaded[kind].voice.sound) == sorted(expected[kind].voice.sound)


def test_islands_are_joined_in_mid_run():
    islands = scenario.extend(systems=[migrate("dense", "neat")], set={"migration.every": 0, "migration.chance": 0.5})
    world = islands.world(arenas=2, debug=True).step(2).set({"migration.every": 1}).step(2)
    assert "python" in world.fork(events=True).step(1).events()["cause"]
    assert world.fork().step(2).digest() == world.step(2).digest()


def hum(inputs, outputs):
    outputs[0] = 0.25


def test_a_scripted_brain_is_code_that_a_file_needs_again():
    brains = {"dense": Scripted(hum)}
    world = scenario.world(brains=brains, debug=True).step(2)
    with pytest.raises(EcotopeError, match="scripted brain hum"):
        scenario.load(saved(world), debug=True)
    copies = [scenario.load(saved(world), brains=brains, debug=True), world.fork().fork()]
    assert {one.step(3).digest() for one in copies} == {world.step(3).digest()}


@sensor
class Eye:
    light: float


@settings
class Repacked(Dense):
    def build(self, genes, channels):
        network = super().build(genes, channels)
        return Network(network.parameters[::-1].copy(), network.state)


def test_what_living_brains_would_not_obey_is_refused():
    world = scenario.world(debug=True).step(2)
    with pytest.raises(EcotopeError, match="living brains keep"):
        world.set({"dense_brain.mutation_sigma": 1})
    with pytest.raises(EcotopeError, match="keeps its brains"):
        scenario.load(saved(world), brains={"dense": brains_of(world).genomes("dense")[0]})
    with pytest.raises(EcotopeError, match=r"differ in eye\.light"):
        scenario.extend(components={"neat": [Eye]}).load(saved(world), debug=True)
    with pytest.raises(EcotopeError, match="built other networks"):
        scenario.extend(brains={"dense": Repacked(hidden=2, recurrent=True)}).load(saved(world), debug=True)
