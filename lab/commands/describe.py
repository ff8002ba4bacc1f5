"""What one scenario consists of."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...ecs import EcotopeError, Observer, Plugin, Scenario, System
from ...ecs.model.binding import Call, bind
from ...ecs.model.systems import step_name
from ..experiments.opening import ScenarioSource, open_experiment, run_folder
from ..store.folder import PathLike, as_data
from ..store.records import read


def describe(
    scenario: ScenarioSource,
    *,
    set: Mapping[str, Any] | None = None,
    settings: PathLike | None = None,
    trust: bool = False,
) -> dict[str, Any]:
    """A scenario's kinds, settings, roles and schedule. Nothing is played, but finding its loops compiles it.

    Code in a run folder is loaded only with `trust`. Without it, such a folder gives its name and settings alone.
    """
    if not trust and (folder := run_folder(scenario)) and (record := read(folder)).holds_code:
        if set or settings:
            raise EcotopeError(f"changing the settings of {scenario} runs its code. Add --trust if you trust it.")
        recorded = {key: {"value": value, "doc": ""} for key, value in record.settings.items()}
        return {"name": record.name, "description": record.description, "settings": recorded, "run": str(folder)}
    experiment = open_experiment(scenario, set, settings)
    found, docs = experiment.scenario, experiment.scenario.settings.descriptions()
    stages = found.training.stages_for(found.settings) if found.training else []
    options = _world_options(found)
    description = {
        "name": experiment.name,
        "description": experiment.origin["description"],
        "ticks": found.ticks,
        "kinds": {kind: [cls.__name__ for cls in rows.components] for kind, rows in found.rows.items()},
        "layers": list(found.layers),
        "links": {
            name: {"kinds": list(links.kinds), "directed": links.directed, "fields": list(links.columns)}
            for name, links in found.links.items()
        },
        "settings": {key: {"value": value, "doc": docs[key]} for key, value in found.settings.flat().items()},
        "roles": {
            kind: {
                "brain": getattr(found.brains.get(kind), "name", None),
                "inputs": rows.channels("inputs"),
                "outputs": rows.channels("outputs"),
                "champions": list(found.champions.get(kind, ())),
            }
            for kind, rows in found.rows.items()
            if kind in found.brains or rows.channels("outputs")
        },
        "measures": found.measures,
        "series": list(found.series),
        "stages": [{"role": s.role, "generations": s.generations, "population": s.population} for s in stages],
        "setup": list(_steps(found, found.setup, options)),
        "schedule": list(_steps(found, found.systems, options)),
    }
    return as_data(description | _loops(found))


def _loops(scenario: Scenario) -> dict[str, Any]:
    """A scenario that does not compile, or has no brain to play, can still be listed."""
    try:
        return {"loops": [loop._asdict() for loop in scenario.loops() if loop.kinds and not loop.in_setup]}
    except EcotopeError as error:
        return {"loops": [], "no_loops_because": str(error)}


def _world_options(scenario: Scenario) -> dict[str, Any]:
    """As a world resolves them. Roles are left idle, so that no champion is read or has to be fit to play."""
    options: dict[str, Any] = {"brains": dict.fromkeys(scenario.brains)}
    for step in scenario.steps:
        if isinstance(step, Plugin):
            options |= step.resolve(scenario, options)
    return options


def _steps(scenario: Scenario, listed: Sequence[Any], options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for entry in listed:
        parts = entry.steps(scenario, options) if isinstance(entry, Plugin) else [entry]
        for part in parts:
            name = step_name(part)
            kinds = [call.kind for call in bind(scenario.model, [part]) if isinstance(call, Call) and call.kind]
            bound = part.bindings.items() if isinstance(part, System) and part is entry else ()
            yield {
                "name": name if step_name(entry) == name else f"{step_name(entry)}: {name}",
                "kinds": kinds,
                "using": {parameter: value for parameter, value in bound if isinstance(value, str)},
                "compiled": isinstance(part, System) and part.compiled,
                "observes": isinstance(part, Observer),
            }
