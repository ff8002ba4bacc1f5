"""A role is a kind that takes genomes, as it has a Brain or genes: its channels, and its family."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...brains import Channels, Neat
from ...brains.brainless import NO_CHANNELS
from ...components import Brain
from ...ecs import EcotopeError, Scenario, unknown

_NEAT_CONFIG = "_brain.config"


def roles_of(scenario: Scenario) -> list[str]:
    """The kinds that have a Brain."""
    return [kind for kind, rows in scenario.rows.items() if Brain in rows.components]


def heirs_of(scenario: Scenario) -> list[str]:
    """The kinds that have a Brain or genes."""
    return [kind for kind, rows in scenario.rows.items() if Brain in rows.components or rows.genes]


def channels_of(scenario: Scenario, role: str) -> Channels:
    """A kind that has genes and no Brain has none."""
    if role not in roles_of(scenario):
        if role in (known := heirs_of(scenario)):
            return NO_CHANNELS
        raise EcotopeError(f"{unknown('role', role, known)} A role is a kind that has a Brain or a `gene` field.")
    rows = scenario.rows[role]
    places, gains = (_said(rows.components.values(), method) for method in ("channel_places", "channel_gains"))
    return Channels(rows.channels("inputs"), rows.channels("outputs"), places, gains)


def _said(components: Iterable[Any], method: str) -> dict[str, Any]:
    """What each component that has this method says of its fields."""
    said: dict[str, Any] = {}
    for part in (part for part in components if hasattr(part.type, method)):
        if not isinstance(by_field := getattr(part.type(), method)(), Mapping):
            raise EcotopeError(f"{part.type.__name__}.{method} must return a dict with the names of fields as keys.")
        said |= {f"{part.name}.{field}": value for field, value in by_field.items()}
    return said


def neat_config_key(role: str) -> str:
    """The setting that names a role's neat-python config file."""
    return role + _NEAT_CONFIG


def swap_families(scenario: Scenario, lacking: Iterable[str]) -> Scenario:
    """Give NEAT brains to each role whose config file is among the settings that the scenario is `lacking`."""
    roles = [key.removesuffix(_NEAT_CONFIG) for key in lacking if key.endswith(_NEAT_CONFIG)]
    for role in roles:
        channels_of(scenario, role)  # refuses what is no role
    return scenario.extend(brains=dict.fromkeys(roles, Neat())) if roles else scenario
