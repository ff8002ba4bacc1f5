"""Runs one command of `ecotope.lab` on one thread, and prints where its processor time went, as JSON.

It is a script, so that the released version's interpreter can run it too: `timed_command.py COMMAND SCENARIO OPTIONS`.
"""

import functools
import gc
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import neat
from numba.core.dispatcher import Dispatcher

from ecotope import lab

spent = Counter()


def counted(function, account):
    @functools.wraps(function)
    def timed(*arguments):
        started = time.thread_time()
        try:
            return function(*arguments)
        finally:
            spent[account] += time.thread_time() - started

    return timed


def count_compiled_functions():
    """Those outside the tick, such as development. They are compiled by now, so only Python's calls see the change."""
    for module in [module for name, module in sys.modules.items() if name.startswith("ecotope.brains.")]:
        for name, function in list(vars(module).items()):
            if isinstance(function, Dispatcher):
                setattr(module, name, counted(function, "other compiled"))


def main(command, scenario, options):
    with tempfile.TemporaryDirectory() as folder:

        def run(name, options):
            out = {"out": Path(folder, name)} if command == "train" else {}
            return getattr(lab, command)(scenario, seed=1, threads=1, **out, **options)

        brief = {"generations": 2, "population": min(options.get("population", 20), 1000)}
        run("start-up", brief if command == "train" else {"ticks": 1})
        gc.collect()  # of what start-up has left
        count_compiled_functions()
        if interrupts := sys.modules.get("ecotope.ecs.compiler.interrupts"):  # of a release, only the total is wanted
            interrupts.Watch.call = counted(interrupts.Watch.call, "ticks")
        neat.DefaultReproduction.reproduce = counted(neat.DefaultReproduction.reproduce, "reproduction")
        neat.DefaultGenome.configure_new = counted(neat.DefaultGenome.configure_new, "reproduction")
        marks = [time.thread_time()]
        run("timed", options | {"progress": lambda _: marks.append(time.thread_time())})
        # A run's start-up ends when its world is made. All of a training counts, since founding is part of its work.
        spent["all"] = time.thread_time() - marks[command == "run"]
    print(json.dumps(spent))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
