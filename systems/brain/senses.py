"""Which inputs a scenario fills, so that no champion plays without a sense that it was trained with.

This is read from the schedule, not from play, in which a sense with nothing to notice looks like one that is off.
Code that cannot be followed is taken to fill every sensor that it names.
"""

import ast
import inspect
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from ...ecs import EcotopeError, Observer, Plugin, Scenario, System
from ...ecs.model.binding import settings_group
from ...ecs.model.reach import Reach
from ...ecs.model.systems import step_name
from ..noise import blur_inputs
from .branches import body_of, decided, reached

_WHOLE_ROWS = {"rows", "scatter"}  # a Python step can fill any field through these
_FILL_NO_SENSOR = ("think", "learn", "record")
_known: weakref.WeakKeyDictionary[Scenario, dict[str, dict[str, str | None]]] = weakref.WeakKeyDictionary()


def senses_of(scenario: Scenario, role: str) -> tuple[str, ...]:
    """The inputs, as "component.field", that something fills before the role thinks."""
    return tuple(sense for sense, why_off in _inputs(scenario, role).items() if not why_off)


def check_senses(scenario: Scenario, role: str, senses: Collection[str], lesioned: Collection[int] = ()) -> None:
    """Refuse unless each of a brain's `senses` is filled here, or its channels are among the `lesioned`."""
    if not senses:
        return
    channels = scenario.rows[role].channels("inputs")
    unlesioned = {name.partition("[")[0] for number, name in enumerate(channels) if number not in lesioned}
    inputs = _inputs(scenario, role)
    for sense in senses:
        why_off = inputs.get(sense, "the kind has no such input")
        if why_off and (sense in unlesioned or sense not in inputs):
            lesion = f", or give {sense.partition('.')[0]!r} a lesion to see how it does without" * (sense in inputs)
            raise EcotopeError(
                f"the brain of {role!r} was trained with the sense {sense}, and would play without it: {why_off}. "
                f"Put the sense back, use a brain that was trained for this world{lesion}."
            )


def _inputs(scenario: Scenario, role: str) -> dict[str, str | None]:
    """For each field of the role's sensors, why it is off, or None."""
    known = _known.setdefault(scenario, {})
    if role not in known:
        reading = _Reading(scenario, role)
        names = [step_name(step) for step in scenario.systems]
        first = names.index("think") + 1 if "think" in names else 0
        for step in (*scenario.setup, *scenario.systems[first:], *scenario.systems[:first]):
            reading.take(step)
        known[role] = reading.why_off
    return known[role]


class _Reading:
    """Follows the steps from one thought of a role to the next."""

    def __init__(self, scenario: Scenario, role: str) -> None:
        self._scenario, self._role, self._components = scenario, role, scenario.rows[role].components
        self._sensors = {
            part.name: {field.name: field.shape for field, _ in part.fields}
            for part in self._components.values()
            if getattr(part.type, "__channels__", None) == "inputs"
        }
        self.why_off: dict[str, str | None] = dict.fromkeys(self._senses(self._sensors), "nothing fills it")

    def take(self, step: Any) -> None:
        if isinstance(step, System):
            if step.function is not blur_inputs.function:  # noise is no sense
                self._take_system(step)
        elif not isinstance(step, Observer) and step_name(step) not in _FILL_NO_SENSOR:
            methods = [value for cls in type(step).__mro__ for value in vars(cls).values() if inspect.isfunction(value)]
            names = Reach([*methods, *filter(callable, getattr(step, "__dict__", {}).values())], compiled=False).names
            named = self._sensors if isinstance(step, Plugin) or names & _WHOLE_ROWS else self._named(names)
            self.why_off |= dict.fromkeys(self._senses(named))

    def _take_system(self, system: System) -> None:
        period = self._scenario.settings.flat()[system.period] if isinstance(system.period, str) else system.period
        switch = f" ({system.period} is {period})" if isinstance(system.period, str) else ""
        for sense, fills, always in self._stores(system):
            if period is not None and period <= 0:
                if fills and self.why_off[sense]:
                    self.why_off[sense] = f"{system.name} is switched off{switch}"
            elif fills:
                self.why_off[sense] = None
            elif always and period in (None, 1):
                self.why_off[sense] = f"{system.name} sets it to 0{switch}"

    def _stores(self, system: System) -> Iterator[tuple[str, bool, bool]]:
        """Each sense that a system may write, whether with anything but 0, and whether in every call."""
        asked = [p for p in system.parameters if p.role == "component"]
        runs = self._role in (system.kinds or [self._role]) and all(p.type in self._components for p in asked)
        kinds = [system.bindings.get(p.name, p.name) for p in system.parameters if p.role == "kind"]
        if not (runs or self._role in kinds):
            return
        own = {p.name: name for p in asked if runs and (name := self._components[p.type].name) in self._sensors}
        reach = Reach([system], compiled=False)
        if not (own or self._named(reach.names)):
            return
        if (body := body_of(system.function.__code__)) is None:
            yield from ((sense, True, False) for sense in self._senses({*own.values(), *self._named(reach.names)}))
            return
        settings = self._scenario.settings
        groups = {
            p.name: settings[settings_group(settings, system, self._role if system.per_entity else None, p)]
            for p in system.parameters
            if p.role == "settings" and runs
        }
        in_helpers = Reach(
            [function for function in reach.functions if function is not system.function], compiled=False
        ).names
        for node, always in reached(body, groups):
            value = decided(node.value, groups) if isinstance(node, ast.Assign) else None
            if isinstance(node, ast.Assign) and isinstance(value, ast.Constant) and value.value == 0:
                yield from ((sense, False, always) for target in node.targets for sense in self._whole(target, own))
            else:
                yield from ((sense, True, False) for sense in self._written(node, own, in_helpers, system.on_columns))

    def _written(self, node: ast.AST, own: Mapping[str, str], in_helpers: set[str], on_columns: bool) -> Iterator[str]:
        """The senses that some code stores to, or hands on to other code."""
        place = node.value if isinstance(node, ast.Subscript) else node
        if isinstance(place, ast.Attribute) and (sensor := self._sensor(place.value, own)):
            sense, loaded = f"{sensor}.{place.attr}", isinstance(getattr(node, "ctx", None), ast.Load)
            if sense not in self.why_off:  # a method
                yield from self._senses([sensor])
            elif not loaded or len(self._sensors[sensor][place.attr]) + on_columns > isinstance(node, ast.Subscript):
                yield sense  # a number that is read is a copy, and an array is not
        elif sensor := self._sensor(node, own):
            yield from self._senses([sensor])
        else:
            names = in_helpers if isinstance(node, ast.Call) else {node.attr} if isinstance(node, ast.Attribute) else ()
            yield from self._senses(self._named(names))
            for child in ast.iter_child_nodes(node):
                yield from self._written(child, own, in_helpers, on_columns)

    def _whole(self, target: ast.expr, own: Mapping[str, str]) -> list[str]:
        """The sense, if any, that `parameter.field` or `parameter.field[:]` stands for."""
        parameter, _, field = ast.unparse(target).removesuffix("[:]").partition(".")
        sense = f"{own.get(parameter)}.{field}"
        return [sense] if sense in self.why_off else []

    def _sensor(self, node: ast.AST, own: Mapping[str, str]) -> str | None:
        """The one that a parameter or `entity.sensor` stands for."""
        if isinstance(node, ast.Attribute):
            return node.attr if node.attr in self._sensors else None
        return own.get(node.id) if isinstance(node, ast.Name) else None

    def _named(self, names: Collection[str]) -> list[str]:
        """The sensors that code with these names can reach."""
        parts = [part for part in self._components.values() if part.name in self._sensors]
        return [part.name for part in parts if any(n in names for n in ("inputs", part.name, part.type.__name__))]

    def _senses(self, sensors: Iterable[str]) -> list[str]:
        return [f"{sensor}.{field}" for sensor in sensors for field in self._sensors[sensor]]
