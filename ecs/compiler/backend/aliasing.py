"""Tells LLVM which loads and stores cannot touch the same bytes, so that values stay in registers across stores.

All addresses come from integers, which LLVM cannot tell apart. Instructions that are not marked may touch anything.
"""

from typing import Any

from llvmlite import ir

from ...views.view import Slot
from .primitives import WORD


def mark_memory(instruction: Any) -> Any:
    """An element of an array, or what a raw pointer leads to."""
    return _mark(instruction, "memory")


def mark_slot(instruction: Any, slot: Slot) -> Any:
    """Slots overlap only at one offset of one class of view, unless arrays and pointers reach them too."""
    if slot.fixed and isinstance(instruction, ir.LoadInstr):
        instruction.set_metadata("invariant.load", instruction.module.add_metadata([]))
    name = f"{slot.home}+{slot.offset}"
    return _mark(instruction, "memory", name) if slot.exposed else _mark(instruction, name)


def _mark(instruction: Any, *path: str) -> Any:
    """In LLVM's tree of types, a node overlaps only its ancestors and descendants."""
    module = instruction.module
    if path not in (tags := vars(module).setdefault("alias_tags", {})):
        node = module.add_metadata(["ecotope"])
        for name in path:
            node = module.add_metadata([name, node, WORD(0)])
        tags[path] = module.add_metadata([node, node, WORD(0)])
    instruction.set_metadata("tbaa", tags[path])
    return instruction
