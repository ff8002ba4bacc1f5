"""Links as tables and as networkx graphs, in and out."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from ..errors import EcotopeError, unknown
from ..model.components import Field
from ..model.relations import Relation
from . import editing, tables
from .export import Table, as_table, flat_columns
from .storage import Storage, join, read_links

_ENDS = ("source", "target")
_ID = Field("id", np.dtype(np.int64))
_NUMBERED_FROM_0 = (
    "Ids start at 1. To make an entity for each node, use spawn_graph; to link those that exist, relabel the graph "
    'with nx.relabel_nodes(graph, dict(enumerate(world["{}"].id))).'
)


def links_table(storage: Storage, name: str, arena: int) -> Table:
    relation, links = storage.model.links[name], read_links(storage, name, arena)
    ends = {end: _ids(storage, kind, arena)[links[end]] for end, kind in zip(_ENDS, relation.kinds, strict=True)}
    return ends | flat_columns(links, relation.columns)


def graph(storage: Storage, name: str, arena: int) -> Any:
    import networkx

    relation = storage.model.links[name]
    made = networkx.DiGraph(name=name) if relation.directed else networkx.Graph(name=name)
    for kind in dict.fromkeys(relation.kinds):
        nodes = as_table(storage.model.rows[kind], storage.peek(kind, arena))
        made.add_nodes_from(zip(nodes.pop("id").tolist(), _records(nodes), strict=True), kind=kind)
    edges = links_table(storage, name, arena)
    made.add_edges_from(zip(edges.pop("source").tolist(), edges.pop("target").tolist(), _records(edges), strict=False))
    return made


def link(storage: Storage, name: str, given: Any, arena: int) -> None:
    """From a graph or a table of entities' ids. Nothing is added unless all is sound."""
    relation = storage.model.links[name]
    if _is_graph(given):
        living = {id for kind in relation.kinds for id in _ids(storage, kind, arena).tolist()}
        for node in given:
            if node not in living:
                kinds, fix = " or ".join(dict.fromkeys(relation.kinds)), _NUMBERED_FROM_0.format(relation.source)
                raise EcotopeError(f"the graph's node {node!r} is not the id of a living {kinds}. {fix}")
        given = _edges(relation, given, {node: node for node in given})
    columns = tables.columns_of(given, f"the table of {name!r}", unnamed=_ENDS)
    for end in _ENDS:
        if end not in columns:
            raise EcotopeError(f"the table of {name!r} has no column {end!r}. It has: {', '.join(columns)}.")
    ids = tables.converted(
        {end: columns.pop(end) for end in _ENDS}, dict.fromkeys(_ENDS, _ID), f"the table of {name!r}"
    )
    fields = tables.converted(columns, relation.columns, f"the table of {name!r}")
    join(storage, name, arena, _places(storage, relation, ids, arena), fields)


def spawn_graph(storage: Storage, name: str, given: Any, arena: int) -> dict[Hashable, int]:
    """An entity for each node, and a link for each edge. Gives each node's id."""
    relation = storage.model.links[name]
    if not _is_graph(given):
        raise EcotopeError(f"spawn_graph takes a networkx graph, not a {type(given).__name__}.")
    nodes: dict[str, dict[Hashable, Any]] = {kind: {} for kind in relation.kinds}
    for node, attributes in given.nodes(data=True):
        nodes[_kind_of(relation, node, attributes)][node] = attributes
    ids = {node: id for id, node in enumerate(_all(nodes), storage.root(arena)._serial + 1)}
    edges = _edges(relation, given, ids)
    if relation.source != relation.target:
        sources = nodes[relation.kinds[0]]
        for a, b in given.edges():
            if (a in sources) == (b in sources) or (relation.directed and a not in sources):
                raise EcotopeError(f"the edge from {a!r} to {b!r} does not join a {' to a '.join(relation.kinds)}.")
    batches, what = [], "the graph's nodes"
    for kind, own in nodes.items():
        fields = storage.model.rows[kind].named_fields
        columns = _attributes(own, fields, "node")
        batches.append((kind, editing.checked_values(storage, kind, columns, len(own), arena, what), len(own)))
    editing.refuse_overfull(storage, batches, arena, what)
    for batch in batches:
        editing.spawn_many(storage, *batch, arena)
    link(storage, name, edges, arena)
    return ids


def _all(nodes: Mapping[str, Mapping[Hashable, Any]]) -> list[Hashable]:
    return [node for own in nodes.values() for node in own]


def _is_graph(given: Any) -> bool:
    return hasattr(given, "is_multigraph")


def _ids(storage: Storage, kind: str, arena: int) -> np.ndarray:
    return storage.peek(kind, arena)["id"].copy()


def _records(table: Table) -> Any:
    """A dict for each row; without columns, empty ones without end."""
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return (dict(zip(table, row, strict=True)) for row in rows) if table else iter(dict, None)


def _kind_of(relation: Relation, node: Hashable, attributes: Mapping[str, Any]) -> str:
    if relation.source == relation.target:
        return relation.kinds[0]
    kind = attributes.get("kind") or dict(enumerate(relation.kinds)).get(attributes.get("bipartite", -1))
    if kind is None:
        raise EcotopeError(f'the node {node!r} needs the attribute "kind", or "bipartite" with 0 or 1.')
    if kind not in relation.kinds:
        raise EcotopeError(f"the node {node!r} is of an {unknown('kind', str(kind), relation.kinds)}")
    return kind


def _attributes(owners: Mapping[Any, Mapping[str, Any]], fields: Mapping[str, Field], what: str) -> Table:
    """Those of nodes or edges that name fields. Graphs carry all sorts, so the others are passed over."""
    names = dict.fromkeys(name for attributes in owners.values() for name in attributes)
    wanted = [name for name in names if str(name).partition("[")[0] in fields]
    for name in wanted:
        for owner, attributes in owners.items():
            if name not in attributes:
                raise EcotopeError(f"the {what} {owner!r} has no {name!r}, as others do. Give it to all, or to none.")
    return {name: tables.as_column([attributes[name] for attributes in owners.values()]) for name in wanted}


def _edges(relation: Relation, given: Any, ids: Mapping[Hashable, int]) -> Table:
    if given.is_directed() and not relation.directed:
        raise EcotopeError(
            f"the graph is directed, and the links {relation.name!r} are not. Pass graph.to_undirected(), or declare "
            f'Relation("{relation.name}", directed=True).'
        )
    if relation.directed and not given.is_directed() and relation.source == relation.target:
        given = given.to_directed(as_view=True)
    edges = {(a, b): attributes for a, b, attributes in given.edges(data=True)}
    if given.is_multigraph() and len(edges) < given.number_of_edges():
        raise EcotopeError(
            "the graph has parallel edges, and two entities have one link at most. Pass nx.Graph(graph)."
        )
    ends = {end: np.fromiter((ids[edge[i]] for edge in edges), np.int64, len(edges)) for i, end in enumerate(_ENDS)}
    columns = _attributes(edges, relation.columns, "edge")
    tables.converted(columns, relation.columns, "the graph's edges")
    return ends | columns


def _places(storage: Storage, relation: Relation, ids: Table, arena: int) -> np.ndarray:
    """Where each link's source and target stand among the living of their kinds."""
    ends = [ids[end] for end in _ENDS]
    if relation.shift and not relation.directed:  # either end may be named first
        turned = np.isin(ends[0], _ids(storage, relation.kinds[1], arena))
        ends = [np.where(turned, ends[1], ends[0]), np.where(turned, ends[0], ends[1])]
    places = np.empty((len(ends[0]), 2), np.int32)
    for side, (kind, wanted) in enumerate(zip(relation.kinds, ends, strict=True)):
        living = _ids(storage, kind, arena)
        if len(living) and living[-1] - living[0] < len(living):  # no gaps, so no search
            found, wrong = wanted - living[0], (wanted < living[0]) | (wanted > living[-1])
        else:
            found = living.searchsorted(wanted)
            wrong = (found == len(living)) | (np.append(living, 0)[found] != wanted)
        if wrong.any():
            row = int(wrong.argmax())
            fix = "Ids start at 1." if wanted[row] == 0 else f'They are in world["{kind}"].id.'
            raise EcotopeError(
                f"the table of {relation.name!r}, row {row}: {wanted[row]} is not the id of a living {kind}. {fix}"
            )
        places[:, side] = found
    return places
