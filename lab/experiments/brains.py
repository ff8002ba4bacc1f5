"""The brains that a command is given: files, champions' names, earlier runs and members of their populations."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...brains import Genome
from ...ecs import EcotopeError, Scenario
from ...evolution import Population
from ...systems.brain import as_genomes, channels_of, listed_brains
from ...systems.brain.choice import families_of
from ..store.folder import (
    MANIFEST,
    POPULATIONS,
    PathLike,
    absolute,
    brain_files,
    champion_files,
    encode,
    population_files,
    read_json,
    read_manifest,
)
from .experiment import Experiment

Start = Any
"""A run, `RUN@WHICH`, a genome, its file or a champion's name; a list of those; or either for each role."""
_FIRST_RELEASES_POPULATIONS = "populations.json"


def chosen_brains(experiment: Experiment, brains: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    """The given brains, then those of the experiment's run folder. A run is its champion, or else its population."""
    chosen = {}
    for role, given in {**experiment.brains, **(brains or {})}.items():
        channels_of(experiment.scenario, role)
        chosen[role] = [one for brain in listed_brains(given) for one in _located(experiment.scenario, role, brain)]
    return chosen


def record_brains(scenario: Scenario, brains: Mapping[str, list[Any]]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest's "brains", and the genome files that they name."""
    recorded: dict[str, Any] = {role: [] for role in brains}
    files = {}
    for role, listed in brains.items():
        for number, (brain, genome) in enumerate(zip(listed, as_genomes(scenario, role, listed), strict=True)):
            if genome is None or _is_champion(scenario, role, brain):
                recorded[role].append({"champion": brain})
            else:
                files[name := f"inputs/brains/{role}-{number}.json"] = encode(genome.to_data())
                recorded[role].append({"file": name})
    return recorded, files


def starting_genomes(scenario: Scenario, start: Start) -> dict[str, list[Genome]]:
    """Each role's genomes to evolve on from. A run gives its champion, if it has one, and then its population."""
    if not isinstance(start, Mapping):
        start = dict.fromkeys(_roles_for(scenario, _not_empty(start)[0]), start)
    genomes: dict[str, list[Genome]] = {}
    for role, listed in start.items():
        genomes[role] = [genome for given in _not_empty(listed) for genome in _unfitted(scenario, role, given)]
        families = families_of(scenario, role, [])
        for run in map(absolute, filter(_is_run, listed_brains(listed))):
            if role in champion_files(run) and (file := population_files(run).get(role)):
                genomes[role] += Population.load(file, families)
            elif (file := run / _FIRST_RELEASES_POPULATIONS).exists():
                saved = read_json(file, "last population")["genomes"].get(role, ())
                genomes[role] += [Genome.from_data(data, families) for data in saved]
    return genomes


def brains_of(folder: Path) -> dict[str, Path]:
    """A run's champion files by role, and the population files of roles that have no champion."""
    manifest = read_manifest(folder)
    files = brain_files(folder)
    if not files:
        why = "Carry on with `ecotope resume`." if manifest["command"] == "train" else "Name a training run."
        raise EcotopeError(f"{folder} has no champion. {why}")
    return files


def split_members(given: Any) -> tuple[Any, str | None]:
    """From `RUN@WHICH`, `FILE.jsonl@WHICH` or `FILE.jsonl`, the path and which members. For anything else, None."""
    if isinstance(given, str | os.PathLike):
        text = os.fspath(given)
        path, at, which = text.rpartition("@")
        if at and not absolute(text).exists() and (_is_run(path) or path.endswith(".jsonl")):
            return path, which
        if text.endswith(".jsonl"):
            return text, "all"
    return given, None


def population_file(path: PathLike, role: str | None) -> Path:
    """The path itself, unless it is a run. Without a role, that must have one population."""
    if not _is_run(path):
        return absolute(path)
    files = population_files(absolute(path))
    if role is None and len(files) > 1:
        raise EcotopeError(f"{path} has several populations. Name one of the files in {absolute(path) / POPULATIONS}.")
    if not files or role not in (None, *files):
        which = f" of {role!r}, only of {', '.join(files)}" if files else ". A training saves one as a stage ends"
        raise EcotopeError(f"{path} has no population{which}.")
    return files[role or next(iter(files))]


def members(population: Population, which: str) -> list[Genome]:
    """All, the one with a number, or the one nearest to some measures."""
    if which == "all":
        return list(population)
    if which.isdecimal():
        if int(which) >= len(population):
            raise EcotopeError(f"there is no member {which}. They go from 0, the fittest, to {len(population) - 1}.")
        return [population[int(which)]]
    try:
        point = {name.strip(): float(value) for name, value in (pair.split("=") for pair in which.split(","))}
    except ValueError:
        raise EcotopeError(
            f'after the @ goes a member\'s number, "all", or measures that it is to be near, like x=150,y=30, not '
            f"{which!r}. The measures are {', '.join(population.scores.columns)}."
        ) from None
    return [population[population.scores.nearest(point)]]


def _not_empty(start: Start) -> list[Any]:
    if not (listed := listed_brains(start)):
        raise EcotopeError("the list of genomes to start from is empty. Leave it out to start afresh.")
    return listed


def _roles_for(scenario: Scenario, start: Start) -> list[str]:
    stages = scenario.training.stages_for(scenario.settings) if scenario.training else ()
    roles = list(dict.fromkeys([*scenario.brains, *(stage.role for stage in stages)]))
    path, _ = split_members(start)
    if _is_run(path):
        had = brains_of(absolute(path))
        if not had.keys() & roles:
            raise EcotopeError(
                f"{start} trained {', '.join(had)}, and this scenario's roles are {', '.join(roles)}. "
                "Pair them with --from ROLE=FILE."
            )
        return [role for role in roles if role in had]
    named = [role for role in roles if isinstance(path, str | os.PathLike) and Path(path).stem == role]
    if len(roles) > 1 and not named:
        fitting, refusals = {}, []
        for role in roles:
            try:
                fitting[role] = _unfitted(scenario, role, start)[0].channels == channels_of(scenario, role)
            except EcotopeError as refusal:
                refusals.append(refusal)
        if not fitting:
            raise refusals[0]
        named = [role for role, fits in fitting.items() if fits]
        if len(named) != 1:
            raise EcotopeError(
                f"that genome could start {' or '.join(roles)}. Say which, with --from ROLE=FILE, "
                f'or in Python with start={{"{roles[-1]}": ...}}.'
            )
    return named or roles


def _unfitted(scenario: Scenario, role: str, given: Any) -> list[Genome]:
    """Genomes with the channels that they were trained for."""
    channels, located = channels_of(scenario, role), _located(scenario, role, given)
    if isinstance(brain := located[0], Genome):
        return located
    if isinstance(brain, str | Path) and not _is_champion(scenario, role, brain) and Path(brain).exists():
        return [Genome.load(brain, families_of(scenario, role, []), channels)]
    if (genome := as_genomes(scenario, role, [brain])[0]) is None:
        raise EcotopeError(f"the start of {role!r} is None. Leave the role out to start it afresh.")
    return [genome]


def _located(scenario: Scenario, role: str, brain: Any) -> list[Any]:
    """One brain, or the genomes of some members."""
    if _is_champion(scenario, role, brain) or not isinstance(brain, str | os.PathLike):
        return [brain]
    if _is_run(brain):
        files = brains_of(absolute(brain))
        if role not in files:
            raise EcotopeError(
                f"{brain} has no champion for {role!r}, only for {', '.join(files)}. Name a genome file."
            )
        brain = files[role]
    path, which = split_members(brain)
    if which is None:
        return [os.path.expanduser(brain)]
    return members(Population.load(population_file(path, role), families_of(scenario, role, [])), which)


def _is_champion(scenario: Scenario, role: str, brain: Any) -> bool:
    return isinstance(brain, str) and brain in scenario.champions.get(role, {})


def _is_run(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and (absolute(given) / MANIFEST).exists()
