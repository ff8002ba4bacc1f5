"""A user's project of several files, and ways to run the command line."""

import contextlib
import io
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from ecotope.lab.cli import main

COMMAND = [sys.executable, "-m", "ecotope.lab"]

PROJECT = {
    "components.py": """
from ecotope.ecs import actuator, component, gene, sensor

@sensor
class Place:
    x: float

@actuator
class Push:
    x: float

@component
class Wealth:
    coins: float
    greed: float = gene(0.5, 0, 1)
""",
    "systems.py": """
from components import Place, Push, Wealth
from ecotope.ecs import Random, setting, settings, system

WAGE = 1.0

@settings
class Market:
    pay: float = setting(1.0, doc="for a step in the right direction")
    label: str = "plain"
    fail: str = "never"

@system
def work(place: Place, push: Push, wealth: Wealth, market: Market, rng: Random) -> None:
    wealth.coins += WAGE * market.pay * push.x * place.x
    place.x = rng.uniform(-1, 1)
""",
    "maps/town.txt": "w.\n.w\n",
    "town.py": '''"""Workers learn to follow a signal."""
import os
from pathlib import Path

from components import Place, Push, Wealth
from systems import work

from ecotope import systems
from ecotope.brains import Dense
from ecotope.components import Brain, Position
from ecotope.ecs import Scenario, mean, text_map
from ecotope.evolution import Stage, Training

town = text_map(Path("maps/town.txt"), {"w": "worker", ".": None})

def stages(chosen):
    def fitness(measures):
        if chosen.market.fail == "raise":
            return 1 / 0
        if chosen.market.fail == "die":
            os._exit(9)
        return measures["coins"].mean(axis=1)
    return Stage("worker", fitness, generations=6, population=8, arenas=2, rescoring=4)

scenario = Scenario(
    kinds={"worker": [Position, Place, Push, Wealth, Brain]},
    space=town.grid,
    setup=[town.setup],
    systems=[systems.think, work],
    ticks=20,
    measures={"coins": "wealth.coins"},
    series={"wealth": mean("worker.wealth.coins")},
    brains={"worker": Dense(hidden=0)},
    training=Training(stages, held_out=10),
)
''',
}


def write_project(folder):
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "town.py"


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def ecotope(*arguments):
    """The command line, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            return Ran(exit.code, out.getvalue(), err.getvalue())


def as_json(*arguments):
    ran = ecotope(*arguments, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def refusal(*arguments):
    ran = ecotope(*arguments)
    assert (ran.status, ran.out) == (2, ""), ran
    assert "Traceback" not in ran.err
    return ran.err


def start(*arguments, **options):
    line = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process=None):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None or condition(), process.communicate()
        time.sleep(0.005)


def rows_in(folder):
    file = Path(folder, "history.jsonl")
    return file.read_bytes().count(b"\n") if file.exists() else 0


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def stop_after(count):
    """A `progress` that presses Ctrl-C."""

    def progress(update):
        if update.done >= count:
            raise KeyboardInterrupt

    return progress
