"""A plan: a model's steps bound to its layout, and the program that runs the compiled ones."""

from collections.abc import Sequence
from typing import Any

from ..errors import EcotopeError
from ..model.binding import Call, bind
from ..model.model import Model
from ..model.reach import Reach
from ..model.systems import System
from ..views.parts import PartKey
from .layout import Layout
from .program import Program
from .tick_source import Blueprint, python_steps


class Plan:
    """Worlds of one scenario share a plan, whatever their settings, until the code that it was made from changes."""

    def __init__(self, model: Model, setup: Sequence[Any], tick: Sequence[Any], debug: bool) -> None:
        """Steps that are not systems stand in `setup` and `tick` as their numbers."""
        bound = bind(model, [*setup, None, *tick])
        split = bound.index(None)
        self.setup, self.tick = bound[:split], bound[split + 1 :]
        self.python_steps = python_steps([*self.setup, *self.tick])
        calls = [step for step in bound if isinstance(step, Call)]
        self.causes = ["python", *dict.fromkeys(call.system.name for call in calls)]
        if len(self.causes) > 256:
            raise EcotopeError("a scenario can have at most 255 systems of different names.")
        self.arrays = {name: values for call in calls for name, values in call.arrays.items()}
        classes = model.classes_seen_by(call.system for call in calls)
        readers = [call for call in calls if call.keys("data")]
        borrowers = [call for call in readers if "borrow" in Reach([call.system], classes, compiled=False).names]
        self.lent = {key for call in borrowers for key in call.keys("data")}
        """The arrays that blobs may point into."""
        self.states = {key.name: p.type() for call in calls for p, key in call.wanted("state")}
        asked = [key for call in calls for key in call.parts]
        asked += [PartKey("settings", call.period.partition(".")[0]) for call in calls if isinstance(call.period, str)]
        self.layout = Layout(model, self.states, list(dict.fromkeys(asked)))
        with_channels = [kind for kind, rows in model.rows.items() if rows.channel_spans["outputs"][1]]
        stepped = [step.kind for step in self.tick if isinstance(step, Call) and step.kind]
        self.agents = list(dict.fromkeys(model.agents if model.agents is not None else with_channels or stepped))
        self.header: tuple[Any, Any] = (None, None)  # the last settings used, and the header that they give
        blueprint = Blueprint(self.layout, self.setup, self.tick, self.causes, self.agents, model.series, classes)
        self.program = Program(blueprint, debug)


def plan_for(known: dict[Any, Any], model: Model, setup: Sequence[Any], tick: Sequence[Any], debug: bool) -> Plan:
    """`known` keeps the plans that have been made for the model, under any settings."""
    numbered = [step if isinstance(step, System) else number for number, step in enumerate((*setup, *tick))]
    key = (debug, model.space and model.space.view, len(setup), *numbered)
    plan = known.get(key)
    if plan is None or not plan.program.reach.is_current():
        plan = known[key] = Plan(model, numbered[: len(setup)], numbered[len(setup) :], debug)
    return plan
