"""Saving the files of a scenario that is on show."""

import time

from ecotope import lab
from ecotope.systems import render

from ..helpers import as_json, edit
from .serving import client_of, served


def test_each_of_a_projects_files_is_watched_and_the_old_world_keeps_its_code(town, tmp_path):
    with served(town, ticks=3) as address, client_of(address) as client:

        def is_refused(file, old, new, words):
            edit(town.with_name(file), old, new)
            client.until(lambda: words in client.text("complaint"))
            return client.tick == 3 and "not reloaded" in client.text("state")

        client.until(lambda: client.tick == 3)
        assert is_refused("systems.py", "WAGE = 1.0", "WAGE = 2.0 +", "systems.py, line 5")
        client.send(control="save run")
        client.until(lambda: client.text("notice"))
        assert is_refused("systems.py", "2.0 +", "None", "In tick 1")
        town.with_name("wages.py").write_text("WAGE = much")
        assert is_refused("systems.py", "WAGE = None", "from wages import WAGE", "wages.py, line 1")
        edit(town.with_name("wages.py"), "much", "3.0")
        client.until(lambda: "reloaded at" in client.text("state") and not client.text("complaint"))
        edit(town.parent / "maps/town.txt", ".w", "ww")
        client.until(lambda: client.widgets["legend"]["entries"][0]["count"] == 3)
    assert as_json("run", tmp_path / "ecotope-saved/run-3", "--debug")["matches"]


def test_the_window_turns_to_a_version_with_another_kind(town, monkeypatch):
    def play(viewer, session):
        with town.open("a") as file:
            file.write("\nscenario = scenario.extend(kinds={'ghost': scenario.kinds['worker'][:1]})\n")
        for _ in range(3000):
            if not session.caption.startswith("reloaded"):
                session.advance(0.01)
                time.sleep(0.02)
        assert not session.complaint
        return session.world

    monkeypatch.setattr(render, "check_display", bool)
    monkeypatch.setattr(render.Viewer, "play", play)
    assert lab.run(town, render=True, debug=True)["counts"]["ghost"] == 0
