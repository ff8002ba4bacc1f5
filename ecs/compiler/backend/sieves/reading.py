"""A function in LLVM's text, taken apart. llvmlite can neither change an optimised function nor name its values."""

import re
from typing import NamedTuple

_HINTS = re.compile(r"\b(nuw|nsw|nusw|nneg|exact|disjoint|samesign|inbounds|noundef|tail) |, align \d+|, !.*| #\d+$")
_LABEL = re.compile(r"label %([^\s,]+)")


class Instruction(NamedTuple):
    """Without what only helps the optimiser. `%sum = add nsw i64 %a, 1` is ("%sum", "add", "i64 %a, 1")."""

    name: str
    operation: str
    rest: str

    @property
    def operands(self) -> list[str]:
        return self.rest.split(", ")

    @property
    def labels(self) -> list[str]:
        return _LABEL.findall(self.rest)


def typed(operand: str) -> tuple[str, str]:
    """The type and the value in `i64 %a`."""
    kind, _, value = operand.partition(" ")
    return kind, value


class Function:
    """In `blocks`, each comes after all that lead to it, but for the ends of loops."""

    def __init__(self, text: str) -> None:
        signature, *lines = text[text.index("define ") :].strip().removesuffix("}").splitlines()
        self.parameters: list[str] = re.findall(r"(%[\w.]+)[,)]", signature)
        blocks: dict[str, list[str]] = {}
        for line in filter(str.strip, lines):
            if not line.startswith(" "):
                block = blocks[line.partition(":")[0]] = []
            elif line.startswith(("    ", "  ]")):  # a switch's cases
                block[-1] += line
            else:
                block.append(line.strip())
        parsed = {label: list(map(_instruction, block)) for label, block in blocks.items()}
        self.blocks = {label: parsed[label] for label in _in_order(parsed)}


def _instruction(line: str) -> Instruction:
    name, _, text = line.partition(" = ") if line.startswith("%") else ("", "", line)
    operation, _, rest = _HINTS.sub("", text).partition(" ")
    return Instruction(name, operation, rest)


def _in_order(blocks: dict[str, list[Instruction]]) -> list[str]:
    finished: list[str] = []
    entered: set[str] = set()
    stack = [(next(iter(blocks)), False)]
    while stack:
        label, is_leaving = stack.pop()
        if is_leaving:
            finished.append(label)
        elif label not in entered:
            entered.add(label)
            stack += [(label, True), *((following, False) for following in blocks[label][-1].labels)]
    return finished[::-1]
