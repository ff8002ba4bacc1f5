"""A scenario: everything that makes up one kind of world."""

import dataclasses
import inspect
import itertools
import math
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import esper

from .compiler.ordering import Loop
from .compiler.plan import plan_for
from .errors import EcotopeError, as_names, at_caller, unknown
from .extending import check_mapping, inserted, listed, merge, named_groups, swap
from .model.binding import REDEFINE, bind
from .model.components import name_of
from .model.groups import Settings, setting, settings
from .model.layers import check_shape, starting_values
from .model.model import Model
from .model.reach import Reach
from .model.relations import named_relations, resolved
from .model.rows import RowLayout, component_type
from .model.series import checked_series, readers
from .model.spaces import Position, SpaceSettings
from .model.systems import System
from .runtime.hooks import hook
from .runtime.interventions import checked_timetable, merged
from .runtime.summaries import Summarised, Summary, of_scenario
from .steps import Observer, Plugin, WorldStep, expand
from .world import World

MOST_KINDS = 62  # each has a bit in `Arena._tracked`


@settings
class Limits:
    entities: int = setting(10_000_000, min=1, max=2**30, doc="the most entities of one kind in one arena")
    cells: int = setting(400_000_000, min=1, doc="the most cells in all layers of all arenas")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scenario(Summarised):
    """Kinds of entity, a space, how an arena is filled, and the systems of one tick."""

    kinds: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Each kind's components: classes, or instances that give the starting values."""
    space: SpaceSettings | None = None
    layers: Mapping[str, Any] = field(default_factory=dict)
    """Each layer's starting value, an array of them indexed `[x, y]`, or an image. Ints make a layer of ints."""
    links: Any = field(default_factory=dict)
    """A list of names or `Relation`s. The scenario keeps it as a dict of `Relation`s by name."""
    setup: Sequence[Any] = ()
    """The systems that run once, to fill an arena."""
    systems: Sequence[Any] = ()
    """The steps of one tick, in order."""
    settings: Any = field(default_factory=dict)
    """Groups of settings, by name or as a list. Those that systems ask for are added with their defaults."""
    checks: Sequence[Callable[[Settings], str | None]] = ()
    """Functions that say what is wrong with a combination of settings, or return None."""
    measures: Mapping[str, str] = field(default_factory=dict)
    """Names for `component.field`s that are kept for every founder, living or dead. "alive" counts as a field."""
    series: Mapping[str, Any] = field(default_factory=dict)
    """Numbers to keep for every tick, besides each kind's count: reductions, systems or functions of the world."""
    interventions: Any = field(default_factory=dict)
    """Changes of settings, and edits, by the tick after which they are made."""
    ticks: int = 100
    scales: Sequence[str] = ()
    """The settings that grow in step with the area."""
    controls: Sequence[str] = ()
    """The settings that the live view shows first."""
    agents: Sequence[str] | None = None
    """The kinds whose steps count as agent-steps. By default, those with channels; else all that systems run on."""
    brains: Mapping[str, Any] = field(default_factory=dict)
    """The brain family of each kind that has one."""
    champions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For each such kind, genomes or their files by name. The first is used when no other brain is given."""
    looks: Mapping[str, Any] = field(default_factory=dict)
    training: Any = None
    description: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.space, SpaceSettings | None):
            raise at_caller("`space` takes a Grid(width, height) or a Plane(width, height).")
        for name in ("kinds", "layers", "measures", "series", "brains", "champions", "looks"):
            check_mapping(name, getattr(self, name))
        for name in ("setup", "systems"):
            object.__setattr__(self, name, tuple(_checked_steps(getattr(self, name))))
        object.__setattr__(self, "controls", tuple(as_names(self.controls)))
        object.__setattr__(self, "settings", self._gather_settings())
        object.__setattr__(self, "space", self.settings.get("space"))
        object.__setattr__(self, "brains", self._families(self.settings))
        object.__setattr__(self, "layers", {name: starting_values(name, v) for name, v in self.layers.items()})
        links = named_relations(self.links)
        object.__setattr__(self, "links", {name: resolved(links[name], self.rows, self.steps) for name in links})
        self._check_names()
        object.__setattr__(self, "series", checked_series(self.series, self.rows, self.layers, self.links, self.steps))
        vars(self).pop("readers")  # a series may now have another number
        bind(self.model, self.steps)
        self._check_values()
        object.__setattr__(self, "interventions", checked_timetable(self.interventions))
        checked_timetable(self.interventions, self.settings)

    def world(self, seed: int = 0, *, set: Mapping[str, Any] | None = None, **options: Any) -> World:
        """A world that has been set up. `set` overrides settings; see `World` for the options."""
        world = World(self.set(set) if set else self, seed, **options)
        world.step(0)
        return world

    def explore(self, seed: int = 0, **options: Any) -> Any:
        """The live view, as a notebook's widget; see `ecotope.lab.commands.serve.explore`."""
        return hook("explore")(self, seed, **options)

    def load(self, path: str | os.PathLike[str] | BinaryIO, **options: Any) -> World:
        """The world that `World.save` wrote, with its settings. `seed` and `set` are as for `World.fork`."""
        return World._loaded(self, Path(path).expanduser() if isinstance(path, str | os.PathLike) else path, **options)

    def set(self, changes: Mapping[str, Any]) -> "Scenario":
        """The same scenario with `{"group.field": value}` applied."""
        if not changes:
            return self
        changed = self.settings.override(changes)
        brains = self._families(changed)
        scenario = self.__copy__()  # values are data to the compiled code, so it shares `rows` and `plans`
        vars(scenario)["declared"] = self.declared
        vars(scenario).update(settings=changed, space=changed.get("space"), brains=brains, plans=self.plans)
        vars(scenario).pop("model", None)
        scenario._check_values()
        return scenario

    def _families(self, settings: Settings) -> dict[str, Any]:
        """A family may depend on other settings than its own."""
        groups = {kind: settings[f"{kind}_brain"] for kind in self.brains}
        return {kind: group.under(settings) if hasattr(group, "under") else group for kind, group in groups.items()}

    def scaled(self, factor: float) -> "Scenario":
        """The same scenario with `factor` times the area and head counts."""
        if not self.scales or self.space is None:
            raise EcotopeError("this scenario cannot be scaled. Give it `scales=[...]`, or change its settings.")
        if not 0 < factor < math.inf:
            raise EcotopeError(f"the scale must be a positive number, not {factor}.")
        values = self.settings.flat()
        factors = dict.fromkeys(self.scales, factor) | dict.fromkeys(("space.width", "space.height"), factor**0.5)
        grown = {key: values[key] * by for key, by in factors.items()}
        return self.set({key: round(value) if type(values[key]) is int else value for key, value in grown.items()})

    def extend(
        self,
        *,
        components: Mapping[str, Sequence[Any]] | None = None,
        systems: Sequence[Any] = (),
        before: Any = None,
        after: Any = None,
        replace: Mapping[Any, Any] | None = None,
        remove: Any = (),
        set: Mapping[str, Any] | None = None,
        **parts: Any,
    ) -> "Scenario":
        """A changed copy.

        `components` adds to kinds. `systems` go last, or `before` or `after` a system. `replace` swaps systems or
        components; `remove` takes out systems, components, or anything by its name. Of the other parts, mappings are
        merged, `setup`, `checks` and `scales` are added to, and the rest are replaced.
        """
        now = self._parts()
        interventions = merged(now.pop("interventions"), checked_timetable(parts.pop("interventions", {})))
        for old, new in {**dict.fromkeys(listed(remove)), **(replace or {})}.items():
            swap(now, old, new)
        now["settings"] = {name: group for name, group in now["settings"].items() if name not in self._derived_groups}
        merge(now, parts, components or {})
        now["systems"] = inserted(now["systems"], systems, before, after)
        return Scenario(**now, interventions=interventions).set(set or {})

    def calls(self, *verbs: str, before: Any = None) -> bool:
        """Whether any system, or any of the tick `before` a step, names one of these verbs, or calls what does."""
        reach = self.plans.get(("reach", before))
        if reach is None or not reach.is_current():
            steps = itertools.takewhile(lambda step: step is not before, self.systems) if before else self.steps
            systems = [step for step in steps if isinstance(step, System)]
            reach = Reach(systems, self.model.classes_seen_by(systems), compiled=False)
            self.plans["reach", before] = reach
        return not reach.names.isdisjoint(verbs)

    def loops(self, **options: Any) -> list[Loop]:
        """Which systems share a loop, and why one is shuffled. It compiles the schedule, as a world would."""
        steps = expand(self, options, options.get("series", True))
        return plan_for(self.plans, self.model, steps.setup, steps.tick, debug=False).program.loops

    def __copy__(self) -> "Scenario":
        vars(scenario := object.__new__(type(self))).update(vars(self))
        return scenario

    def __reduce__(self) -> tuple[Any, ...]:
        """Its compiled code stays behind. `pickle` cannot name a system, so it needs help."""
        import cloudpickle

        return _unpickled, (cloudpickle.dumps(self._parts()),)

    def __deepcopy__(self, memo: Any) -> "Scenario":
        """It never changes, and its compiled code cannot be copied."""
        return self

    def measures_of(self, kind: str) -> dict[str, str]:
        """The measures that a kind has. Those of "alive" go to the kinds that have brains, if any has."""
        fields = [*self.rows[kind].columns, *(["alive"] if kind in (self.brains or self.kinds) else [])]
        return {name: field for name, field in self.measures.items() if field in fields}

    @property
    def steps(self) -> list[Any]:
        """Those of set-up, then those of the tick."""
        return [*self.setup, *self.systems, *self.readers]

    @cached_property
    def readers(self) -> list[System]:
        """The steps behind the series that are systems. They end set-up, and each tick."""
        return readers(self.series)

    @cached_property
    def rows(self) -> dict[str, RowLayout]:
        """The layout of each kind."""
        coordinate = self.space.coordinate if self.space else float
        systems = [step for step in (*self.setup, *self.systems) if isinstance(step, System)]
        listed_parts = [part for parts in self.kinds.values() if isinstance(parts, list | tuple) for part in parts]
        classes = [cls for cls in map(component_type, listed_parts) if dataclasses.is_dataclass(cls)]
        mates = Reach(systems, classes, compiled=False).passes_arguments_to("breed")
        return {name: RowLayout(name, parts, coordinate, mates) for name, parts in self.kinds.items()}

    @cached_property
    def model(self) -> Model:
        measured = frozenset(kind for kind in self.kinds if self.measures_of(kind))
        return Model(self.rows, self.space, self.layers, self.settings, self.series, measured, self.agents, self.links)

    @cached_property
    def plans(self) -> dict[Any, Any]:
        """The compiled schedules made so far."""
        return {}

    @cached_property
    def declared(self) -> Settings:
        """The settings before any `set`."""
        return self.settings

    def _parts(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in dataclasses.fields(self)}

    @property
    def _derived_groups(self) -> list[str]:
        return ["space", *(f"{kind}_brain" for kind in self.brains)]

    def _summary(self) -> Summary:
        return of_scenario(self.model, self.description, self.setup, self.systems)

    def _gather_settings(self) -> Settings:
        groups: dict[str, Any] = {"space": self.space} if self.space else {}
        groups |= {name: group for name, group in named_groups(self.settings).items() if name not in groups}
        groups |= named_groups({f"{kind}_brain": family for kind, family in self.brains.items()})
        asked = [p.type for step in self.steps for p in getattr(step, "parameters", ()) if p.role == "settings"]
        for cls in (*asked, *getattr(self.training, "groups", ()), Limits):
            if any(isinstance(group, cls) for group in groups.values()):
                continue
            for name, group in groups.items():
                if type(group).__name__ != cls.__name__:
                    if name == name_of(cls):
                        raise at_caller(f"two groups of settings are named {name!r}. Rename one.")
                elif name != name_of(cls) or group != type(group)():  # its values would be lost
                    raise at_caller(f"the settings {name!r} are of another class named {cls.__name__}. {REDEFINE}")
            groups[name_of(cls)] = cls()
        return Settings(groups)

    def _check_values(self) -> None:
        for kind, rows in self.rows.items():
            if self.space and Position in rows.components:
                start = rows.components[Position].defaults
                if not (0 <= start.x < self.space.width and 0 <= start.y < self.space.height):
                    raise at_caller(f"the kind {kind!r} starts at {start}, outside the space. Start it inside.")
        for name, values in self.layers.items():
            check_shape(name, values, self.space)
        for check in self.checks:
            if problem := check(self.settings):
                raise EcotopeError(problem)

    def _check_names(self) -> None:
        for name in (*self.kinds, *self.layers, *self.links, *self.settings):
            if not (isinstance(name, str) and name.isidentifier()):
                raise at_caller(
                    f"{name!r} cannot name a kind, layer, link or group: use letters, digits and underscores."
                )
        if len(self.kinds) > MOST_KINDS:
            raise at_caller(f"a scenario can have at most {MOST_KINDS} kinds.")
        if self.space is None and (self.layers or any(Position in rows.components for rows in self.rows.values())):
            raise at_caller("positions and layers need a space. Add `space=Grid(...)` or `space=Plane(...)`.")
        for name in self.links.keys() & {*self.kinds, *self.layers}:
            raise at_caller(f"{name!r} names both links and a kind or layer. Rename one.")
        fields = ["alive", *(name for rows in self.rows.values() for name in rows.columns)]
        named: list[tuple[str, Iterable[str], Any]] = [
            ("kind", [*self.brains, *self.champions, *(self.agents or ())], self.kinds),
            ("kind or layer", self.looks, [*self.kinds, *self.layers, *self.links]),
            ("field", self.measures.values(), fields),
            ("setting", [*self.scales, *self.controls], self.settings.flat()),
        ]
        for what, names, known in named:
            for name in names:
                if name not in known:
                    raise at_caller(unknown(what, name, known))


def _unpickled(parts: bytes) -> Scenario:
    return Scenario(**pickle.loads(parts))


def _checked_steps(steps: Any) -> Iterator[Any]:
    if isinstance(steps, list | tuple):
        for step in steps:
            yield from _checked_steps(step)
    elif isinstance(steps, System | Plugin | WorldStep | Observer | esper.Processor):
        yield steps
    elif inspect.isfunction(steps):
        raise at_caller(f"{steps.__name__} is a plain function. Put @system above it, or call it if it makes systems.")
    else:
        raise at_caller(f"{steps!r} is not a system. A processor is listed as an instance: `Mover()`.")
