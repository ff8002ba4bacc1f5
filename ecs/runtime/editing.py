"""Single entities, made, found and killed from Python by running their verbs as Python."""

from collections.abc import Iterable
from typing import Any

from ..compiler.table_ops import Op
from ..errors import EcotopeError
from ..model.components import BLOB, declared_type
from .storage import Storage


def spawn(storage: Storage, kind: str, components: Iterable[Any], arena: int) -> int:
    root, layouts = storage.root(arena), storage.layout.kinds[kind].components
    parts = {declared_type(part): part for part in components}
    for cls in parts.keys() - layouts.keys():
        raise EcotopeError(f"the kind {kind!r} has no component {cls.__name__}. Pass instances of its components.")
    root._cause, entity = 0, None
    try:
        entity = storage.table(kind, arena).spawn()
        for cls, part in parts.items():
            view = getattr(entity, layouts[cls].name)
            for field, _ in layouts[cls].fields:
                if field.dtype != BLOB:
                    setattr(view, field.name, getattr(part, field.name))
            if layouts[cls].switch is not None:
                view.active = True
        return entity.id
    except Exception as error:
        if entity:
            entity.kill()
        raise storage.explain(error, root) from None
    finally:
        storage.do(Op.COMMIT, arena)


def find(storage: Storage, id: int, arena: int) -> Any:
    for kind in storage.layout.kinds:
        if entity := storage.table(kind, arena).get(id):
            return entity
    raise EcotopeError(f"no living entity has id {id}.")


def kill(storage: Storage, id: int, arena: int) -> None:
    storage.root(arena)._cause = 0
    find(storage, id, arena).kill()
