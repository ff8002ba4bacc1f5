"""From what a user says a role's brains are, to genomes that fit its channels."""

import dataclasses
import dis
import inspect
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...brains import Channels, Family, Genome, Neat, Scripted
from ...brains.brainless import Brainless
from ...brains.genome import one_of_each
from ...brains.layered.weighted import Weighted
from ...brains.neat.genes import Genes as NeatGenes
from ...ecs import EcotopeError, Scenario, System, unknown
from ...ecs.errors import at_line
from ...ecs.model.reach import Reach
from .roles import channels_of, roles_of
from .senses import check_senses

_PLAIN_NEAT = Neat()


def listed_brains(brains: Any) -> list[Any]:
    """One brain or several, as a list. A named tuple is one brain's genes."""
    return list(brains) if isinstance(brains, list | tuple) and not hasattr(brains, "_fields") else [brains]


def as_genomes(scenario: Scenario, role: str, brains: Any) -> list[Genome | None]:
    """A Genome, NEAT genes, a Scripted brain, a champion's name, a file, None for no brain, or a list of those."""
    channels = channels_of(scenario, role)
    listed = listed_brains(brains)
    if not listed:
        raise EcotopeError(f"the list of brains for {role!r} is empty. Give None for no brain.")
    if set(map(type, listed)) == {Genome}:  # a whole generation is checked by its few sorts
        for genome in one_of_each(listed):
            _as_genome(scenario, role, genome, channels)
        return listed
    return [None if brain is None else _as_genome(scenario, role, brain, channels) for brain in listed]


def checked_brains(scenario: Scenario, brains: Any) -> Mapping[str, Any]:
    """What was given as `brains`, if that is a mapping from roles."""
    if not isinstance(brains, Mapping | None):
        role = next(iter(roles_of(scenario)), "role")
        raise EcotopeError(f'brains are given by role, like {{"{role}": brain}}, not as a {type(brains).__name__}.')
    for role in (*scenario.brains, *(brains or ())):
        channels_of(scenario, role)
    return brains or {}


def shipped_genomes(scenario: Scenario, role: str) -> list[Genome | None]:
    """What a role has when no brain is given: a scripted family, its first champion, or none, for random ones.

    A champion of another family or architecture than the role's is left over from a scenario that this one extends.
    """
    family, first = scenario.brains.get(role), next(iter(scenario.champions.get(role, ())), None)
    if first is None and not isinstance(family, Scripted):
        return []
    (genome,) = as_genomes(scenario, role, family if isinstance(family, Scripted) else first)
    assert genome is not None
    own = genome.family
    fits = not family or isinstance(own, Scripted) or (own.name, own.architecture) == (family.name, family.architecture)
    return [genome] if fits else []


def families_of(scenario: Scenario, role: str, genomes: list[Genome | None]) -> list[Family]:
    """All that may turn up in this role. Champions count, so that one compiled schedule serves for them all."""
    champions = [getattr(champion, "family", champion) for champion in scenario.champions.get(role, {}).values()]
    families = [scenario.brains.get(role), *champions, *(genome.family for genome in genomes if genome)]
    distinct = {id(family): family for family in families if isinstance(family, Family)}
    return [_checked(family) for family in distinct.values() if not isinstance(family, Brainless)]


def lesions_of(scenario: Scenario, lesions: Mapping[str, float]) -> dict[str, list[float]]:
    """Each role's pairs of input number and value. A channel is `[role.][component.]field`, or a whole sensor."""
    names = {
        (role, i): f"{role}.{name}"
        for role in roles_of(scenario)
        for i, name in enumerate(channels_of(scenario, role).inputs)
    }
    pairs: dict[str, list[float]] = {role: [] for role in roles_of(scenario)}
    for wanted, value in lesions.items():
        hits = [key for key, name in names.items() if wanted in _spellings(name)]
        hits = hits or [key for key, name in names.items() if f".{name.rpartition('.')[0]}".endswith(f".{wanted}")]
        if not hits:
            raise EcotopeError(
                unknown("input channel", wanted, dict.fromkeys(n.partition(".")[2] for n in names.values()))
            )
        if len({names[hit].split(".")[1] for hit in hits}) > 1:
            raise EcotopeError(
                f"the channel {wanted!r} could be any of {', '.join(names[hit] for hit in hits)}. Say which."
            )
        if not abs(value) < float("inf"):
            raise EcotopeError(f"the lesion of {wanted!r} needs a finite number, not {value}.")
        for role, number in hits:
            pairs[role] += (number, value)
    return pairs


def check_playable(scenario: Scenario, role: str, genomes: Sequence[Genome | None], lesions: Sequence[float]) -> None:
    """Refuse a genome that would lack one of its senses. `lesions` are the role's pairs from `lesions_of`."""
    senses = dict.fromkeys(sense for genome in genomes if genome for sense in genome.senses)
    check_senses(scenario, role, senses, [int(number) for number in lesions[::2]])


def check_parameters_untouched(scenario: Scenario, families: Sequence[Family]) -> None:
    """A rule that took packed parameters for weights would garble them unnoticed."""
    if not (families and all(isinstance(one, Weighted) for one in families) and scenario.calls("parameters")):
        return
    for function in Reach([step for step in scenario.steps if isinstance(step, System)], compiled=False).functions:
        for one, after in itertools.pairwise(dis.get_instructions(function)):
            if (one.opname, one.argval, after.argval) == ("LOAD_ATTR", "parameters", "values"):
                problem = (
                    f"the parameters of a {families[0].name} brain are packed, and are not a list of its weights. Read "
                    "and change those through `world.genome(id)`, or write a family whose `learn` changes them."
                )
                line = one.positions and one.positions.lineno
                raise EcotopeError(at_line(function.__code__.co_filename, line or 0, problem))


def _checked(family: Family) -> Family:
    cls = type(family)
    if not isinstance(getattr(family, "name", None), str):
        raise EcotopeError(f'{cls.__name__} needs a name for its genome files. Add `name = "{cls.__name__.lower()}"`.')
    if family.step is None and cls.step_for is Family.step_for and cls.step_batch is Family.step_batch:
        raise EcotopeError(
            f"{cls.__name__} cannot think. Give it `step(parameters, state, inputs, outputs)`, which is compiled, "
            "or `step_batch(self, parameters, states, inputs)`, which runs as Python."
        )
    return family


def _spellings(name: str) -> list[str]:
    """An array's name stands for all its elements."""
    role, component, field = name.split(".")
    fields = (field, field.partition("[")[0])
    befores = ("", f"{component}.", f"{role}.", f"{role}.{component}.")
    return [f"{before}{last}" for last in fields for before in befores]


def _as_genome(scenario: Scenario, role: str, brain: Any, channels: Channels) -> Genome:
    champions, origin = scenario.champions.get(role, {}), "the brain"
    if isinstance(brain, str) and brain in champions:
        champion = champions[brain]
        if isinstance(champion, str | Path):
            champion = Genome.load(champion, families_of(scenario, role, []), channels)
        if isinstance(champion, Genome) and champion.channels != channels:  # a sense that it loses is still missed
            champion = dataclasses.replace(champion.adapted(channels), senses=champion.senses)
        return _as_genome(scenario, role, champion, channels)
    if isinstance(brain, NeatGenes):
        family = next((family for family in families_of(scenario, role, []) if isinstance(family, Neat)), _PLAIN_NEAT)
        return Genome(family, family.from_data(family.to_data(brain), channels), channels)
    if isinstance(brain, Scripted):
        brain = Genome(brain, None, channels)
    if isinstance(brain, str | Path):
        if champions and not Path(brain).suffix and not Path(brain).exists():
            raise EcotopeError(
                f"there is no such genome file, and it is an {unknown('champion', str(brain), champions)}"
            )
        origin, brain = f"the brain in {brain}", Genome.load(brain, families_of(scenario, role, []), channels)
    if isinstance(brain, Family):
        name = type(brain).__name__
        raise EcotopeError(f'{name} is a family, not one brain. Write scenario.extend(brains={{"{role}": {name}()}}).')
    if inspect.isfunction(brain):
        raise EcotopeError(f"{brain.__name__} is a plain function. As a brain it is Scripted({brain.__name__}).")
    if any(cls.__module__.startswith("neat.") for cls in type(brain).__mro__):
        raise EcotopeError(
            f"this {type(brain).__name__} is neat-python's. One of its genomes is a brain as "
            "`ecotope.brains.neat.from_neat_python(genome, config)`."
        )
    if not isinstance(brain, Genome):
        raise EcotopeError(
            f"a brain for {role!r} is a Genome, a Scripted rule, a file or a name, not {type(brain).__name__}."
        )
    if role not in roles_of(scenario):
        if brain.has_brain:
            raise EcotopeError(f"{role!r} has no Brain to take {origin}. `Genome(traits=genome.traits)` is without.")
    elif not brain.has_brain:
        if not isinstance(scenario.brains.get(role), Scripted):
            raise EcotopeError(
                f"this genome has only traits, and {role!r} needs a brain too. Join them with "
                "`dataclasses.replace(brain, traits=genome.traits)`."
            )
    elif brain.channels != channels:
        side = "inputs" if brain.channels.inputs != channels.inputs else "outputs"
        has, needs = (", ".join(getattr(which, side)) or "none" for which in (brain.channels, channels))
        raise EcotopeError(
            f"{origin} does not fit {role!r}: its {side} are {has}, and the kind's are {needs}. "
            "Train it on in this world with `ecotope train --from`, or use `genome.adapted(channels)`."
        )
    return brain
