"""How much of a whole command goes on the Python around the ticks. Times are the processor's, after start-up.

ECOTOPE_RELEASED names the interpreter of an installed release. Without it, the rows that compare with one are left out.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ecotope.lab import load_scenario
from ecotope.lab.experiments.catalogue import built_in

from .harness import Row

HERE = Path(__file__).parent
SHORT_EPISODES = str(HERE / "short_episodes.py")


def spent(command, scenario, python=sys.executable, **options):
    """Seconds in `all`, and of those in the `ticks`, in `other compiled` code and in neat-python's `reproduction`."""
    environment = {
        name: value for name, value in os.environ.items() if name != "PYTHONPATH" or python == sys.executable
    }
    line = [python, "-P", HERE / "timed_command.py", command, scenario, json.dumps(options)]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(line, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def share(work, seconds, accounts, goal):
    shares = {account: seconds[account] / seconds["all"] for account in accounts if account in seconds}
    parts, total = ", ".join(f"{account} {part:.0%}" for account, part in shares.items()), sum(shares.values())
    return Row(work, f"{seconds['all']:.3g} s", parts, f"{total:.0%} of the time", f"{goal:.0%}", total >= goal)


def rows() -> Iterator[Row]:
    for population in 1000, 10_000:
        work = f"training {population:,} NEAT genomes on short episodes"
        ours = spent("train", SHORT_EPISODES, population=population)
        yield share(work, ours, ["ticks", "reproduction"], 0.7)
        if population == 10_000 and (released := os.environ.get("ECOTOPE_RELEASED")):
            theirs = spent("train", SHORT_EPISODES, released, population=population)["all"]
            ratio = theirs / ours["all"]
            yield Row(
                work, f"{ours['all']:.3g} s", f"released: {theirs:.3g} s", f"{ratio:.2f}x as fast", "3x", ratio >= 3
            )
    for name in built_in():
        for command in ("run", "train") if load_scenario(name).training else ("run",):
            yield share(f"`{command} {name}`", spent(command, name), ["ticks", "other compiled", "reproduction"], 0.85)
