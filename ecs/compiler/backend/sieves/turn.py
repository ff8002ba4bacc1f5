"""Rewrites one entity's turn, as LLVM has optimised it, to take a strip of rows through it at once.

Both sides of each `if` are worked out, under masks. A lane that comes to anything but arithmetic, a load or a store to
its own row (a call, a birth, a loop's second round, a fault) is *left over*: none of its stores is made, and the scalar
loop gives it its whole turn afterwards. So what is not understood here costs time, and never changes a result.
"""

import contextlib
import re
from collections.abc import Callable, Collection

from ....views.sifting import WIDTH
from .fields import Fields, Place
from .reading import Function, Instruction, typed
from .writing import ALL, NONE, SIZES, Code, Unsupported, vector

_BITWISE = {"and", "or", "xor"}
_DIVISIONS = {"sdiv", "udiv", "srem", "urem"}
_BINARY = {"add", "sub", "mul", "shl", "lshr", "ashr", "fadd", "fsub", "fmul", "fdiv", "icmp", "fcmp"}
_CASTS = {"zext", "sext", "trunc", "fpext", "fptrunc", "sitofp", "uitofp", "fptosi", "bitcast", "inttoptr", "ptrtoint"}
_EXACT = re.compile(
    r".*@llvm\.(fabs|sqrt|floor|ceil|trunc|rint|copysign|fma|abs|[su]m(?:in|ax)|s\w+\.with\.overflow)\.(\w+)\((.*)\)"
)
"""The intrinsics whose vector forms give the same bits."""
_NO_CODE = re.compile(r"@llvm\.(assume|lifetime|experimental\.noalias)")
_WHOLE = re.compile(r"-?\d+")


class Turn:
    """The vector `code` of `function(result, failure, header, header, row)`. Lanes that leave `blocks` are left over.

    `constant(name)` gives the definition of a global that never changes, or None.
    """

    def __init__(
        self,
        function: Function,
        blocks: Collection[str],
        stride: int,
        private: Collection[int],
        constant: Callable[[str], str | None],
    ) -> None:
        self.code = Code()
        self.memory = Fields(self.code, stride, private)
        self.done = NONE
        """The mask of the lanes that are not left over."""
        self.hopeful: set[str] = set()
        """The blocks from which a lane can come to the end."""
        self.operations = 0
        result, _, *header, row = function.parameters
        self._constant = constant
        self._places = {name: Place("header", 0) for name in header} | {row: Place("row", 0)}
        self._values: dict[str, str] = {}
        self._pairs: dict[str, tuple[str, str]] = {}  # a 128-bit int's low and high word, or a result and its overflow
        self._unread = {result}  # addresses that have no value here, so that no lane gets past a load from one
        self._in_constants: set[str] = set()
        self._ways_in: dict[str, dict[str, str]] = {next(iter(function.blocks)): {"": ALL}}  # masks, by where from
        taken = {}
        for self._label, instructions in function.blocks.items():
            if self._label in blocks and self._label in self._ways_in:
                taken[self._label] = list(self._ways_in[self._label])
                self._write_block(instructions)
        self.memory.commit(self.done)
        for label in reversed(taken):
            self.hopeful.update(taken[label] if label in self.hopeful else ())

    def _write_block(self, instructions: list[Instruction]) -> None:
        self._mask, *others = self._ways_in[self._label].values()
        for other in others:
            self._mask = self.code.binary("or", "i1", self._mask, other)
        with contextlib.suppress(Unsupported):
            for instruction in instructions:
                self._write(instruction)

    def _write(self, instruction: Instruction) -> None:
        name, operation, rest = instruction
        operands = instruction.operands
        if re.search(r"(^| )i128\b", rest):
            self._write_wide(name, operation, operands)
        elif operation in ("br", "switch", "ret"):
            self._leave(instruction)
        elif operation == "alloca":
            self._unread.add(name)
        elif operation == "load":
            self._values[name] = self._load(operands[0], typed(operands[1])[1])
        elif operation == "store":
            self._store(*typed(operands[0]), typed(operands[1])[1])
        elif operation == "call":
            self._call(name, rest)
        elif place := self._place_of(operation, operands):
            self._places[name] = place
        else:
            self._values[name] = self._calculate(instruction)
            self.operations += 1

    def _calculate(self, instruction: Instruction) -> str:
        (name, operation, rest), operands, code = instruction, instruction.operands, self.code
        if operation in _BINARY or operation in _BITWISE or operation in _DIVISIONS:
            *predicate, kind, first = operands[0].split(" ")
            second = self._get(kind, operands[1])
            if operation in _DIVISIONS:
                second = code.select(self._mask, kind, second, f"splat ({kind} 1)")
            return code.binary(" ".join([operation, *predicate]), kind, self._get(kind, first), second)
        if operation in _CASTS:
            source, _, wanted = rest.partition(" to ")
            return code.cast(operation, typed(source)[0], self._get(*typed(source)), wanted)
        if operation in ("select", "fneg", "freeze"):
            return code.value(f"{operation} {self._listed(operands)}")
        if operation == "getelementptr" and re.fullmatch(r"(\[\d+ x )*\w+\]*", operands[0]):
            if operands[1].startswith("ptr @"):
                self._in_constants.add(name)
            return code.value(f"getelementptr {operands[0]}, {self._listed(operands[1:])}")
        if operation == "extractvalue" and (pair := self._pairs.get(operands[-2].rpartition(" ")[2])):
            return pair[int(operands[-1])]
        if operation != "phi":
            raise Unsupported
        kind, ways, merged = typed(rest)[0], self._ways_in[self._label], ""
        for given, label in re.findall(r"\[ (.+?), %(\S+) \]", rest):
            if label in ways:
                value = self._get(kind, given)
                merged = code.select(ways[label], kind, value, merged) if merged else value
        return merged

    def _get(self, kind: str, operand: str) -> str:
        vector(kind)
        if operand in self._values:
            return self._values[operand]
        if place := self._places.get(operand):
            addresses = self.memory.addresses(place)
            return addresses if kind == "ptr" else self.code.cast("ptrtoint", "ptr", addresses, kind)
        if operand in ("undef", "poison"):
            return NONE
        if operand.startswith("@") and (definition := self._constant(operand)):
            self.code.declarations[definition] = None
        elif not re.fullmatch(r"-?\d[\w.+-]*|true|false|null", operand):
            raise Unsupported
        return f"splat ({kind} {operand})"

    def _listed(self, operands: list[str]) -> str:
        return ", ".join(f"{vector(kind)} {self._get(kind, value)}" for kind, value in map(typed, operands))

    def _place_of(self, operation: str, operands: list[str]) -> Place | None:
        if operation in ("inttoptr", "ptrtoint") and operands[0].endswith((" to ptr", " to i64")):
            return self._places.get(operands[0].split(" ")[1])
        if operation == "add":
            start, step, size = typed(operands[0])[1], operands[1], 1
        elif operation == "getelementptr" and len(operands) == 3 and operands[0] in SIZES:
            start, step, size = typed(operands[1])[1], typed(operands[2])[1], SIZES[operands[0]]
        else:
            return None
        place = self._places.get(start)
        return Place(place.origin, place.offset + size * int(step)) if place and _WHOLE.fullmatch(step) else None

    def _load(self, kind: str, address: str) -> str:
        if place := self._places.get(address):
            return self.memory.load(place, kind)
        addresses = self._get("ptr", address)
        if address not in self._in_constants:
            self._mask = self.memory.without_those_stored(self._frozen("ptr", addresses), self._mask)
        return self.memory.gather(kind, addresses, self._mask)

    def _store(self, kind: str, value: str, address: str) -> None:
        if address in self._places:
            self.memory.store(self._places[address], kind, self._get(kind, value), self._mask)
        elif address not in self._unread:
            raise Unsupported

    def _call(self, name: str, rest: str) -> None:
        if _NO_CODE.search(rest):
            return
        if not (known := _EXACT.fullmatch(rest)):
            raise Unsupported
        given = [typed(operand) for operand in known[3].split(", ")]
        arguments = [("i1", "false") if kind == "i1" else (vector(kind), self._get(kind, one)) for kind, one in given]
        function, result = f"llvm.{known[1]}.v{WIDTH}{known[2]}", vector(given[0][0])
        self.operations += 1
        if not known[1].endswith("overflow"):
            self._values[name] = self.code.call(result, function, arguments)
            return
        both = self.code.call(result := f"{{ {result}, {vector('i1')} }}", function, arguments)
        value, overflows = (self.code.value(f"extractvalue {result} {both}, {part}") for part in (0, 1))
        self._pairs[name] = value, overflows

    def _write_wide(self, name: str, operation: str, operands: list[str]) -> None:
        """The random generator's 128-bit products, and what LLVM has made of their uses."""
        code, words = self.code, operands[0].split(" ")
        self.operations += 1
        if operation == "zext" and words[0] == "i64":
            self._pairs[name] = self._get("i64", words[1]), NONE
            return
        if operation == "trunc":
            low = self._words(words[1])[0]
            self._values[name] = low if words[-1] == "i64" else code.cast("trunc", "i64", low, words[-1])
            return
        (low, high), (other_low, other_high) = self._words(words[-1]), self._words(operands[-1])

        def on_both(instruction: str) -> tuple[str, str]:
            return code.binary(instruction, "i64", low, other_low), code.binary(instruction, "i64", high, other_high)

        shift = int(operands[-1]) if operation == "lshr" and operands[-1].isdigit() else 0
        if operation in _BITWISE:
            self._pairs[name] = on_both(operation)
        elif operation == "icmp" and not words[0].startswith("s"):
            ties = code.binary("icmp eq", "i64", high, other_high)
            self._values[name] = code.select(ties, "i1", *on_both(f"icmp {words[0]}"))
        elif operation == "mul" and high == other_high == NONE:
            self._pairs[name] = code.wide_product(low, other_low)
        elif shift >= 64:
            self._pairs[name] = code.binary("lshr", "i64", high, shift - 64), NONE
        elif shift:
            parts = code.binary("lshr", "i64", low, shift), code.binary("shl", "i64", high, 64 - shift)
            self._pairs[name] = code.binary("or", "i64", *parts), code.binary("lshr", "i64", high, shift)
        else:
            raise Unsupported

    def _words(self, operand: str) -> tuple[str, str]:
        if operand.isdigit() and int(operand) < 2**64:
            return f"splat (i64 {operand})", NONE
        if operand not in self._pairs:
            raise Unsupported
        return self._pairs[operand]

    def _frozen(self, kind: str, values: str) -> str:
        """A lane that is not here may hold LLVM's poison, which would spread to its mask."""
        return self.code.value(f"freeze {vector(kind)} {values}")

    def _leave(self, instruction: Instruction) -> None:
        """`br` and `ret` are switches whose one case is 0: false, or success."""
        (_, operation, rest), code, ways = instruction, self.code, [self._mask]
        if not rest.startswith("label"):
            kind, operand = typed(instruction.operands[0])
            value = self._frozen(kind, self._get(kind, operand))
            for case in re.findall(r"(-?\d+), label", rest[rest.index("[") :]) if operation == "switch" else ["0"]:
                ways.append(code.binary("and", "i1", self._mask, code.binary("icmp eq", kind, value, int(case))))
                ways[0] = code.binary("xor", "i1", ways[0], ways[-1])
        if operation == "ret":
            self.done = code.binary("or", "i1", self.done, ways[1])
            self.hopeful.add(self._label)
        for label, way in zip(instruction.labels, ways, strict=False):
            ways_in = self._ways_in.setdefault(label, {})
            ways_in[self._label] = code.binary("or", "i1", ways_in.get(self._label, NONE), way)
