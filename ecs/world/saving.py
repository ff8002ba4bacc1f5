"""Saving and copying a world."""

import io
import os
import pickle
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Generic, Self, TypeVar

from ..files import CannotSave, writing_atomically
from ..runtime import outside_state, snapshots
from ..runtime.interventions import Intervention
from ..runtime.schedule import Schedule
from .changing import Changing

W = TypeVar("W")


@dataclass(frozen=True, eq=False)
class Snapshot(Generic[W]):
    """A moment of a world, kept in memory. It shares the entries of the world's log."""

    tick: int
    interventions: tuple[Intervention, ...] = field(repr=False)
    _contents: bytes = field(repr=False)
    _scenario: Any = field(repr=False)
    _options: Mapping[str, Any] = field(repr=False)
    _made_with: dict[str, Any] | None = field(repr=False)

    @property
    def nbytes(self) -> int:
        return len(self._contents) + 8 * len(self.interventions)

    def world(self, seed: int | None = None, set: Mapping[str, Any] | None = None, **options: Any) -> W:
        """A new world that goes on from here, as `World.fork` would have given then."""
        options = {**self._options, **options, "_log": self.interventions}
        world = self._scenario.load(io.BytesIO(self._contents), seed=seed, set=set, **options)
        world.made_with = self._made_with
        return world


class Saving(Changing):
    """A part of `World`."""

    attached: dict[str, Any]
    options: dict[str, Any]
    made_with: dict[str, Any] | None
    """Its `episode` and its plugins' options as they were first given; None if it has been through a file."""
    debug: bool
    _threads: int | None
    _began_as: Any
    _plugins: Any
    _schedule: Schedule
    _in_python: list[Any]
    _outside: dict[str, int]

    def save(self, path: str | os.PathLike[str] | BinaryIO, notes: Any = None) -> None:
        """Write all arenas to a file that `Scenario.load` reads. `notes` are JSON data to keep with it."""
        if not isinstance(path, str | os.PathLike):
            return self._write(path, notes)
        with writing_atomically(Path(path).expanduser()) as file:
            self._write(file, notes)

    def snapshot(self) -> Snapshot[Self]:
        """The world as it is now, in memory, to go back to."""
        self._write(contents := io.BytesIO(), None, with_log=False)
        uncopied = {name for plugin in self._plugins for name in plugin.uncopied}
        inherited = {name: value for name, value in self.options.items() if name not in uncopied}
        options = {"threads": self._threads, "debug": self.debug, "_inherited": inherited}
        log = tuple(self._timeline.made)
        return Snapshot(self.tick, log, contents.getvalue(), self._began_as, options, self.made_with)

    def fork(self, seed: int | None = None, set: Mapping[str, Any] | None = None, **options: Any) -> Self:
        """An independent copy. With a `seed`, its luck from here on is new. It records nothing."""
        return self.snapshot().world(seed, set, **options)

    def __copy__(self) -> Self:
        return self.fork()

    def __deepcopy__(self, memo: Any) -> Self:
        return self.fork()

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        snapshot, scenario = self.snapshot(), self._began_as
        recipe = cloudpickle.dumps((type(scenario), scenario._parts(), snapshot._options, snapshot.interventions))
        return _unpickled, (recipe, snapshot._contents)

    def _write(self, file: BinaryIO, notes: Any, with_log: bool = True) -> None:
        if self._mid_tick:
            raise CannotSave("it is part-way through a tick. Save it between steps, or from an Observer.")
        for label, now in outside_state.fingerprints(self._in_python).items():
            if now != self._outside.get(label):
                raise CannotSave(
                    f"{label} has changed since the world was made, and is no part of it. Keep what changes in a "
                    "component or a @state class, or in a Plugin that has `save` and `restore`."
                )
        saved = {plugin.name: data for plugin in self._plugins if (data := plugin.save(self)) is not None}
        for name, kept in self.attached.items():
            if name not in saved and not (isinstance(kept, Sized) and len(kept) == 0):
                raise CannotSave(f"`attached[{name!r}]` needs a Plugin of that name, with `save` and `restore`.")
        bridges = {arena: bridge.save() for arena, bridge in self._schedule.bridges.items()}
        earlier = self._began_as.declared, self._began_as.settings
        with snapshots.Writer(file) as writer:
            about = snapshots.save_arenas(writer, self._storage, self.history)
            writer.document("plugins", saved)
            writer.document("esper", bridges)
            about |= {"seed": self.seed, "arenas": self.arenas, "tick": self.tick, "notes": notes}
            about |= {"series": self.history.keeps_series, "events": self.history.keeps_events}
            about |= {"ancestors": self.history.generations}
            about |= {"settings": snapshots.describe_settings(self._timeline.scenario.settings, *earlier)}
            writer.describe(about | self._timeline.save(with_log))


def _unpickled(recipe: bytes, contents: bytes) -> Any:
    cls, parts, options, log = pickle.loads(recipe)
    return cls(**parts).load(io.BytesIO(contents), _log=log, **options)
