"""The schedule as esper processors: stretches of compiled phases, and the Python steps between them."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import esper
import numpy as np

from ..compiler.tick_source import plain_name
from ..model.binding import Call
from ..model.systems import step_name
from ..views.random import mix
from . import global_random
from .column_systems import run_column_system
from .esper.bridge import Bridge
from .esper.context import Context
from .hot_verbs import run_plain_system
from .runner import Runner
from .storage import Storage


class _Processor(esper.Processor):
    def __init__(self, run: Callable[[], None]) -> None:
        self.run = run

    def process(self) -> None:
        self.run()


class _PythonStep(NamedTuple):
    step: Any
    phase: int  # the one that it comes before
    key: int  # for the global generators. As a system's key does, it comes from a name.


class Schedule:
    """A wholly compiled schedule is one processor, which runs set-up and any number of ticks."""

    def __init__(self, storage: Storage, runner: Runner, steps: Sequence[Any], on_world: Callable[[Any], None]) -> None:
        """`steps` holds what the plan's numbers stand for. `on_world` runs one of them that sees the whole world."""
        self._storage, self._runner, self._on_world = storage, runner, on_world
        plan, program = storage.plan, storage.plan.program
        self.mid_tick = False
        self.bridges: dict[int, Bridge] = {}
        python = plan.python_steps
        seen: Counter[str] = Counter()
        self._python_steps = []
        for phase, step in zip(program.python_steps, python, strict=True):
            step = step if isinstance(step, Call) else steps[step]
            seen[name := step_name(step.system if isinstance(step, Call) else step)] += 1
            self._python_steps.append(_PythonStep(step, phase, mix(zlib.crc32(name.encode()), -seen[name])))
        self._tick_start = program.first_tick_phase if python else 0
        self._setup = self._processors(0, self._tick_start) if python else None
        self._tick = self._processors(self._tick_start, program.phases)

    def advance(self, ticks: int) -> None:
        """Set up the arenas that need it, and run so many ticks in all that have not stopped."""
        storage = self._storage
        if self._setup is None:
            storage.aim(ticks)
            self.mid_tick = not storage.plan.program.is_compiled  # Ctrl-C can stop plain Python anywhere
            self._tick.process()
            self.mid_tick = False
            return
        self.mid_tick = True
        if storage.fresh.any():
            storage.aim(0)
            self._setup.process()
        for _ in range(ticks):
            if storage.stopped.all():
                break
            storage.aim(1)
            self._tick.process()
        self.mid_tick = False

    def halves(self, pause: Any) -> Iterator[None]:
        """One tick, which hands over where `pause` stands. Compiled stretches and Python steps take turns."""
        middle = 2 * [one.step for one in self._python_steps if one.phase > self._tick_start].index(pause) + 1
        self._storage.aim(1)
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
        return _bridge(self.bridges, self._storage, arena)

    def _processors(self, first: int, last: int) -> Context:
        """They do not refer to the schedule, so that a world's memory is freed as soon as it is dropped."""
        run_python = partial(_run_python, self._storage, self.bridges, self._on_world, first == 0)
        runs: list[Callable[[], None]] = []
        for step in [step for step in self._python_steps if first < step.phase < last]:
            runs += [partial(self._runner.run, first, step.phase), partial(run_python, step)]
            first = step.phase
        runs.append(partial(self._runner.run, first, last))
        return Context([_Processor(run) for run in runs], exclusive=bool(self._python_steps))


def _bridge(bridges: dict[int, Bridge], storage: Storage, arena: int) -> Bridge:
    if arena not in bridges:
        bridges[arena] = Bridge(storage, arena)
    return bridges[arena]


@global_random.set_aside()
def _run_python(
    storage: Storage, bridges: dict[int, Bridge], on_world: Callable[[Any], None], in_setup: bool, placed: _PythonStep
) -> None:
    step = placed.step
    if not isinstance(step, Call | esper.Processor):
        global_random.seed(mix(storage.root(0)._episode_key ^ placed.key, int(storage.done.max()) - in_setup))
        on_world(step)
        storage.take_in_writes()
        return
    for arena in np.flatnonzero(storage.fresh if in_setup else storage.stopped == 0).tolist():
        try:
            global_random.seed(storage.root(arena)._stream_for(placed.key, 0))
            if isinstance(step, Call) and step.system.on_columns:
                run_column_system(storage, step, arena)
            elif isinstance(step, Call):
                run_plain_system(storage.plan.program, plain_name(step), storage.root(arena))
            else:
                _bridge(bridges, storage, arena).run(step)
        except Exception as error:
            explained = storage.explain(error, storage.root(arena))
            raise explained from (None if explained is error else error)
