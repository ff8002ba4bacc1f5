"""What a schedule can hold besides systems and esper processors."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from .model.series import Series
from .model.systems import System

if TYPE_CHECKING:
    from .scenario import Scenario
    from .world import World


class WorldStep:
    """A step of the schedule that runs as Python and sees the whole world, every arena at once."""

    def process(self, world: "World") -> None:
        raise NotImplementedError


class Observer:
    """A step that only looks, once a tick is complete: a renderer or a recorder. It sees the first too."""

    every: int = 1
    """It runs when the tick is a multiple of this, so compiled code runs on undisturbed in between."""

    def observe(self, world: "World") -> None:
        raise NotImplementedError

    def close(self, world: "World") -> None:
        """Called by `World.close`."""


class Plugin:
    """An entry of the schedule that turns into steps once a world's options, such as its brains, are known."""

    name: str
    options: tuple[str, ...] = ()
    """The options of `Scenario.world` that it takes."""
    uncopied: tuple[str, ...] = ()
    """Those of them that a fork or a pickle of a world does not get."""

    def resolve(self, scenario: "Scenario", options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Options to replace before all else, so that files are read and checked once for each world.

        For a world that is being loaded, `options["saved"]` holds what each plugin's `save` gave, by its name.
        """
        return {}

    def steps(self, scenario: "Scenario", options: Mapping[str, Any]) -> Sequence[Any]:
        raise NotImplementedError

    def opening(self, scenario: "Scenario", options: Mapping[str, Any]) -> Sequence[Any]:
        """Steps that must come first in the tick, wherever the plugin stands."""
        return ()

    def attach(self, world: "World") -> None:
        """Called once, when the world has been made."""

    def save(self, world: "World") -> Any:
        """What it keeps for this world, as JSON data in which arrays of numbers may stand; None if there is nothing."""

    def restore(self, world: "World", saved: Any) -> None:
        """Called in place of `attach` if `save` gave something, once the loaded world has all else back."""
        raise NotImplementedError(f"{type(self).__name__} has `save`, so it needs `restore` too.")


class _OneArena:
    """A world whose methods look at one arena."""

    def __init__(self, world: "World", arena: int, tick: int) -> None:
        self._world, self.arena, self.tick = world, arena, tick

    def __getitem__(self, kind: str) -> Any:
        return self._world.columns(kind, self.arena)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._world, name)
        code = getattr(member, "__code__", None)
        takes_arena = code and "arena" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        return partial(member, arena=self.arena) if takes_arena else member


class _ReadSeries(WorldStep):
    """Calls the series that are functions of the world."""

    def __init__(self, functions: Mapping[str, Any]) -> None:
        self._functions = functions

    def process(self, world: "World") -> None:
        for arena, tick in world.history.under_way().items():
            for name, function in self._functions.items():
                world.history.note(name, arena, function(_OneArena(world, arena, tick)))


class Steps(NamedTuple):
    """A scenario's schedule for one world, with its plugins turned into steps."""

    setup: list[Any]
    tick: list[Any]
    observers: list[Observer]
    plugins: list[Plugin]


def expand(scenario: "Scenario", options: dict[str, Any], keeps_series: bool) -> Steps:
    """The plugins also resolve `options`, in place."""
    plugins = [step for step in scenario.steps if isinstance(step, Plugin)]
    for plugin in plugins:
        options.update(plugin.resolve(scenario, options))

    def parts(steps: Sequence[Any]) -> list[Any]:
        return [
            part for step in steps for part in (step.steps(scenario, options) if isinstance(step, Plugin) else [step])
        ]

    openings = [step for plugin in plugins for step in plugin.opening(scenario, options)]
    functions = {name: one for name, one in scenario.series.items() if not isinstance(one, Series | System)}
    last = [*scenario.readers, *([_ReadSeries(functions)] if functions and keeps_series else [])]
    setup, tick = [*parts(scenario.setup), *last], [*openings, *parts(scenario.systems), *last]
    observers = [step for step in tick if isinstance(step, Observer)]
    return Steps(setup, [step for step in tick if not isinstance(step, Observer)], observers, plugins)
