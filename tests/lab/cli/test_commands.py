"""Each command's result, and its answer to bad input."""

import dataclasses
import importlib.metadata
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ecotope import evolution, lab
from ecotope.brains import Genome
from ecotope.ecs import EcotopeError, Scenario
from ecotope.scenarios import grid_world, predator_prey, wolf_sheep

from ..helpers import as_json, ecotope, edit, refusal

SMALL = "--generations", 3, "--population", 12
TABLE_1 = grid_world.scenario.champions["agent"]


def modules_after(*arguments):
    code = (
        "import sys\nfrom ecotope.lab.cli import main\n"
        f"try: main({list(arguments)})\nexcept SystemExit as exit: print(exit.code, *sys.modules)"
    )
    status, *modules = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert status == "0"
    return set(modules)


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["list"]])
def test_help_and_the_list_load_nothing_heavy(arguments):
    assert not modules_after(*arguments) & {"numpy", "numba", "rich"}


def test_a_plain_run_loads_no_drawing_and_leaves_no_file():
    assert not modules_after("run", "wolf-sheep") & {"pyglet", "matplotlib", "pyarrow", "scipy.stats", "neat"}
    assert not list(Path().iterdir())


def test_list_gives_every_scenario_and_one_in_full(monkeypatch):
    assert {"grid-world", "predator-prey", "wolf-sheep", "flocking"} <= as_json("list")["scenarios"].keys()
    with monkeypatch.context() as patch:
        patch.setattr(Scenario, "loops", lambda self: [])  # or it would compile them all
        for name in as_json("list")["scenarios"]:
            assert "Each tick" in ecotope("list", name).out
    facts = as_json("list", "grid-world", "--set", "food.count=7")
    assert facts["settings"]["food.count"] == {"value": 7, "doc": "how many lie in the world"}
    assert facts["roles"]["agent"]["champions"] == list(TABLE_1)
    assert {"think", "learn", "bump"} <= {step["name"] for step in facts["schedule"] if step["compiled"]}
    assert any("bump" in loop["systems"] for loop in facts["loops"])


def test_list_says_which_steps_run_as_python(town):
    edit(town.with_name("systems.py"), "@system\n", "from ecotope.ecs import column_system\n@column_system\n")
    compiled = {step["name"]: step["compiled"] for step in as_json("list", town)["schedule"]}
    assert (compiled["think"], compiled["work"]) == (True, False)


def test_run_is_the_scenarios_own_world():
    result = as_json("run", "wolf-sheep", "--seed", 3, "--ticks", 40, "--scale", 2, "--set", "wolf.gain=9")
    world = wolf_sheep.scenario.set({"wolf.gain": 9}).scaled(2).world(3).step(40)
    expected = {"ticks": 40, "digest": world.digest(), "agent_steps": world.agent_steps, "counts": world.counts()}
    assert expected.items() <= result.items()


def test_run_says_who_died_out():
    arguments = "run", "wolf-sheep", "--set", "sheep.count=0"
    assert as_json(*arguments)["died_out"] == ["wolf"]
    assert "died out" in ecotope(*arguments).out


def test_pictures_change_no_result():
    plain = as_json("run", "wolf-sheep", "--ticks", 3)
    drawn = as_json("run", "wolf-sheep", "--ticks", 3, "--video", "a.gif", "--screenshot", "a.png")
    assert drawn["digest"] == plain["digest"]
    assert Image.open(drawn["video"]).n_frames == 4
    assert Image.open(drawn["screenshot"]).width > 100


def test_train_is_training_in_memory_with_a_folder():
    result = as_json("train", "grid-world", *SMALL, "--seed", 5)
    trained = evolution.train(grid_world.scenario, 5, generations=3, population=12)
    champion = result["champions"]["agent"]
    assert result["digest"] == trained.digest
    assert champion["held_out"] == trained.held_out.measures["score"].mean
    assert Genome.load(champion["file"]).to_data() == trained.champions["agent"].to_data()
    assert Path(champion["file"]).is_absolute()
    record = lab.read(result["run"])
    assert record.history == trained.history
    assert record.graphs["agent"] == trained.champions["agent"].graph()
    again = as_json(*shlex.split(record.repeat)[1:])
    assert again["digest"] == result["digest"]
    assert again["run"] != result["run"]
    judged = as_json("evaluate", result["run"], "--episodes", 1000, "--seed", 5)
    assert judged["measures"]["score"]["mean"] == champion["held_out"]
    said = ecotope("resume", result["run"]).out
    assert all(words in said for words in ("unseen arenas", "poison", "forward", "ecotope report runs"))


def test_evaluate_takes_names_files_and_lesions():
    by_name = as_json("evaluate", "grid-world", "--brain", "agent=run2", "--episodes", 100)
    by_file = as_json("evaluate", "grid-world", "--brain", f"agent={TABLE_1['run2']}", "--episodes", 100)
    blind = as_json("evaluate", "grid-world", "--brain", "agent=run2", "--episodes", 100, "--lesion", "food=0")
    assert by_name["measures"] == by_file["measures"]
    assert by_name["measures"].keys() == {"score"}
    assert np.shape(by_name["vectors"]["choices"]["mean"]) == (4, 3)
    assert np.allclose(np.sum(by_name["behaviour"]["shares"], axis=1), 1)
    assert blind["measures"]["score"]["mean"] < by_name["measures"]["score"]["mean"] / 2


def test_inspect_gives_the_published_network_and_draws_it():
    published = json.loads((Path(__file__).parents[2] / "vectors/table1.json").read_text())["runs"][0]
    Path("least.json").write_text(json.dumps({"format": 1, "brain": "developmental", "genome": published["genome"]}))
    for name in "least.json", "run1":
        result = as_json("inspect", name)
        assert np.allclose(result["edges"], published["edges"])
        assert np.allclose(result["coordinates"], published["coordinates"])
    drawn = as_json("inspect", "prey=trained", "--scenario", "predator-prey", "--picture", "prey.png")
    assert drawn["nodes"] and drawn["connections"]
    assert Image.open(drawn["picture"]).width > 100
    assert "prey=trained --scenario predator-prey" in refusal("inspect", "trained")


def test_new_writes_a_scenario_that_learns():
    as_json("new", "mine.py")
    before = as_json("evaluate", "mine.py", "--episodes", 20)["measures"]["berries"]["mean"]
    assert as_json("train", "mine.py")["champions"]["grazer"]["held_out"] > 1.5 * before
    assert "exists already" in refusal("new", "mine.py")
    as_json("new", "copy.py", "--from", "wolf-sheep")
    Path("copy.py").rename("COPY.PY")
    assert as_json("run", "COPY.PY")["digest"] == as_json("run", "wolf-sheep")["digest"]


def test_a_neat_config_makes_the_role_neat_and_travels_with_the_run(town):
    config = Path("my neat.cfg")
    config.write_bytes(b"\xef\xbb\xbf" + (predator_prey.DATA / "prey.cfg").read_bytes().replace(b"\n", b"\r\n"))
    result = as_json("train", town, "--neat-config", f"worker={config}", "--out", "a")
    assert result["champions"]["worker"]["brain"] == "neat"
    assert lab.read("a").history[0]["species"]
    edit(config, "[DefaultGenome]", "[DefaultGenome]\nconn_add_prop = 0.5")
    message = refusal("train", town, "--neat-config", f"worker={config}", "--out", "b")
    assert all(words in message for words in ("my neat.cfg", "line", "conn_add_prob"))
    assert not Path("b").exists()
    config.unlink()
    assert as_json("evaluate", "a", "--episodes", 10)["measures"] == result["measures"]


def test_a_path_in_a_settings_file_is_relative_to_that_file(town):
    Path("conf").mkdir()
    Path("conf/n.cfg").write_bytes((predator_prey.DATA / "prey.cfg").read_bytes())
    Path("conf/s.toml").write_bytes(b'\xef\xbb\xbf[worker_brain]\r\nconfig = "n.cfg"\r\n\r\n[market]\r\npay = 2\r\n')
    chosen = lab.load_scenario(town, settings="conf/s.toml", set={"market.pay": "3"}).settings
    assert (chosen.worker_brain.config, chosen.market.pay) == (Path("conf/n.cfg"), 3)


def test_training_goes_on_from_a_run_a_file_or_a_name(town):
    first = as_json("train", town, "--generations", 25, "--out", "a")
    for start in "a", first["champions"]["worker"]["file"], "worker=a":
        later = as_json("train", town, "--from", start, "--generations", 1, "--set", "market.pay=2")
        assert lab.read(later["run"]).history[0]["mean"] > 1.5 * lab.read("a").history[-1]["mean"]
    named = as_json("train", "grid-world", "--from", "run1", "--generations", 1, "--population", 4)
    assert lab.read(named["run"]).history[0]["best"] > 150
    Path("who.json").write_bytes((predator_prey.DATA / "prey.json").read_bytes())
    assert "ROLE=FILE" in refusal("train", "predator-prey", "--from", "who.json")


def test_training_starts_from_a_list_of_genomes():
    genomes = [Genome.load(TABLE_1[name]) for name in ("run1", "run2")]
    options = {"generations": 1, "population": 4}
    expected = evolution.train(grid_world.scenario, 0, **options, start={"agent": genomes}).digest
    for start in genomes, {"agent": tuple(genomes)}, ["run1", TABLE_1["run2"]]:
        assert lab.train("grid-world", **options, start=start)["digest"] == expected
    with pytest.raises(EcotopeError, match="is empty"):
        lab.train("grid-world", start=[])


def test_the_version_is_the_installed_one():
    assert ecotope("--version")[:2] == (0, f"ecotope {importlib.metadata.version('ecotope')}\n")


@pytest.mark.parametrize("value", [" = " + "[" * 5000 + "]" * 5000, " = " + "[" * 200 + "]" * 200, ".a" * 900 + " = 1"])
def test_deeply_nested_settings_are_refused(value):
    Path("deep.toml").write_text(f"[food]\ncount{value}\n")
    assert "deep.toml" in refusal("list", "grid-world", "--settings", "deep.toml")


@pytest.mark.parametrize("depth", [600, 100_000])
@pytest.mark.parametrize("name", ["run.json", "result.json", "history.jsonl"])
def test_deeply_nested_json_in_a_folder_is_refused(name, depth):
    shutil.copytree(Path(__file__).parents[1] / "format-1/training", "a")
    file = Path("a", name)
    file.write_text(file.read_text().replace("{", '{"x": ' + "[" * depth + "]" * depth + ",", 1))
    assert "damaged" in refusal("resume", "a")


def test_analyses_are_kept_with_the_result(town):
    scenario = lab.load_scenario(town)
    analyses = {"age": lambda trainer: np.array([trainer.generation, np.nan])}
    scenario = scenario.extend(training=dataclasses.replace(scenario.training, analyses=analyses))
    assert lab.read(lab.train(scenario)["run"]).result["analyses"] == {"age": [6, None]}
    analyses["age"] = lambda trainer: {1}
    with pytest.raises(EcotopeError, match="a set cannot be saved"):
        lab.train(scenario)


def test_a_genome_file_as_other_programs_write_it_gives_the_same():
    data = json.loads(Path(str(TABLE_1["run1"])).read_text()) | {"format": 1.0}
    Path("é 1.json").write_bytes(b"\xef\xbb\xbf" + json.dumps(data, indent=1).replace("\n", "\r\n\r\n").encode())
    assert as_json("run", "grid-world", "--brain", "agent=é 1.json")["digest"] == as_json("run", "grid-world")["digest"]
    Path("text.json").write_text(json.dumps(data | {"format": "1"}))
    assert 'Write "format": 1' in refusal("inspect", "text.json")


def test_a_scenario_object_trains_and_says_what_it_cannot_do(town):
    scenario = lab.load_scenario(town)
    result = lab.train(scenario, out="a")
    assert result["digest"] == lab.train(town)["digest"]
    assert lab.evaluate(scenario, brains={"worker": "a"}, episodes=10)["measures"] == result["measures"]
    assert lab.read("a").repeat is None
    with pytest.raises(EcotopeError, match="made from a Scenario object"):
        lab.evaluate("a")


BAD_INPUT = {
    "run grid-wrld": "Did you mean 'grid-world'",
    "run missing.py": "cannot read the scenario file",
    "run some/where": "neither a .py file nor a run folder",
    "run grid-world --set food.cuont=3": "Did you mean 'food.count'",
    "run grid-world --set food.count": "KEY=VALUE",
    "run grid-world --set food.count=many": "food.count cannot be 'many'",
    "train grid-world --set food.count=400": "do not fit",
    "run grid-world --settings none.toml": "cannot read the settings file",
    "sweep wolf-sheep --seeds 1 --out x --generations 2": "does not train",
    "sweep grid-world --seeds 1 --out x --generations 0": "--generations must be",
    "sweep grid-world --seeds 1 --out x --generations 2 --vary training.generations=1,3": "would replace",
    "run grid-world --brain agent=run9": "unknown champion",
    "run grid-world --brain agnet=run1": "Did you mean 'agent'",
    "run grid-world --brain agent=broken.json --out x": "not valid JSON",
    "run grid-world --brain run1": "ROLE=FILE",
    "run wolf-sheep --brain sheep=run1": "unknown role",
    "run wolf-sheep --ticks -1": "number of ticks",
    "run wolf-sheep --seed -1 --out x": "the seed",
    "run wolf-sheep --threads 0": "number of threads",
    "run wolf-sheep --scale 0": "positive number",
    "run wolf-sheep --scale 1e9": "limit",
    "run wolf-sheep --video a.avi": "must end in",
    "run wolf-sheep --screenshot no/a.png": "no folder",
    "run wolf-sheep --out broken.json": "is a file",
    "run wolf-sheep --out broken.json/x": "cannot make",
    "run wolf-sheep --out .": "not empty",
    "train wolf-sheep": "does not train",
    "train grid-world --generations 0": "generations",
    "train grid-world --population 1": "too small",
    "train grid-world --seed -1": "the seed",
    "train grid-world --from broken.json": "not valid JSON",
    "train predator-prey --neat-config prey=none.cfg": "none.cfg",
    "train predator-prey --neat-config pray=none.cfg": "Did you mean 'prey'",
    "evaluate grid-world --episodes 0": "number of episodes",
    "evaluate grid-world --lesion fod=0": "unknown input channel",
    "evaluate grid-world --lesion food=no": "needs a number",
    "evaluate wolf-sheep": "nothing to evaluate",
    "inspect broken.json": "not valid JSON",
    "inspect run1 --picture a.xyz": "must end in",
    "resume .": "is not a run",
    "new mine.txt": "mine.py",
    "new mine.py --from flockin": "Did you mean 'flocking'",
    "sweep wolf-sheep --seeds 0 --out x": "number of seeds",
    "sweep wolf-sheep --seeds 1000000000 --out x": "raise limits.runs",
    "sweep wolf-sheep --seeds 3 --out x --set limits.runs=2": "the limit is 2",
    "sweep wolf-sheep --seeds 1 --out x --vary wolf.birth=0.1,7": "wolf.birth cannot be '7'",
    "sweep wolf-sheep --seeds 1 --out x --vary wolf.birth=0.1,0.10": "listed twice",
    "sweep wolf-sheep --seeds 1 --out x --vary wolf.birth=0.1 --set wolf.birth=1": "both set and varied",
    "sweep wolf-sheep --seeds 1 --out x --workers 0": "number of workers",
    "sweep wolf-sheep --seeds 1 --out x --workers 1 --scheduler here": "not both",
}


@pytest.mark.parametrize(("command", "words"), BAD_INPUT.items())
def test_bad_input_is_refused_before_any_work(command, words):
    Path("broken.json").write_text('{"format": 1, "brain": "develop')
    assert words in refusal(*command.split())
    assert [file.name for file in Path().iterdir()] == ["broken.json"]
