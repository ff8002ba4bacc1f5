"""Refusing a training that does not fit its scenario, before any time is spent on it."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial

from ..brains.brainless import BRAINLESS
from ..ecs import EcotopeError, Scenario, unknown
from ..systems.brain import as_genomes, channels_of, roles_of, think
from ..systems.brain.senses import check_senses, senses_of
from .genetic import Genetic
from .judging import judging_of
from .keeping import Keeping
from .role_search import evolving_genes, family_of, reads_genetic_settings
from .stages import Conditions, Stage

_GENOME_WEIGHT = 50  # a genome takes about the memory of this many entities
_log = logging.getLogger("ecotope")


def check_training(scenario: Scenario, stages: Sequence[Stage]) -> None:
    firsts: dict[str, Stage] = {}
    for stage in stages:
        if stage.role not in firsts:
            _check_role(scenario, stage)
        _check_stage(scenario, stage, firsts.setdefault(stage.role, stage))
    for role, trial in scenario.training.trials.items():
        if role not in scenario.kinds:
            raise EcotopeError(f"there is a trial for an {unknown('kind', role, scenario.kinds)}")
        _check_measures(scenario, role, "trial", trial.measures)
        _check_conditions(scenario, trial)
    for analysis in scenario.training.analyses.values():
        if hasattr(analysis, "check"):
            analysis.check(scenario)
    for role in scenario.training.archived_roles(stages):
        if role not in firsts:
            raise EcotopeError(f"no stage trains {role!r}, so it has no past champions to play. Add a Stage for it.")
    _check_champions_keep_their_senses(scenario, stages)


def check_changes(original: Scenario, changed: Scenario) -> None:
    """Refuse a change of a setting that no stage would see, and that would so seem to make no difference."""
    before, stages = original.settings.flat(), changed.training.stages_for(changed.settings)
    usual = original.training.stages_for(original.settings)
    for key, value in changed.settings.flat().items():
        if value == before.get(key, value):
            continue
        fixed = [stage.set.get(key) for stage in stages] == [stage.set.get(key) for stage in usual]
        if fixed and all(changed.settings.override(stage.set).flat()[key] != value for stage in stages):
            raise EcotopeError(
                f"every Stage sets {key} itself, so yours would have no effect. Change it in the Stages."
            )
        if isinstance(changed.settings[key.partition(".")[0]], Genetic) and not _tunes_a_search(changed, stages):
            raise EcotopeError(f"{key} tunes the genetic algorithm, and this training has another search.")


def _tunes_a_search(scenario: Scenario, stages: Sequence[Stage]) -> bool:
    """An optimiser that a function of the settings has made may have been given them."""
    made = callable(scenario.training.stages) and any(isinstance(stage.optimiser, partial) for stage in stages)
    firsts = {stage.role: stage for stage in reversed(stages) if stage.role in scenario.kinds}
    return made or any(reads_genetic_settings(stage, family_of(scenario, role)) for role, stage in firsts.items())


def check_trained_senses(scenario: Scenario, stage: Stage, world: Scenario) -> None:
    """Refuse a world that lacks a sense with which this stage's champion will have been trained."""
    if (trained_in := scenario.set(stage.set)).settings.flat() != world.settings.flat():
        check_senses(world, stage.role, senses_of(trained_in, stage.role))


def _check_champions_keep_their_senses(scenario: Scenario, stages: Sequence[Stage]) -> None:
    """As opponents in later stages, and when they are judged."""
    latest: dict[str, Stage] = {}
    for stage in stages:
        latest[stage.role] = stage
        for role, earlier in latest.items():
            if role not in stage.against or callable(stage.against[role]):
                check_trained_senses(scenario, earlier, scenario.set(stage.set))
    for kind in filter(scenario.measures_of, scenario.kinds):
        judging = judging_of(scenario, kind, latest)
        for role, last in latest.items():
            if judging.brains[role] is last:
                check_trained_senses(scenario, last, scenario.set(judging.set))


def _check_role(scenario: Scenario, stage: Stage) -> None:
    role, channels = stage.role, channels_of(scenario, stage.role)
    if role not in roles_of(scenario) or (role in scenario.brains and family_of(scenario, role) is BRAINLESS):
        if not evolving_genes(scenario, stage):
            raise EcotopeError(
                f"{role!r} has nothing to evolve: no brain that can be trained, and no gene that mutates among the "
                "stage's `genes`."
            )
        return
    if role not in scenario.brains:
        raise EcotopeError(f'{role!r} has no family to train. Add brains={{"{role}": Dense()}} to the scenario.')
    if think not in scenario.systems:
        raise EcotopeError(
            f"the brain of {role!r} is never used. Put `ecotope.systems.think` in the scenario's systems, after those "
            "that fill its sensors."
        )
    if not channels.outputs:
        raise EcotopeError(f"the brain of {role!r} has no outputs. Give the kind a component declared with @actuator.")
    if not channels.inputs:
        _log.warning("the brain of %r has no inputs, as none of its components is declared with @sensor.", role)


def _check_stage(scenario: Scenario, stage: Stage, first: Stage) -> None:
    if isinstance(stage.fitness, str):
        _check_measures(scenario, stage.role, "fitness", [stage.fitness])
    if stage.budget:
        _check_measures(scenario, stage.role, "budget", [stage.budget.counter])
    if stage is first and isinstance(stage.optimiser, Keeping):
        _check_reading(scenario, stage.role, stage.optimiser)
    _check_conditions(scenario, stage)
    for name in "population", "optimiser", "genes":
        if getattr(stage, name) not in (None, getattr(first, name)):
            raise EcotopeError(
                f"a later stage of {stage.role!r} cannot change the {name}, as the search goes on from its first "
                f"stage. Leave `{name}` out, or train on in a new run with `ecotope train --from`."
            )
    if (lives := (stage.population or 1) * max(stage.arenas, _GENOME_WEIGHT)) > scenario.settings.limits.entities:
        raise EcotopeError(
            f"a population of {stage.population or 'this size'} in {stage.arenas} arenas each is past the limit. "
            f"If that is meant, raise limits.entities to {lives:,}."
        )


def _check_reading(scenario: Scenario, role: str, search: Keeping) -> None:
    known, user = scenario.measures_of(role), f"{type(search).__name__} search"
    _check_measures(scenario, role, user, [name for name in search.reads if name != "fitness"])
    for name in (name for name in search.reads if known.get(name, "alive") != "alive"):
        if scenario.rows[role].dtype[known[name]].shape:
            raise EcotopeError(
                f"the {user} needs one number an agent, but {name!r} is an array. Measure a field of one."
            )


def _check_measures(scenario: Scenario, role: str, user: str, names: Iterable[str]) -> None:
    known = scenario.measures_of(role)
    for name in names:
        if name not in known:
            advice = "" if known else ' Give the scenario measures={"name": "component.field"}.'
            raise EcotopeError(f"the {user} of {role!r} names an {unknown('measure', name, known)}{advice}")


def _check_conditions(scenario: Scenario, conditions: Conditions) -> None:
    scenario.settings.override(conditions.set)
    for role, brains in conditions.against.items():
        as_genomes(scenario, role, None if callable(brains) else brains)
