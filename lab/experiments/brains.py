"""The brains that a command is given: files, champions' names and earlier runs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...brains import Genome
from ...ecs import EcotopeError, Scenario
from ...systems.brain import as_genomes, channels_of, listed_brains
from ...systems.brain.choice import families_of
from ..store.folder import MANIFEST, POPULATIONS, absolute, champion_files, encode, read_json, read_manifest
from .experiment import Experiment

Start = Any
"""A run, a genome, its file or a champion's name; a list of those; or either for each role."""


def chosen_brains(experiment: Experiment, brains: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    """The given brains, then those of the experiment's run folder. A run stands for its champion."""
    chosen = {}
    for role, given in {**experiment.brains, **(brains or {})}.items():
        channels_of(experiment.scenario, role)
        listed = listed_brains(given)
        chosen[role] = [_located(experiment.scenario, role, brain) for brain in listed]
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
    """Each role's genomes to evolve on from. A finished run gives its champion, and then its last population."""
    if not isinstance(start, Mapping):
        start = dict.fromkeys(_roles_for(scenario, _not_empty(start)[0]), start)
    genomes: dict[str, list[Genome]] = {}
    for role, listed in start.items():
        genomes[role] = [_unfitted(scenario, role, given) for given in _not_empty(listed)]
        for run in filter(_is_run, listed_brains(listed)):
            if (file := absolute(run) / POPULATIONS).exists():
                saved = read_json(file, "last population")["genomes"].get(role, ())
                genomes[role] += [Genome.from_data(data, families_of(scenario, role, [])) for data in saved]
    return genomes


def champions_of(folder: Path) -> dict[str, Path]:
    """A run's champion files, by role."""
    manifest = read_manifest(folder)
    files = champion_files(folder)
    if not files:
        why = "Carry on with `ecotope resume`." if manifest["command"] == "train" else "Name a training run."
        raise EcotopeError(f"{folder} has no champion. {why}")
    return files


def _not_empty(start: Start) -> list[Any]:
    if not (listed := listed_brains(start)):
        raise EcotopeError("the list of genomes to start from is empty. Leave it out to start afresh.")
    return listed


def _roles_for(scenario: Scenario, start: Start) -> list[str]:
    stages = scenario.training.stages_for(scenario.settings) if scenario.training else ()
    roles = list(dict.fromkeys([*scenario.brains, *(stage.role for stage in stages)]))
    if _is_run(start):
        had = champions_of(absolute(start))
        if not had.keys() & roles:
            raise EcotopeError(
                f"{start} trained {', '.join(had)}, and this scenario's roles are {', '.join(roles)}. "
                "Pair them with --from ROLE=FILE."
            )
        return [role for role in roles if role in had]
    named = [role for role in roles if isinstance(start, str | os.PathLike) and Path(start).stem == role]
    if len(roles) > 1 and not named:
        fitting, refusals = {}, []
        for role in roles:
            try:
                fitting[role] = _unfitted(scenario, role, start).channels == channels_of(scenario, role)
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


def _unfitted(scenario: Scenario, role: str, brain: Any) -> Genome:
    """A genome with the channels that it was trained for."""
    channels, brain = channels_of(scenario, role), _located(scenario, role, brain)
    if isinstance(brain, Genome):
        return brain
    if isinstance(brain, str | Path) and not _is_champion(scenario, role, brain) and Path(brain).exists():
        return Genome.load(brain, families_of(scenario, role, []), channels)
    if (genome := as_genomes(scenario, role, [brain])[0]) is None:
        raise EcotopeError(f"the start of {role!r} is None. Leave the role out to start it afresh.")
    return genome


def _located(scenario: Scenario, role: str, brain: Any) -> Any:
    if _is_champion(scenario, role, brain) or not isinstance(brain, str | os.PathLike):
        return brain
    if not _is_run(brain):
        return os.path.expanduser(brain)
    files = champions_of(absolute(brain))
    if role not in files:
        raise EcotopeError(f"{brain} has no champion for {role!r}, only for {', '.join(files)}. Name a genome file.")
    return files[role]


def _is_champion(scenario: Scenario, role: str, brain: Any) -> bool:
    return isinstance(brain, str) and brain in scenario.champions.get(role, {})


def _is_run(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and (absolute(given) / MANIFEST).exists()
