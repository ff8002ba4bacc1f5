"""Joins a generator to the one loop that runs it: `yield` jumps to the loop's body, and the next turn jumps back."""

from dataclasses import dataclass
from typing import Any

from numba.core import ir

from ...explain import OR_AS_PYTHON
from .body import Body, is_expression, redirect, refusal

ONE_LOOP = "a generator can only go to one loop, or to a function such as sum or max. Put list() around it."
ONE_LOOP += OR_AS_PYTHON


@dataclass(eq=False)
class Generator:
    """What calling a generator function gives. Its arguments have been worked out, and its blocks wait for a loop."""

    blocks: dict[int, Any] | None


def join(body: Body, step: Any) -> None:
    """`step` takes the next item of a `Generator`, at the head of a loop."""
    (made,) = body.sources(step.value.value)
    generator, (header, at), (maker, _) = made.value.value, body.find(step), body.find(made)
    statements = body.blocks[header].body
    starting = body.reachable([maker], without=[header])
    resuming = {header} | body.reachable(statements[-1].get_targets(), without=[header, maker])
    arriving = [label for label, block in body.blocks.items() if header in block.terminator.get_targets()]
    if generator.blocks is None or starting & resuming & set(arriving):
        raise refusal(step.loc, ONE_LOOP)
    blocks, generator.blocks = generator.blocks, None
    yields = [s for block in blocks.values() for s in block.find_insts(ir.Assign) if isinstance(s.value, ir.Yield)]
    if len(yields) != 1:
        raise refusal(step.loc, "a generator can only be compiled with one `yield`. Return a list." + OR_AS_PYTHON)
    body.blocks.update(blocks)
    start, resume = min(blocks), body.cut(yields[0])
    item, _, *copies, branch = statements[at + 1 :]
    assert at == 0 and is_expression(item.value, "pair_first")

    def leaving(target: int, without: Any = None) -> list[Any]:
        kept = [ir.Assign(copy.value, copy.target, copy.loc) for copy in copies if copy.value.name != without]
        return [*kept, ir.Jump(target, branch.loc)]

    body.replace(yields[0], ir.Assign(yields[0].value.value, item.target, yields[0].loc), *leaving(branch.truebr))
    body.blocks[resume].body.insert(0, ir.Assign(ir.Const(None, item.loc), yields[0].target, item.loc))
    for block in (body.blocks[label] for label in (*blocks, resume)):
        if isinstance(block.terminator, ir.Return):
            block.body[-1:] = leaving(branch.falsebr, without=item.target.name)
    for label in arriving:
        redirect(body.blocks[label], {header: start if label in starting else resume})
    body.drop_unreachable()
