"""`scenario.explore()` in a real JupyterLab. The tests follow one user, in order."""

import contextlib
import gc
import json
import os
import subprocess
import sys
import time
import weakref

import pytest
from playwright.sync_api import expect

from ecotope.ecs import EcotopeError

from ..helpers import as_json, wait_for
from . import playing
from .pond import scenario
from .serving import write_pond

AS_IN_COLAB = """import threading
from ecotope.lab.live.widget import _View
post = _View._post
def drop_what_other_threads_send(self, update, **more):
    if threading.current_thread().name.startswith("ecotope"):
        self._count += 1
    else:
        post(self, update, **more)
_View._post = drop_what_other_threads_send"""
CELLS = [
    "from pond import scenario\nview = scenario.explore(debug=True)\nview",
    f"{AS_IN_COLAB}\nprint(view.world().digest())",
]
OPTIONS = [
    "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser", "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False", "--ServerApp.terminals_enabled=False",
]  # fmt: skip
UNWANTED = ["apputils-extension:announcements", "debugger-extension", "extensionmanager-extension", "help-extension"]
PAGE_CONFIG = {"buildAvailable": False, "disabledExtensions": {f"@jupyterlab/{name}": True for name in UNWANTED}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_pond(tmp_path_factory.mktemp("notebook")).parent
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [blank | {"source": source} for source in CELLS],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (folder / "pond.ipynb").write_text(json.dumps(notebook))
    (folder / "CONFIG/labconfig").mkdir(parents=True)
    (folder / "CONFIG/labconfig/page_config.json").write_text(json.dumps(PAGE_CONFIG))
    return folder


@pytest.fixture(scope="module")
def address(folder):
    homes = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    environment = os.environ | homes | {"IPYTHONDIR": str(folder / "ipython")}
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *OPTIONS], cwd=folder, env=environment) as process:
        try:
            wait_for(lambda: time.sleep(0.2) or any(folder.glob("RUNTIME/jpserver-*-open.html")), process)
            about = json.loads(next(folder.glob("RUNTIME/jpserver-*.json")).read_text())
            yield f"{about['url']}doc/tree/pond.ipynb?token={about['token']}"
        finally:
            process.terminate()


def command(page, name):
    page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)


@pytest.fixture(scope="module")
def notebook(page, address):
    page.goto(address)
    is_ready = "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    page.wait_for_function(is_ready, polling=300)
    command(page, "notebook:run-cell-and-select-next")
    return page


@pytest.mark.parametrize("do", playing.STEPS)
def test_a_user_can(notebook, do):
    do(notebook)
    expect(notebook.locator(".jp-Cell")).to_have_count(len(CELLS))  # the keys did not reach the notebook


def test_what_was_done_repeats_headless_to_the_digest_of_the_world_on_show(notebook, folder):
    repeated = as_json("run", folder / playing.save_as_a_run(notebook), "--debug")
    assert repeated["matches"]
    notebook.locator(".jp-Cell .cm-content").last.click()
    command(notebook, "notebook:run-cell")
    expect(notebook.locator(".jp-OutputArea-output").last).to_contain_text(repeated["digest"])


def test_it_still_answers_once_the_notebook_drops_what_other_threads_send(notebook):
    before = playing.tick(notebook)
    playing.button(notebook, "Step").click()
    expect(playing.part(notebook, "tick")).to_have_text(f"tick {before + 1}")


def test_the_world_is_still_there_when_the_notebook_is_loaded_again(notebook):
    command(notebook, "docmanager:save")
    playing.reload_and_find_the_world(notebook)


def test_widgets_whose_cells_have_been_run_again_let_go_of_their_worlds():
    with contextlib.ExitStack() as stack:
        views, sessions = [], []
        for number in range(6):
            views.append(view := stack.enter_context(contextlib.closing(scenario.explore(debug=True, speed=60))))
            sessions.append(weakref.ref(view._session))
            wish = json.dumps({"show": {"width": 64, "height": 64, "dark": True}, "fresh": 2})
            view._answer(view, {"seat": "a", "join": {}, "text": wish}, [])
            wait_for(lambda view=view: view.world().tick)
            if number:
                view._answer(view, {"seat": "a", "leave": True}, [])
        gc.collect()
        assert [session() is not None for session in sessions] == [True, False, False, True, True, True]
        with pytest.raises(EcotopeError, match="closed"):
            views[1].world()
