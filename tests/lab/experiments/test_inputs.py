"""A run folder keeps what its scenario needs, gives nothing away, and goes on with no changed code or input."""

import contextlib
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError

from ..helpers import as_json, contents, ecotope, edit, refusal, start, stop_after

FITNESS = 'return measures["coins"].mean(axis=1)'
QUICK = "--ticks", 1, "--debug"


def put(file, text):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text, encoding="utf-8")
    return Path(file).absolute()


def at_load(town, code):
    edit(town, "import Path\n", f"import Path\n{code}\n")


def in_fitness(town, code):
    """The code sets `bonus`."""
    edit(town, FITNESS, f"{code}\n        {FITNESS} + bonus")


def with_setting(town, declaration):
    edit(town.with_name("systems.py"), '    label: str = "plain"', f'    label: str = "plain"\n    {declaration}')
    edit(town.with_name("systems.py"), "WAGE = 1.0", "from pathlib import Path\nWAGE = 1.0")


def stop(town, **options):
    with pytest.raises(KeyboardInterrupt):
        lab.train(town, out="a", progress=stop_after(3), **options)


def as_on_another_machine():
    shutil.rmtree(os.environ["XDG_STATE_HOME"])


def assert_shareable(folder, tmp_path):
    assert not list(Path(folder).rglob(".*"))
    for file, data in contents(folder).items():
        assert b"s3cret" not in data, file
        assert tmp_path.parent.name.encode() not in data + bytes(file), file


@pytest.fixture
def library(monkeypatch):
    """A package of the user's that lies elsewhere on the path."""
    put("lib/mine/__init__.py", "")
    put("lib/mine/pay.py", "from .deep.rates import RATE\n")
    put("lib/mine/unused.py", "")
    monkeypatch.syspath_prepend(Path("lib").absolute())
    yield put("lib/mine/deep/rates.py", "RATE = 1\n")
    for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("import mine.pay", "bonus = mine.pay.RATE"),
        ("", "from mine.pay import RATE as bonus"),
        ("import importlib; pay = importlib.import_module('mine.' + 'pay'.strip())", "bonus = pay.RATE"),
        ("import importlib", "bonus = importlib.import_module('mine.' + 'pay'.strip()).RATE"),
    ],
)
def test_a_package_of_ones_own_must_not_change(town, library, early, late):
    at_load(town, early)
    in_fitness(town, late)
    whole = lab.train(town)["digest"]
    stop(town)
    edit(library, "1", "2")
    assert "rates" in refusal("resume", "a")
    assert lab.train(town)["digest"] != whole
    edit(library, "2", "1")
    put("lib/mine/unused.py", "EDITED = True\n")
    assert lab.resume("a")["digest"] == whole


def test_a_package_that_was_edited_after_a_notebook_imported_it_is_imported_again(town, library):
    at_load(town, "import mine.pay")
    edit(town, "ticks=20", "ticks=mine.pay.RATE")
    __import__("mine.pay")
    edit(library, "1", "7")
    assert lab.load_scenario(town).ticks == 7


def test_a_sweep_does_not_go_on_with_an_edited_package(town, library):
    at_load(town, "import mine.pay")
    with pytest.raises(KeyboardInterrupt):
        lab.sweep(town, seeds=2, out="s", progress=stop_after(1))
    edit(library, "1", "2")
    assert "mine.deep.rates" in refusal("resume", "s")
    assert "have changed" in refusal("sweep", town, "--seeds", 2, "--out", "s")


def test_a_library_that_the_scenario_imports_must_keep_its_version(town):
    at_load(town, "import platformdirs")
    stop(town)
    edit(Path("a/run.json"), '"platformdirs": "', '"platformdirs": "0.')
    assert "platformdirs was" in refusal("resume", "a")


@pytest.mark.parametrize(
    ("file", "early", "late"),
    [
        ("extra.py", "", "from extra import bonus"),
        ("extra.py", "", "bonus = __import__('extra '.strip()).bonus"),
        ("more/extra.py", "import sys; sys.path.insert(0, 'more')\nfrom extra import bonus", "pass"),
        ("more/extra.py", "import sys; sys.path.append('more')", "from extra import bonus"),
        ("more/extra.py", "import runpy; bonus = runpy.run_path('more/extra.py')['bonus']", "pass"),
        (
            "more/extra.py",
            "import importlib.util as u; s = u.spec_from_file_location('x', 'more/extra.py')\n"
            "s.loader.exec_module(m := u.module_from_spec(s))",
            "bonus = m.bonus",
        ),
        ("extra.py", "", "bonus = int(Path(__file__).with_name('extra.py').read_text()[-1])"),
    ],
)
def test_a_run_uses_its_own_copy_though_the_original_is_on_the_path(town, tmp_path, monkeypatch, file, early, late):
    monkeypatch.syspath_prepend(town.parent)
    original = put(town.parent / file, "bonus = 1")
    at_load(town, early)
    in_fitness(town, late)
    whole = lab.train(town)["digest"]
    stop(town)
    edit(original, "1", "2")
    assert lab.resume("a")["digest"] == whole
    assert_shareable("a", tmp_path)


@pytest.mark.parametrize("absolute", [False, True])
def test_a_file_that_is_read_during_the_run_must_not_change(town, absolute):
    file = put("bonus.txt", "1")
    in_fitness(town, f"bonus = int(Path({str(file) if absolute else file.name!r}).read_text())")
    whole = lab.train(town)["digest"]
    stop(town)
    with pytest.raises(KeyboardInterrupt):
        lab.sweep(town, seeds=2, out="s", progress=stop_after(1))
    put(file, "2")
    assert "bonus.txt is not as it was" in refusal("resume", "a")
    assert "bonus.txt is not as it was" in lab.resume("s")["runs"][1]["error"]
    put(file, "1")
    assert lab.resume("a")["digest"] == whole


FARM = """
from pathlib import Path
from ecotope.ecs import Scenario, component, settings, spawn_table

@component
class Home:
    grain: float

@settings
class Farm:
    site: str = "a"

def census(farm: Farm):
    return {"home.grain": [float((Path(__file__).parent / f"{farm.site}.txt").read_text())]}

scenario = Scenario(
    kinds={"family": [Home]}, setup=[spawn_table("family", census)], ticks=1, measures={"grain": "home.grain"}
)
"""


def grain_of(sweep):
    return [run["error"] or run["measures"]["grain"] for run in sweep["runs"]]


@pytest.mark.parametrize("workers", [None, 1])
def test_a_sweep_finds_the_files_that_set_up_reads_beside_the_scenario(tmp_path, workers):
    farm, _, _, _ = put("m/farm.py", FARM), put("m/a.txt", "1"), put("m/b.txt", "2"), put("m/.c.txt", "3")
    a, b, hidden = grain_of(lab.sweep(farm, vary={"farm.site": ["a", "b", ".c"]}, out="s", workers=workers, debug=True))
    assert (a, b) == (1, 2) and "No such file" in hidden
    assert {file.name for file in Path("s/scenario").iterdir()} == {"farm.py", "a.txt", "b.txt"}
    assert_shareable("s", tmp_path)


def test_a_sweep_keeps_the_version_of_a_file_that_it_read_first():
    farm, _, _ = put("m/farm.py", FARM), put("m/a.txt", "1"), put("m/b.txt", "2")
    with pytest.raises(KeyboardInterrupt):
        lab.sweep(farm, vary={"farm.site": ["a", "b"]}, seeds=2, out="s", debug=True, progress=stop_after(1))
    put("m/a.txt", "7")
    assert grain_of(lab.resume("s", debug=True)) == [1, 1, 2, 2]


def test_a_log_that_the_scenario_writes_is_no_input(town):
    in_fitness(town, "with open('log', 'a') as log: log.write('x')\n        bonus = 0 * len(Path('log').read_text())")
    stop(town)
    assert lab.resume("a")["digest"] == lab.train(town)["digest"]


def test_a_changed_input_with_a_full_path_is_never_passed_off_as_the_copy(town, caplog):
    file = put("ticks.txt", "5")
    edit(town, "ticks=20", f"ticks=int(Path({str(file)!r}).read_text())")
    as_json("run", town, *QUICK, "--out", "a")
    put(file, "6")
    assert "ticks.txt from outside the folder" in refusal("run", "a", "--debug")
    assert "own copy" not in caplog.text


READERS = {
    "d.parquet": [
        "pq.read_table('d.parquet')",
        "pq.ParquetFile(source=Path('d.parquet')).read()",
        "ds.dataset(['d.parquet']).to_table()",
        "pq.read_table(pa.OSFile('d.parquet'))",
    ],
    "parts/0.parquet": ["pq.read_table('parts')", "pa.table(__import__('pandas').read_parquet('parts'))"],
    "d.csv": ["csv.read_csv('d.csv')"],
    "d.arrow": ["feather.read_table('d.arrow')", "pa.ipc.open_file('d.arrow').read_all()"],
}


@pytest.mark.parametrize(("name", "reader"), [(name, reader) for name in READERS for reader in READERS[name]])
def test_what_pyarrow_reads_is_kept_and_named_if_it_goes(town, name, reader):
    file = town.parent / name
    file.parent.mkdir(exist_ok=True)
    writers = {".parquet": pa.parquet.write_table, ".csv": pa.csv.write_csv, ".arrow": pa.feather.write_feather}
    writers[file.suffix](pa.table({"n": [3]}), str(file))
    at_load(town, "import pyarrow as pa\nfrom pyarrow import csv, dataset as ds, feather, parquet as pq")
    edit(town, "ticks=20", f"ticks={reader}['n'][0].as_py()")
    assert f"scenario/{name}" in ecotope("run", town, *QUICK, "--out", "a").err
    shutil.rmtree(town.parent)
    assert lab.load_scenario("a").ticks == 3
    Path("a/scenario", name).unlink()
    assert f"{file.name} is missing" in refusal("run", "a")


def test_pyarrow_is_heard_when_the_scenario_is_the_first_to_import_it(town):
    put(town.with_name("d.csv"), "n\n3\n")
    at_load(town, "from pyarrow.csv import read_csv; read_csv('d.csv')")
    assert "scenario/d.csv" in start("run", town, *QUICK, "--out", "a").communicate()[1]


@pytest.mark.parametrize("name", [".env", ".keys/token.txt", "../.env", "link.txt"])
def test_a_hidden_file_stays_at_home_and_is_named_where_it_is_missed(town, tmp_path, caplog, name):
    secret = put(town.parent / name.replace("link.txt", ".env"), "s3cret")
    if name == "link.txt":
        (town.parent / name).symlink_to(secret)
    in_fitness(town, "bonus = KEY")
    at_load(town, f"KEY = len(Path({name!r}).read_text()) if Path({name!r}).exists() else 0")
    whole = lab.train(town)["digest"]
    stop(town)
    [place] = lab.read("a").left_out
    assert f"as hidden or too large to copy: {place}" in caplog.text
    put(secret, "another")
    assert f"{Path(name).name} is not as it was" in refusal("resume", "a")
    put(secret, "s3cret")
    edit(town.with_name("systems.py"), "WAGE = 1.0", "WAGE = 2.0")
    assert lab.resume("a")["digest"] == whole
    as_json("run", "a", *QUICK, "--out", "b")
    assert not lab.sweep(town, seeds=1, out="s", workers=1 if name == ".env" else None)["failed"]
    for folder in "abs":
        assert_shareable(folder, tmp_path)
    as_on_another_machine()
    assert f"Put it at {tmp_path / 'b' / place}" in refusal("run", "b")
    put(Path("b", place), "s3cret")
    assert as_json("run", "b", *QUICK)["ticks"] == 1


def test_a_project_inside_a_hidden_folder_is_kept_whole(town, tmp_path):
    put("above.txt", "4")
    edit(town, "ticks=20", "ticks=int(Path('../../above.txt').read_text())")
    Path(".work").mkdir()
    as_json("run", town.parent.rename(".work/project") / town.name, *QUICK, "--out", "a")
    shutil.rmtree(".work")
    assert lab.load_scenario("a").ticks == 4
    assert_shareable("a", tmp_path)


@pytest.mark.parametrize(
    ("declaration", "given", "read"),
    [
        ("data: Path | None = None", "data/1.txt", "Path(data)"),
        ("data: str = ''", "data/1.txt", "Path(data)"),
        ("data: Path | None = None", "data", "data / '1.txt'"),
        ("data: tuple[Path, ...] = ()", ["data/1.txt"], "data[0]"),
    ],
)
def test_what_a_setting_names_is_kept_under_no_absolute_path(town, tmp_path, declaration, given, read):
    put("data/1.txt", "1"), put("data/.env", "s3cret")
    with_setting(town, declaration)
    in_fitness(town, f"data = chosen.market.data; bonus = int(({read}).read_text())")
    value = str(tmp_path / given) if isinstance(given, str) else [tmp_path / name for name in given]
    whole = lab.train(town, set={"market.data": value})["digest"]
    stop(town, set={"market.data": value})
    shutil.rmtree("data")
    assert lab.resume("a")["digest"] == whole
    assert_shareable("a", tmp_path)
    shutil.rmtree("a/inputs")
    assert "is missing from the run" in refusal("run", "a")


def test_a_path_that_is_not_copied_keeps_its_value_on_this_machine(town, tmp_path):
    with_setting(town, "prefix: str = ''\n    project: Path = Path()")
    given = {"market.prefix": f"{tmp_path}{os.sep}", "market.project": str(town.parent)}
    lab.run(town, set=given, ticks=1, debug=True, out="a")
    assert given.items() <= lab.load_scenario("a").settings.flat().items()
    assert lab.read("a").left_out == [f"inputs/market.project/{town.parent.name}"]
    assert_shareable("a", tmp_path)


def test_a_hidden_file_that_a_setting_names_can_be_named_again(town, tmp_path):
    with_setting(town, "data: Path | None = None")
    as_json("run", town, *QUICK, "--set", f"market.data={put('.keys/key.txt', 's3cret')}", "--out", "a")
    assert_shareable("a", tmp_path)
    assert lab.load_scenario("a").settings.market.data.read_text() == "s3cret"
    as_on_another_machine()
    assert "--set market.data=FILE" in refusal("run", "a")
    assert as_json("run", "a", *QUICK, "--set", "market.data=.keys/key.txt")["ticks"] == 1


def test_a_sweep_keeps_to_its_copies_and_shows_no_absolute_path(town, tmp_path, monkeypatch):
    with_setting(town, "data: Path = Path()\n    fixed: Path = Path()\n    log: Path = Path(__file__).parent / 'new'")
    in_fitness(town, "bonus = int(chosen.market.fixed.read_text()) / int(chosen.market.data.read_text())")
    files, fixed = [put("one/n.txt", "1"), put("zero/n.txt", "0")], put("fixed.txt", "1")
    monkeypatch.chdir(tmp_path.anchor)
    options = {"vary": {"market.data": files}, "set": {"market.fixed": fixed}, "seeds": 1, "out": tmp_path / "s"}
    fine, failed = lab.sweep(town, **options, progress=lambda update: put(fixed, "edited"))["runs"]
    assert fine["error"] is None
    assert [run["settings"]["market.data"] for run in (fine, failed)] == ["n.txt", "1/n.txt"]
    assert "ZeroDivisionError" in failed["error"]
    as_json("report", tmp_path / "s")
    monkeypatch.chdir(tmp_path)
    assert_shareable("s", tmp_path)


def test_brains_and_built_in_inputs_leave_no_absolute_path(tmp_path):
    first = lab.train("predator-prey", generations=1, population=10, out="a")
    lab.run(tmp_path / "a", brains={"prey": first["champions"]["prey"]["file"]}, ticks=1, out="b")
    for folder in "ab":
        assert_shareable(folder, tmp_path)
        assert not any(os.path.isabs(str(value)) for value in lab.read(folder).settings.values())


def test_a_database_that_the_scenario_opens_is_kept(town):
    with contextlib.closing(sqlite3.connect(town.with_name("prices.db"))) as database:
        database.execute("create table prices (value)")
    at_load(town, 'import sqlite3\nsqlite3.connect(Path(__file__).with_name("prices.db")).close()')
    lab.run(town, ticks=1, debug=True, out="a")
    assert len(list(Path("a").rglob("prices.db"))) == 1


@pytest.mark.parametrize("change", [{"breeding.period": 5}, {"genetic.elites": 5}])
def test_a_setting_that_training_would_ignore_is_refused(change):
    with pytest.raises(EcotopeError, match=r"would have no effect|another search"):
        lab.train("predator-prey", set=change, out="a", debug=True)
    with pytest.raises(EcotopeError, match=r"would have no effect|another search"):
        lab.sweep("predator-prey", vary={key: [value] for key, value in change.items()}, seeds=1, out="a")
    assert not Path("a").exists()
