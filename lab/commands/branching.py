"""What `run` and `sweep` share: the moment of another run that they go on from, and changes at given ticks."""

import dataclasses
import io
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...ecs import EcotopeError, Scenario
from ...ecs.errors import check_whole
from ...ecs.runtime.interventions import checked_timetable
from ...ecs.runtime.interventions import listed as entries_of
from ...ecs.runtime.snapshots import changes_to_restore
from ...ecs.world import MOST_TICKS
from ..experiments.experiment import Experiment, with_families_for
from ..experiments.opening import as_in_folder
from ..store.folder import SCENARIO, PathLike, absolute, as_text, checksum, read_manifest, read_result
from ..store.privacy import shortened
from ..store.snapshots import START, about, snapshot_files
from ..store.versions import versions
from ..wording import listed
from .play import Play

BY_HAND = "by_hand"
"""Among the options of a run that was played by hand: the digest that it reached."""

_log = logging.getLogger("ecotope")


class Start(NamedTuple):
    snapshot: bytes
    tick: int
    seed: int
    settings: Mapping[str, Any]
    name: str
    """As it would be typed."""

    def applied_to(self, experiment: Experiment, wanted: Mapping[str, Any]) -> Experiment:
        """With the snapshot's settings. Those that are `wanted` are about to be changed."""
        scenario = with_families_for(experiment.scenario, self.settings["values"])
        scenario = scenario.set(changes_to_restore(self.settings, scenario.settings, wanted))
        return dataclasses.replace(experiment, scenario=scenario, brains={})


def open_start(given: PathLike, experiment: Experiment, threads: int | None, debug: bool) -> Start:
    """`RUN`, `RUN@TICK` or a snapshot's file. None of the run's own code is run."""
    typed, tick = os.fspath(given), None
    if not absolute(typed).exists() and (found := re.fullmatch(r"(.+)@([0-9][0-9_,]*)", typed)):
        typed, tick = found[1], int(re.sub("[_,]", "", found[2]))
    path = absolute(typed)
    is_file = path.is_file() and tick is None
    source = path if is_file else _snapshot_of(path, tick, experiment, threads, debug)
    facts = about(source)
    if facts["arenas"] != 1:
        raise EcotopeError(f"{typed} holds {facts['arenas']:,} arenas, and a run has one. Use `scenario.load`.")
    contents = source.read_bytes() if isinstance(source, Path) else source.getvalue()
    name = shortened(typed) + ("" if is_file else f"@{facts['tick']}")
    return Start(contents, facts["tick"], facts["seed"], facts["settings"], name)


def _snapshot_of(
    folder: Path, tick: int | None, experiment: Experiment, threads: int | None, debug: bool
) -> Path | io.BytesIO:
    """A tick that has none is played up to, from the one before it or else from the run's start."""
    manifest, files = read_manifest(folder), snapshot_files(folder)
    if manifest["command"] != "run":
        fix = "Name one of its runs." if manifest["command"] == "sweep" else "Give its champion with --brain."
        raise EcotopeError(f"{folder} holds no living world to go on from, since `run` did not make it. {fix}")
    first = manifest["options"].get("from", {}).get("tick", 0)
    result = read_result(folder)
    last = result["ticks"] if result else first + manifest["options"]["ticks"]
    if tick is None and BY_HAND in manifest["options"]:
        tick = last
    if tick is None and not (result or files):
        raise EcotopeError(f"{folder} has no snapshot yet. Name a tick, as in {folder.name}@{first}, or resume it.")
    tick = (last if result else max(files)) if tick is None else tick
    if not first <= tick <= last:
        raise EcotopeError(f"{folder} goes from tick {first:,} to {last:,}, so it has no tick {tick:,}.")
    if tick in files:
        return files[tick]
    if not _has_code_of(experiment, manifest):
        raise EcotopeError(
            f"{folder} has no snapshot of tick {tick:,}, and this is not the scenario that would play up to it. "
            + f"It has the ticks {listed([*map(str, files)])}. " * bool(files)
            + f"Make one with: ecotope run {shortened(folder)} --from {shortened(folder)}@{tick} --ticks 0 --out NEW"
        )
    if any(manifest["versions"].get(name) != version for name, version in versions().items()):
        _log.warning("%s was made by other versions, so playing it up to tick %s may give another world.", folder, tick)
    play = Play.of_folder(
        folder, manifest, as_in_folder(experiment, folder, manifest).with_all_inputs(), threads, debug
    )
    options: Any = {"threads": threads, "debug": debug, "series": True, "events": False}
    earlier = [file for its_tick, file in files.items() if its_tick < tick]
    world = play.scenario.load(earlier[-1], **options) if earlier else play.world(play.seed, series=True)
    while world.step(0).tick < tick and not world.finished:
        world.series(clear=True)
        world.step(min(max(tick - world.tick - 1, 1), 10_000))
    if world.tick < tick:
        raise EcotopeError(f"the arena of {folder} stops itself at tick {world.tick:,}, so it has no tick {tick:,}.")
    world.save(snapshot := io.BytesIO())
    return snapshot


def _has_code_of(experiment: Experiment, manifest: Mapping[str, Any]) -> bool:
    """A Scenario object has to be taken on trust."""
    kinds = experiment.origin["kind"], manifest["scenario"].get("kind")
    if "object" in kinds:
        return True
    if kinds == ("built-in", "built-in"):
        return experiment.name == manifest["scenario"].get("name")
    held = {mark for place, mark in manifest["files"].items() if place.startswith(f"{SCENARIO}/")}
    return held == {
        checksum(file) for place, file in experiment.copies.files.items() if place.startswith(f"{SCENARIO}/")
    }


def course_options(
    scenario: Scenario, ticks: int | None, at: Any, start: Start | None, new_luck: bool, snapshots: int | None = None
) -> dict[str, Any]:
    """A run's options in its manifest, which say how long it goes and what happens on the way."""
    first = start.tick if start else 0
    options: dict[str, Any] = {
        "ticks": check_whole("the number of ticks", scenario.ticks if ticks is None else ticks, 0, MOST_TICKS - first)
    }
    last = first + options["ticks"]
    for tick, changes in checked_timetable(at or {}, scenario.settings).items():
        if not first <= tick <= last:
            raise EcotopeError(
                f"a change at tick {tick:,} lies outside the run, which goes from {first:,} to {last:,}."
            )
        options.setdefault("at", {})[str(tick)] = changes
    if start:
        options["from"] = {"name": start.name, "tick": first, "new_luck": new_luck}
    if snapshots is not None:
        options["snapshots"] = check_whole("the ticks between snapshots", snapshots, 0, MOST_TICKS)
    return options


def timetable_of(options: Mapping[str, Any]) -> dict[int, Any]:
    return {int(tick): changes for tick, changes in options.get("at", {}).items()}


def course_arguments(options: Mapping[str, Any]) -> list[str]:
    """The same, as they would be typed."""
    words = ["--from", options["from"]["name"]] if "from" in options else []
    for tick, key, value in entries_of(timetable_of(options)):
        words += ["--at", f"{tick}:{key}={as_text(value)}"]
    return words + [
        word for name in ("ticks", "snapshots") if name in options for word in (f"--{name}", str(options[name]))
    ]


def recorded_brains(scenario: Scenario, brains: Mapping[str, list[Any]]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Brains load numba's compiler, so a scenario without any does not import them."""
    if not brains:
        return {}, {}
    from ..experiments.brains import record_brains

    return record_brains(scenario, brains)


def start_files(start: Start | None) -> dict[str, bytes]:
    return {START: start.snapshot} if start else {}
