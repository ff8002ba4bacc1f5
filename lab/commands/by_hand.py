"""Saving what was done to a world by hand as a run, and checking that it repeats."""

import contextlib
import io
import logging
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...ecs import EcotopeError, Scenario, World
from ..experiments.experiment import Experiment
from ..experiments.opening import ScenarioSource, open_experiment
from ..store.claiming import created, warn_of_left_out
from ..store.folder import PathLike, absolute
from ..store.privacy import shortened
from ..store.snapshots import about
from ..store.versions import versions
from .branching import BY_HAND, Start, course_options, recorded_brains, start_files
from .play import chosen

_log = logging.getLogger("ecotope")


def save_as_run(world: World, folder: PathLike, scenario: ScenarioSource | None = None) -> dict[str, Any]:
    """Write a world's seed, settings, brains and interventions as a run that has yet to be played.

    `scenario` says where its code is. By default that is the built-in scenario or the imported file that it came from,
    if there is one.
    """
    if (options := world.made_with) is None:
        raise EcotopeError(
            "this world was loaded from a file, so how it was made is not known. Keep it with `world.save`, or play "
            "with it in `ecotope run SCENARIO --from FILE --render`, and save it as a run there."
        )
    for name in (name for name, value in options.items() if name in ("episode", "lesions") and value):
        raise EcotopeError(f"a run has no `{name}`. Make the world without, or keep it with `world.save`.")
    experiment = _source_of(world.scenario) if scenario is None else open_experiment(scenario)
    return save_played(experiment, chosen(experiment, options.get("brains")), None, world, folder)


def save_played(
    experiment: Experiment, brains: Mapping[str, list[Any]], start: Start | None, world: World, folder: PathLike
) -> dict[str, Any]:
    """The same for a world that a command has made, from its seed or from a `start`."""
    if world.arenas != 1:
        raise EcotopeError(f"this world has {world.arenas:,} arenas, and a run has one. Keep it with `world.save`.")
    settings, log, seed = world.settings.flat(), world.interventions, world.beginning.seed
    if start:
        settings |= {key: value for key, value in start.settings["values"].items() if key in settings}
        log, seed = log[len(about(io.BytesIO(start.snapshot))["interventions"]) :], start.seed
    else:
        settings |= world.beginning.changed
    own = experiment.scenario.settings.flat()
    experiment = experiment.changed({key: value for key, value in settings.items() if own.get(key, ...) != value})
    ticks, digest, path = world.tick - (start.tick if start else 0), world.digest(), absolute(folder)
    recorded, genomes = recorded_brains(experiment.scenario, brains)
    options = course_options(experiment.scenario, ticks, log, start, new_luck=False)
    manifest, files = experiment.record(
        "run", seed, options | {"events": True, "brains": recorded, BY_HAND: digest}, []
    )
    manifest["repeat"] = manifest["repeat"] and ["ecotope", "run", shortened(path)]
    warn_of_left_out(manifest)
    with created(path, manifest, files | genomes | start_files(start)):
        repeat = manifest["repeat"]
    return {
        "run": str(path),
        "ticks": world.tick,
        "digest": digest,
        "repeat": shlex.join(repeat) if repeat else f"lab.run(scenario, repeat={shortened(path)!r})",
    }


def verdict(manifest: Mapping[str, Any], expected: str, result: Mapping[str, Any]) -> dict[str, Any]:
    """What to add to the result of playing a run again."""
    if not (matches := result["digest"] == expected):
        others = [name for name, version in versions().items() if manifest["versions"].get(name) != version]
        cause = (
            f"It was saved with another version of {', '.join(others)}."
            if others
            else "Either the code or the machine differs, or the world was changed in a way that is not logged, "
            "as by `spawn` or by writing to its columns."
        )
        _log.warning("The digest is %s, and the saved one is %s. %s", result["digest"], expected, cause)
    return {"saved_digest": expected, "matches": matches}


def _source_of(scenario: Scenario) -> Experiment:
    """Scenarios that differ only in settings share their plans. A script or a notebook cannot be run again."""
    for name, module in list(sys.modules.items()):  # a module comes before those that import it
        names = getattr(module, "__dict__", {})
        if name != "__main__" and isinstance(own := names.get("scenario"), Scenario) and own.plans is scenario.plans:
            with contextlib.suppress(EcotopeError):
                is_built_in = name.startswith("ecotope.scenarios.")
                return open_experiment(name.rpartition(".")[2] if is_built_in else Path(names.get("__file__") or ""))
    return open_experiment(scenario)
