"""A plan: a scenario's steps bound to its layout, and the program that runs the compiled ones."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..errors import EcotopeError
from ..model.binding import Call, bind, classes_seen
from ..model.components import name_of
from ..model.reach import Reach
from ..model.systems import System
from .layout import Layout
from .program import Program
from .tick_source import Blueprint

if TYPE_CHECKING:
    from ..scenario import Scenario


class Plan:
    """Worlds of one scenario share a plan, whatever their settings, until the code that it was made from changes."""

    def __init__(self, scenario: "Scenario", setup: Sequence[Any], tick: Sequence[Any], debug: bool) -> None:
        """Steps that are not systems stand in `setup` and `tick` as their numbers."""
        bound = bind(scenario, [*setup, None, *tick])
        split = bound.index(None)
        self.setup, self.tick = bound[:split], bound[split + 1 :]
        self.calls = [step for step in bound if isinstance(step, Call)]
        self.causes = ["python", *dict.fromkeys(call.system.name for call in self.calls)]
        if len(self.causes) > 256:
            raise EcotopeError("a scenario can have at most 255 systems of different names.")
        self.arrays = {name: values for call in self.calls for name, values in call.arrays.items()}
        readers = [call for call in self.calls if any(call.wanted("data"))]
        classes = classes_seen([call.system for call in self.calls], scenario.rows, scenario.settings.values())
        borrowers = [call for call in readers if "borrow" in Reach([call.system], classes, compiled=False).names]
        self.lent = {part for call in borrowers for _, part in call.wanted("data")}
        self.states = {name_of(p.type): p.type() for call in self.calls for p, _ in call.wanted("state")}
        groups = [part.removeprefix("settings_") for part in self._parts("settings")]
        groups += [call.period.partition(".")[0] for call in self.calls if isinstance(call.period, str)]
        self.layout = Layout(
            scenario.rows,
            scenario.space,
            scenario.layers,
            self.states,
            {name: type(scenario.settings[name]) for name in groups},
            [part[5:] for part in self._parts("data")],
            [part[7:] for part in self._parts("kind", "layer") if part.startswith("before_")],
        )
        with_channels = [kind for kind, rows in scenario.rows.items() if rows.channel_spans["outputs"][1]]
        stepped = [step.kind for step in self.tick if isinstance(step, Call) and step.kind]
        self.agents = list(dict.fromkeys(scenario.agents if scenario.agents is not None else with_channels or stepped))
        self.header: tuple[Any, Any] = (None, None)  # the last settings used, and the header that they give
        self.program = Program(
            Blueprint(self.layout, self.setup, self.tick, self.causes, self.agents, scenario.series, classes), debug
        )

    def _parts(self, *roles: str) -> list[str]:
        return list(dict.fromkeys(part for call in self.calls for _, part in call.wanted(*roles)))


def plan_for(scenario: "Scenario", setup: Sequence[Any], tick: Sequence[Any], debug: bool) -> Plan:
    numbered = [step if isinstance(step, System) else number for number, step in enumerate((*setup, *tick))]
    key = (debug, len(setup), *numbered)
    plan = scenario.plans.get(key)
    if plan is None or not plan.program.reach.is_current():
        plan = scenario.plans[key] = Plan(scenario, numbered[: len(setup)], numbered[len(setup) :], debug)
    return plan
