"""Sweeps over ranges, and over tables of settings."""

import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

from ecotope import lab
from ecotope.ecs import EcotopeError
from ecotope.lab import report
from ecotope.lab.sweeps.ranges import with_ranges
from ecotope.lab.sweeps.settings_table import read_table

from ..helpers import as_json, refusal, stop_after

MODEL = """
from ecotope.ecs import Scenario, settings, state, system, total

@settings
class Knobs:
    rate: float = 0.0
    count: int = 1
    label: str = "plain"

@state
class Answer:
    value: float

@system
def work(answer: Answer, knobs: Knobs):
    answer.value = knobs.rate**3 + knobs.count / 1000

scenario = Scenario(systems=[work], series={"answer": total("answer.value")}, ticks=1)
"""
KNOWN = {"a.rate": 0.0, "a.count": 1, "a.on": True}
COLUMNS = {"a.rate": [0.25, 1.5], "a.count": [3, 1200]}


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(MODEL)
    return "model.py"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1..4", [1, 2, 3, 4]),
        ("2..-1", [2, 1, 0, -1]),
        ("0..0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("0..10:4", [0, 4, 8]),
        ("1e3..2e3:500", [1000, 1500, 2000]),
        ("1e-3", ["1e-3"]),
    ],
)
def test_a_range_includes_its_ends_exactly(text, values):
    assert with_ranges("a.b", [7, text], True, 100) == [7, *values]
    assert with_ranges("a.b", [text], False, 100) == [text]


@pytest.mark.parametrize(
    ("text", "message"),
    [("0..0.5", "needs a step"), ("0..1:0", "never"), ("1..0:1", "never"), ("0..1e99", "limits"), ("0:1:0.1", "FROM")],
)
def test_a_bad_range_is_refused(text, message):
    with pytest.raises(EcotopeError, match=message):
        with_ranges("a.b", [text], True, 100)


def saved_by_numpy():
    np.savetxt(text := io.StringIO(), np.transpose([*COLUMNS.values()]), header=" ".join(COLUMNS))
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame(COLUMNS).to_csv(),
        pd.DataFrame(COLUMNS).to_csv(sep="\t", index=False),
        saved_by_numpy(),
        '"","a.rate","a.count"\n"1",0.25,3\n"2",1.5,1200\n',
        "\ufeffsep=;\r\nMy design;;\r\n\r\na.rate;a.count;\r\n0,25;3;\r\n;;\r\n1,5;1200;\r\n",
    ],
)
def test_a_table_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_table(tmp_path / "t.csv", KNOWN).columns == COLUMNS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.25 3\n1.5 4\n", "needs a first line"),
        ("a.rate,a.cout\n1,2\n", "Did you mean 'a.count'"),
        ("a.rate,a.rate\n1,2\n", "two columns"),
        ("a.rate,a.count\n", "no rows"),
        ("a.rate,a.count\n1,2\n\n,3\n", "line 4: a.rate has no value"),
        ("a.rate\n0,25\n", "line 2 has 2 values"),
        ("a.rate,a.count\nnan,1\n", "finite"),
        ('a.rate,a.count\n0.5,"1,200"\n', "line 2: the comma in 1,200"),
        ("a.rate;a.count\n0,5;1.200\n", "cannot both"),
        ("a.rate;a.count\n2;1.000\n", "thousands"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(EcotopeError, match=message):
        read_table(tmp_path / "t.csv", KNOWN)


def test_results_keep_the_tables_order_through_a_stop_and_are_reported(model):
    sample = qmc.LatinHypercube(2, seed=1).random(14)[[*range(14), 3]]
    table = pd.DataFrame({"knobs.rate": sample[:, 0], "knobs.count": (9 * sample[:, 1]).round()})
    table.to_csv("design.csv")
    with pytest.raises(KeyboardInterrupt):
        lab.sweep(model, table="design.csv", seeds=2, out="s", debug=True, progress=stop_after(7))
    Path("design.csv").unlink()
    results = pd.read_csv(lab.resume("s", debug=True)["table"])
    expected = table["knobs.rate"] ** 3 + table["knobs.count"] / 1000
    assert results.groupby("row")["answer"].mean().tolist() == pytest.approx(expected.tolist(), rel=1e-12)
    assert results["seed"].nunique() == 30
    assert lab.sweep(model, table=table, seeds=2, out="s")["failed"] == 0
    with pytest.raises(EcotopeError, match="another run"):
        lab.sweep(model, table=table[::-1], seeds=2, out="s")
    rate = report.responses_figure("s").axes[0]
    assert np.array(rate.collections[0].get_offsets()) == pytest.approx(results[["knobs.rate", "answer"]].to_numpy())
    assert "Responses" in (page := report.write_report("s").read_text(encoding="utf-8")) and "Holm" not in page


def test_a_table_combines_with_a_range_and_repeats_from_its_folder(model):
    Path("t.csv").write_text('knobs.label,knobs.rate\n"b, c",2\n1..2,1\n')
    result = as_json("sweep", model, "--table", "t.csv", "--vary", "knobs.count=1..2", "--out", "s", "--debug")
    found = [(run["row"], *run["settings"].values()) for run in result["runs"]]
    assert found == [(0, "b, c", 2, 1), (0, "b, c", 2, 2), (1, "1..2", 1, 1), (1, "1..2", 1, 2)]
    again = as_json(*shlex.split(lab.read("s").repeat)[1:], "--debug")
    assert [run["digest"] for run in again["runs"]] == [run["digest"] for run in result["runs"]]
    assert len(report.sweep_estimates("s", ["answer"])) == 4
    assert "both" in refusal("sweep", model, "--table", "t.csv", "--vary", "knobs.rate=1,2", "--out", "x")
    with pytest.raises(EcotopeError, match=r"row 1: knobs\.count cannot be 2\.5.*Round"):
        lab.sweep(model, table={"knobs.count": [1, 2.5]}, out="x")
    assert not Path("x").exists()
