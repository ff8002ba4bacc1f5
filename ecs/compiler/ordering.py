"""Which systems share a loop, and which go by lot.

A system means "one entity at a time, in an order drawn by lot". Where its effects show that no order can matter, its
loop skips the lot, joins its neighbours, and may be split over threads.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..model.binding import Call
from ..views.view import Effect

Effects = frozenset[Effect]
_WRITES = {
    "births": "it makes new entities, whose ids follow the order",
    "alive": "it kills other {name}",
    "claim": "it claims {name}",
    "links": "it may kill a {name}, which removes its links",
    "output": "it prints",
    "clock": "it may stop the arena",
    "anything": "plain Python is never reordered",
}
_NO_VECTORS = ("scratch", "index", "wall index", "workspace", "anything")
"""What a loop uses whose turns would all be left over."""
_WRITES_TO = {
    "kind": "it changes the {what} of other {name}",
    "layer": "it writes to the layer {name}",
    "links": "it changes the links {name}",
    "state": "it writes to the state {name}",
}


class Loop(NamedTuple):
    """One loop of a schedule, as `Scenario.loops` describes it."""

    systems: tuple[str, ...]
    kinds: tuple[str, ...]
    """None, for a system that runs once for each arena."""
    shuffled_because: str | None
    in_setup: bool


def why_order_matters(effects: Iterable[Effect]) -> str | None:
    """None if entities that do all this can take their turns in any order."""
    effects = sorted(effects)
    own = {(effect.owner, effect.what) for effect in effects if effect.mode == "own"}
    for mode, owner, what in effects:
        if mode == "write":
            plain = _WRITES.get(what) if owner.role in ("kind", "arena") else None
            return (plain or _WRITES_TO.get(owner.role, "it looks for empty cells")).format(what=what, name=owner.name)
    for mode, owner, what in effects:
        if mode == "read" and (owner, what) in own:
            doing = (
                "asks which {name} live, and may die"
                if what == "alive"
                else "reads the {what} of other {name}, and changes its own"
            )
            return "it " + doing.format(what=what, name=owner.name)
    return None


class Group(NamedTuple):
    """The calls of one loop: several systems on one kind in any order, or one system on its kinds by lot."""

    calls: tuple[Call, ...]
    effects: Effects

    @property
    def by_lot(self) -> bool:
        return why_order_matters(self.effects) is not None

    @property
    def can_be_sifted(self) -> bool:
        """Whether entities that touch nothing but themselves may all go first, as vector code takes them.

        That is so if order matters only to the newborn: without a look at who is alive, a rule can reach no others.
        """
        if len({call.kind for call in self.calls} - {None}) != 1 or any(e.what in _NO_VECTORS for e in self.effects):
            return False
        seen = {owner for mode, owner, what in self.effects if (mode, what) == ("read", "alive")}
        on_others = [e for e in self.effects if e.owner.role != "kind" or (e.owner in seen and e.what != "births")]
        return not self.by_lot or not (why_order_matters(on_others) or any(e.owner.role == "links" for e in on_others))

    def joined(self, other: "Group") -> "Group":
        return Group(self.calls + other.calls, self.effects | other.effects)

    def described(self, in_setup: bool) -> Loop:
        kinds = tuple(dict.fromkeys(call.kind for call in self.calls if call.kind))
        systems = tuple(dict.fromkeys(call.system.name for call in self.calls))
        return Loop(systems, kinds, why_order_matters(self.effects) if kinds else None, in_setup)


def grouped(calls: Sequence[Call], effects: Mapping[Call, Effects]) -> list[Group]:
    """The loops for a stretch of compiled calls, in the order that they run in."""
    groups: list[Group] = []
    for step in dict.fromkeys(call.step for call in calls):
        on_each_kind = tuple(call for call in calls if call.step == step)
        whole = Group(on_each_kind, frozenset().union(*(effects[call] for call in on_each_kind)))
        if whole.by_lot:
            groups.append(whole)
            continue
        for call in on_each_kind:
            _place(Group((call,), effects[call]), groups)
    return groups


def _place(new: Group, groups: list[Group]) -> None:
    """In the latest loop over its kind, if it can share that and pass the loops between; else in a new one."""
    (call,) = new.calls
    may_move = call.kind and not call.period and not call.copies
    for number in reversed(range(len(groups)) if may_move else ()):
        first, together = groups[number].calls[0], groups[number].joined(new)
        if together.by_lot:
            break
        if first.kind == call.kind and not first.period:
            groups[number] = together
            return
        if first.kind == call.kind or first.copies:
            break
    groups.append(new)
