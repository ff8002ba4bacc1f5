"""Works out what each list, dict and set holds.

Types flow forward in numba. But `[]` gets its type from what is added to it later, and a list of ints that is given a
float must be made for floats. So here they also flow back, from each store to the place where the container was made.
"""

import operator
from typing import Any

from numba import types
from numba.core import errors, ir, typeinfer

from ..compat import hook
from .kinds import (
    DICTS,
    FoundList,
    TableType,
    as_tuple,
    contents,
    has_flavour,
    is_container,
    is_found,
    is_position,
    present,
    storable,
    within,
)

_ADDING = {"append": 0, "appendleft": 0, "insert": 1}  # which argument is the item
_RESIZING = (*_ADDING, "extend", "pop", "remove", "clear")


class Inference(typeinfer.TypeInferer):
    @hook
    def build_constraint(self) -> None:
        self._flow = _Flow(self)
        super().build_constraint()
        self.constraints.append(self._flow)
        self._given = {name: variable.type for name, variable in self.typevars.items()}

    @hook
    def typeof_expr(self, inst: Any, target: Any, expr: Any) -> None:
        if expr.op == "build_list":
            self.constraints.append(_Display(target.name, expr.items, inst.loc))
        elif expr.op == "exhaust_iter":
            self.constraints.append(_Unpacking(target.name, expr.count, expr.value, inst.loc))
        else:
            super().typeof_expr(inst, target, expr)

    @hook
    def propagate_refined_type(self, name: str, refined: Any) -> None:
        if isinstance(refined, types.Array):
            super().propagate_refined_type(name, refined)

    @hook
    def propagate(self, raise_errors: bool = True) -> Any:
        tried = []
        while True:
            problems = super().propagate(raise_errors=False)
            containers = {name: v.type for name, v in self.typevars.items() if is_container(present(v.type))}
            if problems and containers and containers not in tried:  # a type may be left from before one was widened
                tried.append(containers)
                for name in self.typevars.keys() - containers.keys():
                    self.typevars[name].type = self._given.get(name)
            elif not self._flow.settle_one():
                return super().propagate() if problems and raise_errors else problems


class _Display:
    """`[a, b]`."""

    def __init__(self, target: str, items: Any, loc: Any) -> None:
        self.target, self.items, self.loc = target, items, loc

    def __call__(self, inference: Any) -> None:
        given = [inference.typevars[item.name].type for item in self.items]
        if None not in given:
            item = inference.context.unify_types(types.undefined, *map(storable, given)) if given else types.undefined
            if item is None:
                raise errors.TypingError(f"A list cannot hold ({', '.join(map(str, dict.fromkeys(given)))})")
            inference.add_type(self.target, types.List(item), self.loc)


class _Unpacking(typeinfer.ExhaustIterConstraint):
    """`x, y = position` too."""

    def __call__(self, inference: Any) -> None:
        given = present(inference.typevars[self.iterator.name].type)
        if is_position(given) and self.count == 2:
            inference.add_type(self.target, as_tuple(inference.context, given), self.loc)
        elif given is not None and given.is_precise():
            super().__call__(inference)


def _settled(kind: Any) -> Any:
    """Nothing is ever put into it, or only by a helper: then it holds ints."""
    if isinstance(kind, TableType):
        return TableType(kind.flavour, _settled(kind.keys), _settled(kind.values), kind.fields)
    if isinstance(kind, types.List):
        return kind.copy(dtype=_settled(kind.dtype))
    return types.int64 if kind == types.undefined else kind


class _Flow:
    """One more constraint, which runs after all of numba's."""

    def __init__(self, inference: Any) -> None:
        self._types, self._context, self.loc = inference.typevars, inference.context, inference.func_ir.loc
        statements = [statement for block in inference.blocks.values() for statement in block.body]
        self._assignments = [statement for statement in statements if isinstance(statement, ir.Assign)]
        self._values = {assignment.target.name: assignment.value for assignment in self._assignments}
        self._stores = [s for s in statements if isinstance(s, ir.SetItem | ir.StaticSetItem | ir.DelItem)]
        self._results = [statement.value for statement in statements if isinstance(statement, ir.Return)]
        self._is_changed = False

    def __call__(self, inference: Any) -> None:
        self._is_changed = any(is_container(present(variable.type)) for variable in self._types.values())
        for _ in range(100):  # a list that is put into itself would grow a type without end
            if not self._is_changed:
                return
            self._is_changed = False
            for store in self._stores:
                self._store(store)
            for assignment in reversed(self._assignments):
                self._assignment(assignment.target, assignment.value)
            for result in self._results:
                for other in self._results:
                    self._share(result, other)

    def settle_one(self) -> bool:
        for assignment in self._assignments:
            if is_container(kind := self._of(assignment.target)) and self._widen(assignment.target, _settled(kind)):
                return True
        return False

    def _of(self, variable: Any) -> Any:
        return present(self._types[variable.name].type) if isinstance(variable, ir.Var) else None

    def _widen(self, variable: Any, wanted: Any) -> bool:
        """A parameter's type is its caller's, and stays."""
        have = self._of(variable)
        if have is None or wanted is None or have == wanted or isinstance(self._values.get(variable.name), ir.Arg):
            return False
        if not any(map(is_container, within(have))) or self._types[variable.name].locked:
            return False
        joined = self._context.unify_pairs(have, wanted)
        if joined is None or joined == have or sum(1 for _ in within(joined)) > 60:
            return False
        self._types[variable.name].add_type(joined, variable.loc)
        self._is_changed = True
        return True

    def _share(self, source: Any, target: Any) -> None:
        """They are one object, so the source is made with any wider contents that the target needs."""
        have, wanted = self._of(source), self._of(target)
        if isinstance(have, types.BaseAnonymousTuple) and isinstance(wanted, types.BaseAnonymousTuple):
            pairs = zip(have, wanted, strict=False)
            wanted = types.Tuple([theirs if is_container(ours) else ours for ours, theirs in pairs])
        self._widen(source, wanted)

    def _hold(self, holder: Any, item: Any = None, key: Any = None) -> None:
        """The container must be able to hold an item of one type, and a key of another."""
        kind = self._of(holder)
        item, key = (types.undefined if given is None else storable(given) for given in (item, key))
        if isinstance(kind, TableType):
            self._widen(holder, TableType(kind.flavour, key, item if kind.flavour != "set" else None, kind.fields))
        elif is_container(kind):
            self._widen(holder, FoundList(item) if is_found(kind) else kind.copy(dtype=item))

    def _exactly(self, variable: Any) -> Any:
        return self._types[variable.name].type

    def _inside(self, holder: Any, item: Any) -> None:
        """The item is in the container. If it is a container too, each may widen the other."""
        kind = self._of(holder)
        if is_container(kind) and any(map(is_container, within(present(contents(kind))))):
            if self._of(item) is None and not kind.is_precise():
                self._types[item.name].add_type(contents(kind), item.loc)
                self._is_changed = True
            if any(map(is_container, within(self._of(item)))):
                self._hold(holder, self._of(item))
                self._widen(item, present(contents(self._of(holder))))

    def _put(self, holder: Any, item: Any, key: Any = None) -> None:
        self._hold(holder, self._exactly(item), key and self._exactly(key))
        if self._of(item) is not None:
            self._inside(holder, item)

    def _items_of(self, variable: Any) -> Any:
        kind = self._of(variable)
        kind = as_tuple(self._context, kind) or kind
        return kind.iterator_type.yield_type if isinstance(kind, types.IterableType) else None

    def _take(self, holder: Any, item: Any) -> None:
        """As `update` does with each item."""
        if not has_flavour(self._of(holder), "dict", "defaultdict"):
            self._hold(holder, key=item)
        elif isinstance(item, types.BaseTuple) and len(item) == 2:
            self._hold(holder, item[1], item[0])

    def _take_all(self, holder: Any, source: Any) -> None:
        kind, given = self._of(holder), self._of(source)
        if has_flavour(kind, *DICTS) and has_flavour(given, *DICTS):
            self._hold(holder, given.values, given.keys)
        elif isinstance(kind, TableType):
            self._take(holder, self._items_of(source))
        else:
            self._hold(holder, self._items_of(source))

    def _store(self, store: Any) -> None:
        index = getattr(store, "index_var", None) or store.index
        if not is_container(kind := self._of(store.target)) or self._of(index) is None:
            return
        if isinstance(store, ir.DelItem):
            self._hold(store.target)
        elif isinstance(self._of(index), types.SliceType):
            self._take_all(store.target, store.value)
        elif not is_found(kind):
            self._put(store.target, store.value, index)

    def _assignment(self, target: Any, value: Any) -> None:
        if isinstance(value, ir.Var):
            self._share(value, target)
        elif isinstance(value, ir.Expr) and (follow := getattr(self, f"_on_{value.op}", None)):
            follow(target, value)

    def _on_cast(self, target: Any, value: Any) -> None:
        self._share(value.value, target)

    def _on_phi(self, target: Any, value: Any) -> None:
        for incoming in value.incoming_values:
            self._share(incoming, target)

    def _on_build_list(self, target: Any, value: Any) -> None:
        for item in value.items:
            self._inside(target, item)

    def _on_build_tuple(self, target: Any, value: Any) -> None:
        for item, kind in zip(value.items, self._of(target) or (), strict=False):
            if is_container(kind):
                self._widen(item, kind)

    def _on_getitem(self, target: Any, value: Any) -> None:
        kind, index = self._of(value.value), value.index if value.op == "getitem" else value.index_var
        if has_flavour(kind, "Counter", "defaultdict") and (kind.flavour != "Counter" or not kind.keys.is_precise()):
            self._hold(value.value, key=index and self._exactly(index))
        if isinstance(kind, types.BaseAnonymousTuple) and type(index := value.index) is int:
            if is_container(self._of(target)) and -len(kind) <= index < len(kind):
                parts = list(kind)
                parts[index] = self._of(target)
                self._widen(value.value, types.Tuple(parts))
        elif not (isinstance(self._of(index), types.SliceType) or getattr(kind, "fields", None)):
            self._inside(value.value, target)

    _on_static_getitem = _on_getitem

    def _on_exhaust_iter(self, target: Any, value: Any) -> None:
        if isinstance(self._of(value.value), types.BaseTuple):
            self._share(value.value, target)

    def _on_pair_first(self, target: Any, value: Any) -> None:
        made = self._values[value.value.name].value
        while isinstance(made, ir.Var):
            made = self._values.get(made.name)
        if isinstance(made, ir.Expr) and made.op == "getiter" and isinstance(self._of(made.value), types.List):
            self._inside(made.value, target)

    def _on_binop(self, target: Any, value: Any) -> None:
        if value.fn is operator.mul and isinstance(self._of(target), types.List):
            self._share(value.lhs, target)

    def _on_inplace_binop(self, target: Any, value: Any) -> None:
        if is_container(self._of(value.lhs)):
            self._share(value.lhs, target)
            if value.fn in (operator.iadd, operator.ior):
                self._take_all(value.lhs, value.rhs)

    def _on_call(self, target: Any, call: Any) -> None:
        method, given = self._values.get(call.func.name), call.args
        if getattr(self._of(call.func), "typing_key", None) is len and given and is_container(self._of(given[0])):
            self._types[target.name].add_type(types.int64, target.loc)
        if not (isinstance(method, ir.Expr) and method.op == "getattr" and is_container(self._of(method.value))):
            return
        holder, name, kind = method.value, method.attr, self._of(method.value)
        if name in _RESIZING:
            self._hold(holder)
        if name in _ADDING and len(given) == _ADDING[name] + 1:
            self._put(holder, given[-1])
        elif name in ("setdefault", "__setitem__") and len(given) == 2:
            self._put(holder, given[1], given[0])
        elif name in ("add", "_take") and given:
            self._take(holder, self._exactly(given[0]))
        elif name in ("extend", "update", "_update_from_bytecode") and given:
            self._take_all(holder, given[0])
        elif name == "get" and len(given) == 2 and self._of(given[1]) not in (None, types.none):
            if not kind.is_precise():
                self._put(holder, given[1], given[0])
            self._inside(holder, given[1])
        if name in ("get", "setdefault", "pop", "popleft"):
            self._inside(holder, target)
