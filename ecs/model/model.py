"""All that the compiler and the runtime know of a scenario."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .groups import Settings
from .relations import Relation
from .rows import RowLayout
from .spaces import SpaceSettings
from .systems import System


@dataclass(frozen=True, eq=False)
class Model:
    rows: Mapping[str, RowLayout]
    space: SpaceSettings | None
    layers: Mapping[str, Any]
    settings: Settings
    series: Mapping[str, Any]
    measured: frozenset[str]
    """The kinds whose founders' last rows are wanted."""
    agents: Sequence[str] | None
    links: Mapping[str, Relation]

    def classes_seen_by(self, systems: Iterable[System]) -> list[type]:
        """The user's classes whose methods these systems could call."""
        states = [p.type for system in systems for p in system.parameters if p.role == "state"]
        components = [cls for rows in self.rows.values() for cls in rows.components]
        components += [relation.placement.type for relation in self.links.values()]
        return [*states, *map(type, self.settings.values()), *components]
