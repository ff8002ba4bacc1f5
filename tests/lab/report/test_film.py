"""The champion's film: made when training ends, and shown by the report as it was stored."""

import base64
from pathlib import Path

from PIL import Image

from ecotope import lab
from ecotope.lab.report import write_report
from ecotope.systems.render import encoders


def page():
    return write_report("run").read_text(encoding="utf-8")


def test_the_report_shows_the_stored_film_and_says_when_it_is_damaged(town):
    lab.train(town, out="run", generations=1)
    file = Path("run/paths/worker.gif")
    with Image.open(file) as film:
        assert film.n_frames == 20 + 2  # the set-up, each tick, and a rest
    assert f"data:image/gif;base64,{base64.b64encode(file.read_bytes()).decode()}" in page()
    file.write_bytes(file.read_bytes()[:-9])
    assert "worker.gif is damaged" in page()


def test_a_film_that_fails_costs_neither_the_run_nor_its_path(town, caplog, monkeypatch):
    monkeypatch.setattr(encoders, "_quantise", lambda *_: 1 / 0)
    assert lab.train(town, out="run", generations=1)["digest"]
    assert "worker could not be filmed" in caplog.text
    assert [file.name for file in Path("run/paths").iterdir()] == ["worker.json"]
