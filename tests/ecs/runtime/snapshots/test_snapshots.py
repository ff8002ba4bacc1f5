import copy
import dataclasses
import enum
import json
import pickle
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import esper
import numpy as np
import pyarrow
import pytest
from numpy.testing import assert_equal

from ecotope.ecs import (
    CannotSave,
    EcotopeError,
    Grid,
    Kind,
    Plugin,
    Position,
    Scenario,
    World,
    WorldStep,
    component,
    optional,
    settings,
    system,
    total,
)
from ecotope.ecs.runtime.snapshots import archive, saving

from . import village
from .village import Purse, Town, scenario

HERE = Path(__file__).parent


def made(seed=1, **options):
    return scenario.world(seed, arenas=3, events=True, **options)


def everything(world):
    tables = [world.series(None), world.events(None), world.entities("person", None), world.links("ties", None)]
    return [world.digest(), world.agent_steps, world.measures("person"), *tables]


@pytest.fixture
def file(tmp_path):
    made().step(9).save(tmp_path / "village.snapshot")
    return tmp_path / "village.snapshot"


def test_a_loaded_world_goes_on_as_the_saved_one_in_either_mode_and_in_a_new_process(file):
    whole = made().step(25)
    assert whole.counts()["person"] > 10 and len(whole.links("ties")["source"])
    assert_equal(everything(scenario.load(file).step(16)), everything(whole))
    assert_equal(everything(scenario.load(file, debug=True).step(16)), everything(whole))
    code = f"from {village.__name__} import scenario; print(scenario.load({str(file)!r}).step(16).digest())"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=HERE.parents[3])
    assert printed.stdout.strip() == whole.digest(), printed.stderr


def test_copies_are_independent_and_saving_changes_nothing():
    world, whole = made().step(5), made().step(20)
    world.events(1, clear=True)
    copies = [world.fork(), copy.deepcopy(world), pickle.loads(pickle.dumps(world.fork(debug=True)))]
    copies[0].fork().step(3)["person"].purse.coins[:] = 0
    world.step(15)
    assert world.digest() == whole.digest() and len(world.events(1)["id"]) < len(whole.events(1)["id"])
    for one in copies:
        assert_equal(everything(one.step(15)), everything(world))


def test_a_seed_gives_new_luck_that_repeats():
    world = made(seed=1).step(5)
    digests = [world.fork(seed).step(5).digest() for seed in (None, 1, 2, 3)]
    assert len(set(digests)) == 4 and world.fork(2).digest() == world.digest()
    assert world.fork(2).step(2).fork().step(3).digest() == digests[2]


def test_arenas_that_are_stopped_or_not_set_up_and_tables_of_many_parts(monkeypatch):
    monkeypatch.setattr(saving, "PART_BYTES", 1)
    world = made(set={"rules.founders": 200}).step(2)
    world.stop([0])
    world.reset(7, only=[2])
    assert_equal(everything(world.fork().step(4)), everything(world.step(4)))
    assert World(scenario, 4).fork().step(3).digest() == scenario.world(4).step(3).digest()


def test_any_arrow_reader_finds_the_fields_by_name(file):
    with zipfile.ZipFile(file) as zipped:
        table = pyarrow.ipc.open_file(zipped.read("living/person/0000000.arrow")).read_all().to_pydict()
    world = made().step(9)
    assert table["purse.coins"] == world.entities("person", None)["purse.coins"].tolist()
    first = slice(world.counts(0)["person"])
    assert table["diary.own"][first] == [world.blob("person", id, "diary.own").tolist() for id in table["id"][first]]


def test_a_snapshot_of_format_1_still_opens():
    world, then = scenario.load(HERE / "format-1.snapshot"), json.loads((HERE / "format-1.json").read_text())
    now = {"person": world.entities("person", None), "ties": world.links("ties", None), "series": world.series(None)}
    for name, table in now.items():
        assert {column: table[column].tolist() for column in then[name]} == then[name]
    assert [world.blob("person", id, "diary.lore").tolist() for id in world["person"].id] == then["lore"]
    assert (world.layer("corn", 1).tolist(), world.state(Town, 1).tax) == (then["corn"], then["tax"])
    assert (world.settings.rules.wage, world.step(10).settings.rules.wage, world.tick) == (2, 3, 16)


# Edited scenarios


@component
class Hat:
    size: int = 7


def edited(**parts):
    return scenario.extend(remove=["found", "live", "coins"], **parts)


@system
def count_heads(person: Kind, town: Town) -> None:
    town.tax = len(person)


def test_what_is_new_gets_its_default(file):
    new = edited(
        components={"person": [Hat]},
        kinds={"cat": [Position]},
        layers={"mud": 2.5},
        series={"hats": total("person.hat.size")},
        systems=[count_heads],
        replace={Purse: optional(Purse)},
    )
    world, old = new.load(file, debug=True), scenario.load(file)
    people = world.entities("person", None)
    assert set(people.pop("hat.size")) == {7} and people.pop("purse.active").all()
    assert_equal(people, old.entities("person", None))
    assert_equal(world.events(None), old.events(None))  # by systems that have gone
    assert (world.layer("mud") == 2.5).all() and world.counts()["cat"] == 0
    series = world.step(1).series()
    assert np.isnan(series["hats"][:-1]).all() and series["hats"][-1] == 7 * series["person"][-1]


def test_what_is_missing_or_changed_is_refused_by_name(file):
    class Mood(enum.Enum):
        CROSS = 1
        CALM = 2

    fields = {"coins": int, "mood": Mood, "lucky": bool}
    other = component(type("Purse", (), {"__annotations__": fields}))
    with pytest.raises(EcotopeError) as refusal:
        edited(replace={Purse: other}, layers={"corn": 0.0}).extend(remove="ties").load(file, debug=True)
    wanted = [
        "coins was float64 and is now int64",
        "purse.mood was",
        "field purse.thrift",
        "'corn'",
        "'ties'",
        "'town'",
    ]
    assert [words for words in wanted if words not in str(refusal.value)] == []


def test_the_saved_settings_win_and_an_edit_is_pointed_out(tmp_path, caplog):
    scenario.world(set={"rules.wage": 5, "space.width": 9}).save(tmp_path / "a")
    assert scenario.load(tmp_path / "a").settings.space.width == 9 and not caplog.text
    assert scenario.set({"rules.wage": 6}).load(tmp_path / "a").settings.rules.wage == 5
    assert "rules.wage stays 5.0" in caplog.text


def test_a_snapshot_neither_tells_a_path_nor_chooses_one(tmp_path):
    def with_source(kind, value):
        group = settings(type("Source", (), {"__annotations__": {"file": kind}, "file": value}))
        return Scenario(settings=[group])

    private = with_source(Path, tmp_path / "map.txt")
    private.world(debug=True).save(tmp_path / "a")
    assert tmp_path.name.encode() not in (tmp_path / "a").read_bytes()
    assert private.load(tmp_path / "a", debug=True).settings.source.file == tmp_path / "map.txt"
    with_source(str, "other.txt").world(debug=True).save(tmp_path / "b")
    with pytest.raises(EcotopeError, match="may not choose"):
        private.load(tmp_path / "b", debug=True)


# Damage


def test_every_cut_and_every_flipped_byte_is_refused_or_harmless(file):
    whole, digest, rng = file.read_bytes(), scenario.load(file).digest(), random.Random(0)
    for length in [0, 3, *rng.sample(range(len(whole)), 20), *range(len(whole) - 110, len(whole), 7)]:
        file.write_bytes(whole[:length])
        with pytest.raises(EcotopeError, match="cut off"):
            scenario.load(file)
    refused = 0
    for place in rng.sample(range(len(whole)), 200):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :])
        try:
            assert scenario.load(file).digest() == digest  # such as a member's date
        except EcotopeError as error:
            refused += "damaged" in str(error)
    assert refused > 170


def test_an_edited_a_newer_and_another_file_are_refused(file, monkeypatch):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(file.with_name("edited"), "w") as new:
        new.comment = old.comment
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"rules.wage": 1.0', b'"rules.wage": 9.0'))
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT", 2)
        made().save(file.with_name("newer"))
    file.write_bytes(pickle.dumps(1))
    causes = {"edited": "altered", "newer": "format 2.*Upgrade", file.name: "not a snapshot", "none": "cannot read"}
    for name, cause in causes.items():
        with pytest.raises(EcotopeError, match=cause):
            scenario.load(file.with_name(name))


def test_a_failed_save_leaves_the_old_file(file):
    before = file.read_bytes()
    with pytest.raises(EcotopeError, match="cannot be saved"):
        made().save(file, notes=object())
    assert file.read_bytes() == before and [*file.parent.iterdir()] == [file]


# Steps that run as Python


@dataclasses.dataclass
class Plain:
    name: str = "x"


class Churn(esper.Processor):
    """What it does depends on esper's numbers and on the order of its queries."""

    def process(self):
        for entity, hat in esper.get_component(Hat):
            hat.size = (hat.size + entity + random.randrange(100)) % 1000
            if random.random() < 0.3:
                esper.delete_entity(entity)
        for _ in range(6):
            esper.create_entity(Hat())


def hats(*steps):
    return Scenario(kinds={"hat": [Hat]}, space=Grid(), systems=steps).world(debug=True)


def test_esper_processors_go_on_exactly_but_plain_components_are_refused():
    world, whole = hats(Churn()), hats(Churn()).step(60)
    for _ in range(6):
        world = world.step(10).fork()
    assert world.digest() == whole.digest()
    with world.esper():
        esper.add_component(esper.get_component(Hat)[0][0], Plain())
    with pytest.raises(CannotSave, match="plain esper component Plain"):
        world.fork()


def test_state_outside_the_world_is_refused():
    class Counter(esper.Processor):
        calls = 0

        def process(self):
            self.calls += 1

    seen = {"ticks": []}

    @system(compiled=False)
    def remember(hat: Kind) -> None:
        seen["ticks"].append(len(hat))

    class Saver(WorldStep):
        def process(self, world):
            world.fork()

    for step, words in (Counter(), "`calls` in Counter"), (remember, "`seen` in remember"), (Saver(), "part-way"):
        with pytest.raises(CannotSave, match=words):
            hats(step).step(1).fork()


def test_a_plugin_keeps_its_own_state():
    class Ledger(Plugin):
        name = "ledger"

        def steps(self, scenario, options):
            return []

        def attach(self, world):
            world.attached["ledger"] = {"sums": np.eye(2), "words": ["a"]}

    class Saving(Ledger):
        def save(self, world):
            return world.attached["ledger"]

        def restore(self, world, saved):
            world.attached["ledger"] = saved

    with pytest.raises(CannotSave, match="ledger"):
        hats(Ledger()).fork()
    world = hats(Saving())
    world.attached["ledger"]["sums"] *= 3
    assert_equal(world.fork().attached, {"ledger": {"sums": 3 * np.eye(2), "words": ["a"]}})


# Interventions


def test_a_setting_changes_from_the_next_tick_however_it_is_asked_for(tmp_path):
    change = {"rules.risk": 1.0}
    by_hand = made().step(6).set(change)
    assert by_hand.digest() == made().step(6).digest() and by_hand.interventions == [(6, "rules.risk", 1.0)]
    assert by_hand.step(1).counts()["person"] == 0
    made(interventions={6: change}).step(3).save(tmp_path / "a")
    worlds = [
        made(interventions={6: change}).step(7),
        scenario.extend(interventions={6: change}).world(1, arenas=3, events=True, debug=True).step(7),
        scenario.load(tmp_path / "a").step(4),
        made().step(6).fork(set=change).step(1),
    ]
    for world in worlds:
        assert_equal(everything(world), everything(by_hand))
        assert world.interventions == by_hand.interventions
    assert scenario.settings.rules.risk == 0.08


def test_a_reset_undoes_scheduled_changes_and_keeps_those_by_hand():
    world = made(interventions={4: {"rules.wage": 3}})
    world = world.step(5).set({"rules.risk": 0.2}).fork()
    world.reset()
    assert (
        world.step(8).digest() == made(set={"rules.risk": 0.2}, interventions={4: {"rules.wage": 3}}).step(8).digest()
    )
    with pytest.raises(EcotopeError, match="reset together"):
        world.reset(only=[0])


def test_a_setting_that_cannot_change_is_refused_and_nothing_changes():
    world = made().step(2)
    for key, cause in {"space.width": "laid out", "rules.founders": "no effect", "rules.wag": "rules.wage"}.items():
        with pytest.raises(EcotopeError, match=cause):
            world.set({"rules.wage": 2, key: 8})
        with pytest.raises(EcotopeError, match=f"at tick 900.*{cause}"):
            made(interventions={900: {key: 8}})
    assert not world.interventions and world.step(3).digest() == made().step(5).digest()
    with pytest.raises(EcotopeError, match="past the intervention"):
        world.fork(interventions={4: {"rules.wage": 2}})
