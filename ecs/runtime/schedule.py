"""The schedule as esper processors: stretches of compiled phases, and the Python steps between them."""

import weakref
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from ..model.binding import Call
from ..model.systems import WorldStep, step_name
from ..views.random import mix
from . import global_random
from .columns import run_column_system
from .esper.bridge import Bridge
from .esper.context import Context
from .runner import Runner
from .storage import word

if TYPE_CHECKING:
    from ..world import World

_DONE, _GOAL, _STOPPED, _FRESH = map(word, ("_done", "_goal", "_stopped", "_fresh"))


class _Step(esper.Processor):
    def __init__(self, run: Callable[[], None]) -> None:
        self.run = run

    def process(self) -> None:
        self.run()


class Schedule:
    """A wholly compiled schedule is one processor, which runs set-up and any number of ticks."""

    def __init__(self, world: "World", steps: Sequence[Any], runner: Runner) -> None:
        """`steps` holds what the plan's numbers stand for."""
        self._world = weakref.proxy(world)  # so that a world's memory is freed as soon as it is dropped
        self._storage, self._runner = world._storage, runner
        plan = self._storage.plan
        program = plan.program
        self.wholly_compiled = not program.python_steps
        self._debug = world.debug
        self.mid_tick = False
        self.bridges: dict[int, Bridge] = {}
        python = [step for step in (*plan.setup, *plan.tick) if not isinstance(step, Call) or step.system.on_columns]
        placed = [
            (phase, step if isinstance(step, Call) else steps[step])
            for phase, step in zip(program.python_steps, python, strict=True)
        ]
        start = 0 if self.wholly_compiled else program.first_tick_phase
        self._tick_steps = [step for phase, step in placed if phase > start]
        self._setup = None if self.wholly_compiled else self._processors(placed, 0, start)
        self._tick = self._processors(placed, start, program.phases)

    def advance(self, ticks: int) -> None:
        """Set up the arenas that need it, and run so many ticks in all that have not stopped."""
        headers = self._storage.headers
        if self._setup is None:
            np.add(headers[:, _DONE], ticks, out=headers[:, _GOAL])
            self.mid_tick = self._debug  # Ctrl-C can stop plain Python anywhere
            self._tick.process()
            self.mid_tick = False
            return
        self.mid_tick = True
        if headers[:, _FRESH].any():
            headers[:, _GOAL] = headers[:, _DONE]
            self._setup.process()
        for _ in range(ticks):
            if headers[:, _STOPPED].all():
                break
            np.add(headers[:, _DONE], 1, out=headers[:, _GOAL])
            self._tick.process()
        self.mid_tick = False

    def halves(self, pause: WorldStep) -> Iterator[None]:
        """One tick, which hands over where `pause` stands. Compiled stretches and Python steps take turns."""
        headers, middle = self._storage.headers, 2 * self._tick_steps.index(pause) + 1
        np.add(headers[:, _DONE], 1, out=headers[:, _GOAL])
        self.mid_tick = True
        for number, processor in enumerate(self._tick.processors):
            if number == middle:
                yield
                self._storage.take_in_writes()
            else:
                processor.process()
        self.mid_tick = False
        yield

    def bridge(self, arena: int) -> Bridge:
        if arena not in self.bridges:
            self.bridges[arena] = Bridge(self._world, arena)
        return self.bridges[arena]

    def _processors(self, placed: Sequence[tuple[int, Any]], first: int, last: int) -> Context:
        runs: list[Callable[[], None]] = []
        start, keys = first, _keys(placed)
        for phase, step in placed:
            if start < phase < last:
                runs += [
                    partial(self._runner.run, first, phase),
                    partial(_run_python, self._world, step, start == 0, keys[phase]),
                ]
                first = phase
        runs.append(partial(self._runner.run, first, last))
        return Context([_Step(run) for run in runs], exclusive=not self.wholly_compiled)


def _keys(placed: Sequence[tuple[int, Any]]) -> dict[int, int]:
    """For the global generators, by phase. As a system's key does, each comes from a name."""
    seen: Counter[str] = Counter()
    keys = {}
    for phase, step in placed:
        seen[name := step_name(step.system if isinstance(step, Call) else step)] += 1
        keys[phase] = mix(zlib.crc32(name.encode()), -seen[name])
    return keys


@global_random.set_aside()
def _run_python(world: "World", step: Any, in_setup: bool, key: int) -> None:
    if isinstance(step, WorldStep):
        global_random.seed(mix(mix(key, world.seed), mix(world._storage.root(0)._episode, world.tick)))
        step.process(world)
        world._storage.take_in_writes()
        return
    storage = world._storage
    headers = storage.headers
    due = headers[:, _FRESH] if in_setup else headers[:, _STOPPED] == 0
    for arena in due.nonzero()[0].tolist():
        try:
            global_random.seed(storage.root(arena)._stream_for(key, 0))
            if isinstance(step, Call):
                run_column_system(world, step, arena)
            else:
                world._schedule.bridge(arena).run(step)
        except Exception as error:
            explained = storage.explain(error, storage.root(arena))
            raise explained from (None if explained is error else error)
