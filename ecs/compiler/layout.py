"""An arena's header: the view classes of one scenario, and where each part lies."""

import enum
import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partialmethod
from typing import Any

import numpy as np

from ..model.components import BLOB, methods_of
from ..model.genes import loci_of
from ..model.layers import number_type
from ..model.model import Model
from ..model.relations import Relation
from ..model.rows import ComponentLayout, RowLayout, place, write_defaults
from ..model.series import Series, methods_for
from ..model.spaces import Position, Segment
from ..views.arena import Arena
from ..views.blob import BlobView
from ..views.buffers import Buffer, Data
from ..views.entity import CellView, Entity, Placed, PositionView, WithBlobs
from ..views.faults import Fault
from ..views.found import Found, Listing
from ..views.heredity import WithFromMate, WithGenes, WithMate, WithOwnLife, reader_of
from ..views.kind import Kind
from ..views.parts import ARENA, SPACE, PartKey, kind_key
from ..views.readings import Reading, WithQuantiles
from ..views.space.layer import Layer
from ..views.space.link_table import TEMPLATE, LinkTable
from ..views.space.links import Link, LinkedKind, Links, far_kind_reader
from ..views.space.walls import IndexedWalls, WallKind, WallsInSpace
from ..views.view import Absent, Maker, Part, Slot, Vector, View, size_of

_FROZEN = "it belongs to a Before copy. Get the real entity by its id from a Kind."
_SPATIAL_VERBS = ("near", "nearest", "spot", "scatter", "sectors", "ray")
_WALL_VERBS = ("between", "blocks", "sweep")


def _refuse_equality(component: Any, other: Any) -> bool:
    raise Fault("components cannot be compared with `==`. Compare their fields, or use `is`.")


_NO_EQUALITY = partialmethod(_refuse_equality)  # being no plain function, it does not compile either


def derive(name: str, bases: tuple[type, ...], members: Mapping[str, Any]) -> Any:
    return type(name, bases, {"__slots__": (), **members})


class Layout:
    """`root` is the view of a whole header. Each of its `parts` is the attribute that its key spells."""

    def __init__(self, model: Model, states: Mapping[str, Any], asked: Sequence[PartKey]) -> None:
        """Settings, arrays and copies get a part only if they are `asked` for."""
        self.kinds, self._spatial_kind = model.rows, model.space and model.space.kind_view
        self.parts: dict[PartKey, Part] = {}
        self.size = size_of(Arena)
        self._defaults: list[tuple[int, np.ndarray]] = []
        self._words: dict[tuple[PartKey, str], int] = {}
        self._commons: dict[Any, Any] = {}
        self._piece_numbers: dict[Any, int] = {}  # what `become` matches between two kinds' rows
        self._space: dict[str, Part] = {}
        if model.space:
            self._space["_space"] = Part(model.space.view, self._add(SPACE, model.space.view), rooted=True)
        start = self.size
        for key in (key for key in asked if key.role == "data"):
            self._add(key, Data)
        self._data = start, self.size

        def with_copy(role: str, name: str) -> list[PartKey]:
            copy = PartKey(role, name, before=True)
            return [copy.original, copy] if copy in asked else [copy.original]

        self._relations = list(model.links.values())
        self._kind_parts: list[tuple[Part, str]] = []  # those made before their kinds have a place
        for relation in self._relations:
            self._add_links(relation)
        for number, (name, rows) in enumerate(model.rows.items()):
            for key in with_copy("kind", name):
                self._add_kind(key, rows, 0 if key.before else 1 << number)
        for part, kind in self._kind_parts:
            part.offset = self.parts[kind_key(kind)].offset
        for name, value in model.layers.items():
            for key in with_copy("layer", name):
                self._add(key, self._layer(key, number_type(value)))
        for name, defaults in states.items():
            self._add_state(PartKey("state", name), defaults)
        for key in (key for key in asked if key.role == "settings"):
            self._add(key, _settings_view(key.name, type(model.settings[key.name])))
        for number, series in enumerate(model.series.values()):
            if not isinstance(series, Series):
                self._add(PartKey("series", str(number)), Reading)
        tops = [Part(Arena, 0), *self.parts.values()]
        self.buffers = tuple(offset for part in tops for offset in _buffers(part.view, part.offset))
        members = {str(key): part for key, part in self.parts.items()} | methods_for(model.series)
        self.root = derive("Root", (WithQuantiles,), {**members, str(ARENA): Part(Arena, 0), "_buffers": self.buffers})

    @cached_property
    def lasting(self) -> np.ndarray:
        """Which words of a header tell where its memory is, and so outlast a reset."""
        words = [offset // 8 + i for offset in self.buffers for i in (0, 1)]
        words += [slot.offset // 8 for slot in (Arena._workspace, Arena._workspace_length, Arena._retired)]
        kept = {
            Kind: ("_rows", "_birth_block", "_capacity", "_adopted"),
            Layer: ("_address",),
            LinkTable: ("_page_count",),
            Data: ("address", "length"),
        }
        for name, part in self.parts.items():
            words += [
                self.word(name, member)
                for view, members in kept.items()
                if issubclass(part.view, view)
                for member in members
            ]
        return np.isin(np.arange(self.size // 8), words)

    def blank(self) -> np.ndarray:
        """The words of a header with only the kinds' and states' starting values in it."""
        header = np.zeros(self.size, np.uint8)
        for offset, values in self._defaults:
            header[offset : offset + len(values)] = values
        return header.view(np.int64)

    def word(self, part: PartKey, member: str) -> int:
        """Which word of the header holds a member of a part."""
        if (part, member) not in self._words:
            self._words[part, member] = (self.parts[part].offset + getattr(self.parts[part].view, member).offset) // 8
        return self._words[part, member]

    @property
    def placed(self) -> list[str]:
        """The kinds that have a Position."""
        return [kind for kind, rows in self.kinds.items() if Position in rows.components]

    def keys(self, role: str) -> list[PartKey]:
        return [key for key in self.parts if key.role == role]

    def _add(self, key: PartKey, view: Any) -> int:
        self.parts[key] = Part(view, self.size)
        self.size += size_of(view)
        return self.parts[key].offset

    def _add_kind(self, part: PartKey, rows: RowLayout, bit: int) -> None:
        frozen = part.before
        origin = self.parts[part.original].offset if frozen else self.size + rows.stride
        template = origin - rows.stride
        if not frozen:
            self._defaults.append((template, rows.template))
            self.size += rows.stride
        table = Part(lambda: self.parts[part].view, self.size, rooted=True)
        shared = {"_owner": part, "_table": table, "_data": self._data, **self._space}
        entity = self._entity(rows, shared, frozen)
        members: dict[str, Any] = {
            **shared,
            "_entity": Maker(entity),
            "_own_entity": Maker(_as_own(entity)),
            "_found": Listing(derive("Found", (Found,), {"_entity": Maker(entity)})),
            "_origin": Part(lambda: self.parts[part.original].view, origin, rooted=True),
            "_stride": rows.stride,
            "_reciprocal": 2**64 // rows.stride + 1,  # `high_product` with it divides by the stride
            "_template_offset": template,
            "_has_blobs": bool(rows.blobs),
            "_bit": bit,
        }
        walls = WallsInSpace if Position in rows.components else IndexedWalls if self._space else WallKind
        bases: tuple[type, ...] = (walls,) if Segment in rows.components else ()
        members |= {verb: Absent("the kind has no Segment.") for verb in _WALL_VERBS if not bases}
        if Position in rows.components and self._spatial_kind:
            bases += (self._spatial_kind,)
        missing = [
            verb for verb in (*_SPATIAL_VERBS, "at", "one_at", "any_at") if not any(hasattr(b, verb) for b in bases)
        ]
        reason = (
            "it needs a Grid. On a Plane use `near`." if Position in rows.components else "the kind has no Position."
        )
        members |= {verb: Absent(reason) for verb in missing}
        members |= {verb: Absent(_FROZEN) for verb in ("spawn", "scatter", "_add") if frozen}
        members["_common"] = self._common(bases or (Kind,), rows)
        members |= {_far_name(relation): self._far_kind(relation, rows.name) for relation in self._relations}
        if ends := tuple(self._link_ends(rows.name)):
            bases, members = (*bases, LinkedKind), members | {"_link_ends": ends, "_turn": Slot()}
        offset = self._add(part, derive(rows.name, bases or (Kind,), members))
        self._defaults.append((offset + Kind._row_size.offset, np.array([rows.stride], np.int64).view(np.uint8)))

    def _add_links(self, relation: Relation) -> None:
        key, template = PartKey("links", relation.name), relation.template
        shared = {"_owner": key, "_links": Part(lambda: self.parts[key].view, self.size, rooted=True)}
        link = derive(relation.name, (Link, _component_view(relation.placement, shared, frozen=False)), shared)
        members = {
            "_owner": key,
            "_size": TEMPLATE + len(template),
            "_entity": Maker(link),
            "_found": Listing(derive("Found", (Found,), {"_entity": Maker(link)})),
            "_sources": self._kind_part(relation.kinds[0]),
            "_targets": self._kind_part(relation.kinds[1]),
            "_far_kind": far_kind_reader(_far_name(relation)),
            "_shift": relation.shift,
            "_directed": relation.directed,
        }
        if not relation.directed:
            members |= {verb: Absent("they are not directed. Use `of` or `links_of`.") for verb in ("to", "links_to")}
        offset = self._add(key, derive(relation.name, (Links,), members))
        size = np.array([len(template)], np.int64).view(np.uint8)
        self._defaults += [(offset + LinkTable._link_bytes.offset, size), (offset + TEMPLATE, template)]

    def _kind_part(self, kind: str) -> Part:
        part = Part(lambda: self.parts[kind_key(kind)].view, 0, rooted=True)
        self._kind_parts.append((part, kind))
        return part

    def _far_kind(self, relation: Relation, kind: str) -> Part | Absent:
        source, target = relation.kinds
        if kind not in (source, target):
            return Absent(
                f'they join {source} to {target}. Say which kinds: Relation("{relation.name}", "{kind}", ...).'
            )
        return self._kind_part(target if kind == source else source)

    def _link_ends(self, kind: str) -> Iterator[tuple[int, int, int]]:
        for relation in self._relations:
            for end in range(1 + relation.shift):
                if relation.kinds[end] == kind:
                    yield self.parts[PartKey("links", relation.name)].offset, relation.shift, end

    def _common(self, bases: tuple[type, ...], rows: RowLayout) -> type[Kind]:
        position = rows.components.get(Position)
        key = (bases, bool(position))
        if key not in self._commons:
            parts = {"position": Part(_component_view(position, {}, frozen=True), 0)} if position else {}
            members = {
                "_entity": Maker(derive("Entity", (Entity,), parts)),
                "_stride": property(lambda kind: kind._row_size),
                **self._space,
            }
            common = self._commons[key] = derive("Kind", bases, members)
            common._common = common
        return self._commons[key]

    def _entity(self, rows: RowLayout, shared: Mapping[str, Any], frozen: bool) -> type[Entity]:
        members: dict[str, Any] = {
            part.name: Part(_component_view(part, shared, frozen), 0) for part in rows.components.values()
        }
        members |= {
            side: Vector(np.float64, (count,), offset, side, not frozen)
            for side, (offset, count) in rows.channel_spans.items()
        }
        spans = {(cls, "fields"): (p.start, p.end - p.start) for cls, p in rows.components.items()}
        spans |= {(cls, "switch"): (p.switch, 1) for cls, p in rows.components.items() if p.switch is not None}
        numbers = self._piece_numbers
        pieces = [(numbers.setdefault(piece, len(numbers)), *span) for piece, span in spans.items()]
        constants = {"_pieces": (*pieces, (-1, 0, 0)), "_blobs": tuple(rows.blobs.values())}
        inherited, heredity = _heredity(rows)
        verbs = {verb: Absent(_FROZEN) for verb in ("kill", "claim", "copy", "breed", "become") if frozen}
        traits = {Placed: Position in rows.components, WithBlobs: rows.blobs, **inherited}
        bases = (*(trait for trait, wanted in traits.items() if wanted), Entity)
        return derive(rows.name, bases, {**shared, **heredity, **members, **constants, **verbs})

    def _layer(self, part: PartKey, number: type) -> type[Layer]:
        name, locked = part.name, "It is a Before copy." if part.before else ""
        dtype = np.float64 if number is float else np.int64
        value, unchecked = (Slot(dtype, 0, what="cells", checked=True, locked=locked) for _ in range(2))
        cell = derive(name, (View,), {"_owner": part, "value": value, "unchecked": unchecked})
        value.label = unchecked.label = f"the layer {name!r}"
        unchecked.refuses_nan = False
        return derive(name, (Layer,), {"_owner": part, "_cell": Maker(cell), **self._space})

    def _add_state(self, key: PartKey, defaults: Any) -> None:
        placement = place(defaults, 0)
        values = np.zeros(placement.end, np.uint8)
        write_defaults(placement, values)
        view = _component_view(placement, {"_owner": key, "_size": placement.end}, frozen=False)
        self._defaults.append((self._add(key, view), values))


def _heredity(rows: RowLayout) -> tuple[dict[type, Any], dict[str, Any]]:
    """Whether a kind's entities need each part of `views.heredity`, and the members that those use."""
    loci, options = loci_of(rows.genes, rows.offsets)
    per_life = tuple((offset, field.size) for _, field, offset in rows.fields() if field.per_life)
    from_mate = tuple(
        (offset, rows.offsets[f"{part.name}.{field.from_mate}"], field.size, field.dtype == BLOB)
        for part, field, offset in rows.fields()
        if field.from_mate
    )
    members: dict[str, Any] = {"_loci": loci, "_options": options, "_per_life": per_life, "_from_mate": from_mate}
    members["_read_genes"] = reader_of(_what(part) for part, field, _ in rows.fields() if field.gene)
    if rows.mate is not None:
        members |= {"_mate_at": rows.mate, "mate": Slot(offset=rows.mate, locked="The engine keeps it.", exposed=True)}
    if not loci or any(math.isinf(gene.high - gene.low) for gene in rows.genes.values()):
        members["genetic_distance"] = Absent("it needs `gene` fields, which all have finite bounds.")
    return {WithGenes: loci, WithOwnLife: per_life, WithMate: rows.mate, WithFromMate: from_mate}, members


def _what(placement: ComponentLayout) -> str:
    """What touching a component counts as, for effects."""
    return getattr(placement.type, "__channels__", None) or placement.name


def _far_name(relation: Relation) -> str:
    """That of the member of a kind which is the kind at the other end of these links."""
    return f"_links_{relation.name}"


def _buffers(view: type[View], offset: int) -> Iterator[int]:
    """Where the buffers lie in a view and in its parts."""
    if view is Buffer:
        yield offset
    for _, part in inspect.getmembers_static(view, lambda member: type(member) is Part and not member.rooted):
        yield from _buffers(part.view, offset + part.offset)


def _as_own(view: Any) -> Any:
    """An entity's view, or that of a part of it, as a system gets it for its own entity."""
    parts = {name: part for name, part in vars(view).items() if type(part) is Part and not part.rooted}
    marked = {name: Part(_as_own(part.view), part.offset) for name, part in parts.items()}
    return derive(view.__name__, (view,), {**marked, "_own": True, "_general": view})


def _component_view(placement: ComponentLayout, shared: Mapping[str, Any], frozen: bool) -> type[View]:
    what = _what(placement)
    locked = f"It {_FROZEN[3:]}" if frozen else ""
    members: dict[str, Any] = {} if placement.type is Position else {"__eq__": _NO_EQUALITY}
    if placement.type is Position:
        for field, offset in placement.fields:
            members[f"_{field.name}"] = Slot(field.dtype, offset)
            members[f"_read_{field.name}"] = Slot(field.dtype, offset, what=what)
            members[f"_write_{field.name}"] = Slot(field.dtype, offset, what=what, checked=True, locked=locked)
        view = derive("Position", (CellView if field.dtype.kind == "i" else PositionView,), {**shared, **members})
        view._write_x.label, view._write_y.label = "Position.x", "Position.y"
        return view
    for field, offset in placement.fields:
        if field.dtype == BLOB:
            blob = derive("Blob", (BlobView,), shared)
            members[field.name] = Absent(_FROZEN) if frozen else Part(blob, offset)
        elif field.shape:
            members[field.name] = Vector(field.dtype, field.shape, offset, what, not frozen)
        else:
            exposed = what in ("inputs", "outputs") or field.gene is not None
            members[field.name] = Slot(
                field.dtype, offset, what=what, members=field.members, checked=True, locked=locked, exposed=exposed
            )
    if placement.switch is None:
        members["active"] = Absent(f"list it as optional({placement.type.__name__}) in its kind.")
    else:
        members["active"] = Slot(np.bool_, placement.switch, what=what, checked=True, locked=locked)
    return derive(placement.type.__name__, (View,), {**methods_of(placement.type), **shared, **members})


def _settings_view(name: str, group: Any) -> type[View]:
    locked = "Settings never change in a run. Keep what does in a @state class."
    members: dict[str, Any] = {}
    for field, info in group.__pydantic_fields__.items():
        kind = info.annotation
        if kind in (float, int, bool):
            members[field] = Slot(kind, locked=locked, fixed=True)
        elif inspect.isclass(kind) and issubclass(kind, enum.Enum) and all(type(m.value) is int for m in kind):
            members[field] = Slot(members=kind, locked=locked, fixed=True)
        else:
            members[field] = Absent("compiled code reads only floats, ints, bools and enums of whole numbers.")
    return derive(name, (View,), {**methods_of(group), **members})
