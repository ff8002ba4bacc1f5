"""The links that a scenario declares: which kinds they join, and where their fields lie."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import at_caller, unknown
from ..views.space.links import Link
from .components import BLOB, Field, component
from .rows import ComponentLayout, RowLayout, component_type, place, record, write_defaults
from .systems import System

_ENDS = [("source", np.int32, 0), ("target", np.int32, 4)]


@component
class _NoFields:
    pass


@dataclass(frozen=True)
class Relation:
    """Links of one name, from entities of the kind `source` to those of `target`, which is the same by default.

    `fields` is a component, or an instance with starting values, that each link has.
    """

    name: str
    source: str | None = None
    target: str | None = None
    _: KW_ONLY
    directed: bool = False
    fields: Any = None

    @property
    def kinds(self) -> tuple[str, str]:
        assert self.source and self.target
        return self.source, self.target

    @property
    def shift(self) -> int:
        """1 if the two ends of a link are told apart, else 0."""
        return int(self.directed or self.source != self.target)

    @cached_property
    def placement(self) -> ComponentLayout:
        fields = self.fields or _NoFields
        return place(fields() if isinstance(fields, type) else fields, 8)

    @cached_property
    def columns(self) -> dict[str, Field]:
        return {field.name: field for field, _ in self.placement.fields}

    @cached_property
    def template(self) -> np.ndarray:
        """The bytes of a new link."""
        template = np.zeros(self.placement.end, np.uint8)
        write_defaults(self.placement, template)
        return template

    @cached_property
    def dtype(self) -> np.dtype:
        fields = [(field.name, (field.dtype, field.shape), offset) for field, offset in self.placement.fields]
        return record([*_ENDS, *fields], self.placement.end)


def named_relations(links: Any) -> dict[str, Relation]:
    listed = links.values() if isinstance(links, Mapping) else links if isinstance(links, list | tuple) else [links]
    relations = [Relation(entry) if isinstance(entry, str) else entry for entry in listed]
    if not all(isinstance(relation, Relation) for relation in relations) or (
        isinstance(links, Mapping) and list(links) != [relation.name for relation in relations]
    ):
        raise at_caller('`links` takes a list, like links=["friends", Relation("owns", "farmer", "field")].')
    named = {relation.name: relation for relation in relations}
    if len(named) < len(relations):
        raise at_caller("two entries of `links` have the same name. Rename one.")
    return named


def resolved(relation: Relation, kinds: Mapping[str, RowLayout], steps: Iterable[Any]) -> Relation:
    """With both of its kinds named, and checked."""
    source = relation.source or _only_kind(relation.name, kinds, steps)
    relation = dataclasses.replace(relation, source=source, target=relation.target or source)
    for kind in relation.kinds:
        if kind not in kinds:
            raise at_caller(f"the links {relation.name!r} join an {unknown('kind', kind, kinds)}")
    if getattr(component_type(relation.fields or _NoFields), "__ecotope__", None) != "component":
        raise at_caller(f"the `fields` of the links {relation.name!r} must be one class declared with @component.")
    for name, field in relation.columns.items():
        if hasattr(Link, name) or name in ("arena", "tick"):
            raise at_caller(f"the links {relation.name!r} cannot have a field named `{name}`. Rename it.")
        if field.dtype == BLOB or field.gene:
            raise at_caller(f"the links {relation.name!r} cannot have a Blob or a gene. Make `{name}` a plain field.")
    relation.template  # noqa: B018 (it refuses starting values that do not fit)
    return relation


def _only_kind(name: str, kinds: Mapping[str, RowLayout], steps: Iterable[Any]) -> str:
    """The scenario's; else the one that the systems which ask for the links run on; else the one that they ask for."""
    users = [step for step in steps if isinstance(step, System) and name in step.asks_for("links")]
    run_on = {kind for user in users for kind, rows in kinds.items() if user.runs_on(kind, rows.components)}
    for choice in set(kinds), run_on or {kind for user in users for kind in user.asks_for("kind")}:
        if len(choice) == 1:
            return choice.pop()
    raise at_caller(
        f'say which kinds the links {name!r} join: links=[Relation("{name}", "kind")], or with two kinds, '
        f'Relation("{name}", "kind", "other_kind").'
    )
