"""Random rules, from templates for all that the manual says compiles. `<F>` is a hole for an expression of sort F."""

import re
import warnings
from typing import NamedTuple


def _each(template, words):
    return [template.replace("@", word) for word in words.split()]


LEAVES = {
    "I": "i j body.i body.j body.small me.id me.age late_i Way.UP LIMIT 0 1 2 3 -1 -2 7 63 64 100 2**31 2**53+1 2**62",
    "X": "0 1 2 -1 -2 3 4 5 -6 body.small i%3 True+0",
    "F": "x y body.x body.y late_f body.half 0.0 0.5 1.0 -1.0 2.0 2.5 -0.1 2.675 1e-9 1e18 1e308 math.pi math.inf",
    "B": "b body.flag late_b True False",
    "U": "body.bytes[0] body.bytes[1] body.shorts[0] body.shorts[-1] body.counts[1]",
    "A": "a body.v body.w late_a TABLE.copy() body.long",
    "N": "n body.counts",
    "S": "body.bytes body.shorts",
    "K": "(body.v>0) (n%2==0)",
    "M": "body.matrix np.eye(3)",
    "L": "floats [x,y] [2.5,-1.0,2.5]",
    "J": "ints [i,j,1]",
    "T": "(x,y) (i,j) (1,2,3) STEPS late_t",
    "E": "me ant[2] ant[3] late_e",
    "O": "ant.get(2) ant.get(9) ant.nearest(me)",
    "Q": "ant found",
    "W": "listed found [me,ant[3]]",
    "G": "floats iter(floats) MIXED RATES",
    "H": "ints range(3) ROWS[2]",
    "D": "table {1:x,j:y}",
    "C": "tally",
    "Z": "members ODD {i,1,4}",
}
"""Ints, indexes, floats, bools, narrow ints; arrays of floats, ints, narrow ints and bools, and matrices; lists of floats
and of ints; tuples; entities, those that may be None, what lists them, and lists of them. Then any iterable of
floats and of ints, generators above all; dicts from ints to floats, counters, and sets of ints.
"""

_COMPARE = "< <= > >= == !="
_MATH = "sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc"
_UFUNCS = "sqrt exp log log1p sin cos tan tanh arctan abs sign floor ceil rint trunc square negative radians"
TEMPLATES = {
    "I": [
        *_each("(<I> @ <I>)", "+ - * // % & | ^ + - *"), *_each("(<I> @ <X>)", "<< >>"), "(<I> ** abs(<X>))", *_each("(@<I>)", "- + ~"),
        *_each("@(<F>)", "int round math.floor math.ceil math.trunc"), *_each("@(<I>)", "abs int round math.floor"),
        *_each("@(<I>, <I>)", "min max math.gcd"), *_each("len(<@>)", "A L J T Q"), *_each("int(<@>)", "B U"),
        *_each("@(<J>)", "sum min max"), *_each("int(<N>.@())", "sum min max argmax argmin prod"),
        *_each("int(np.@(<A>))", "argmax argmin count_nonzero"), *_each("int(<U> @ <X>)", "+ - * // % <<"),
        *_each("int(<U> @ <U>)", "+ - *"), *_each("int(@<U>)", "- ~"), *_each("(bool(<B>) @ bool(<B>))", "+ -"), "(<B> * <B>)", "int(<U> ** 2)",
        "(<I> if <B> else <I>)", "(<I> and <I>)", "(<I> or <I>)", "(<I> + <B>)", "divmod(<I>, <I>)[1]", "<J>[<X>]",
        "int(<N>[<X>])", "int(<S>.sum())", "int(<K>.sum())", "<J>.count(<I>)", "<J>.index(<I>)", "STEPS[int(<X>)]", "<E>.id",
        "<O>.id", "<E>.body.i", "round(<I>, -1)", "len(range(<X>, <X>, <X>))", "int(np.int8(<I>))", "(i := <I>)",
        'len(f"{<F>} and {<I>}")', "len(str(<B>))", "scaled(<I>)", "scaled(times=<X>, value=<I>)", "int(<N>.flat[<X>])",
        "int(np.searchsorted(np.sort(<A>), <F>))", "sorted([(k % 2, k) for k in <J>], key=lambda pair: pair[0])[<X>][1]",
    ],
    "F": [
        *_each("(<F> @ <F>)", "+ - * / // % + - *"), "(float(<F>) ** <F>)", *_each("(<F> @ <I>)", "+ * / // %"), *_each("(<I> @ <F>)", "- /"), "(int(<I>) ** <F>)",
        *_each("(<F> ** @)", "2 3 -1 <X>"), *_each("math.@(<F>)", f"{_MATH} fabs degrees radians gamma lgamma"),
        *_each("math.@(<F>, <F>)", "atan2 hypot pow log copysign"), *_each("float(np.@(<F>))", _UFUNCS),
        *_each("@(<F>, <F>)", "min max"), *_each("@(<L>)", "min max"), *_each("@(<A>)", "min max"),
        *_each("<A>.@()", "sum mean min max std var prod"), *_each("np.@(<A>)", "sum mean median ptp linalg.norm"),
        *_each("<M>.@()", "sum mean max"), *_each("@(<F>)", "abs - float"), *_each("float(<@>)", "I B U"),
        *_each("float(sum(<@>))", "L A"), "(<I> / <I>)", "((x * <F>) ** 0.5)", "(int(<I>) ** -2)", "(<F> if <B> else <F>)", "(<F> or <F>)", "round(<F>, <X>)",
        "<A>[<X>]", "<L>[<X>]", "<M>[<X>, <X>]", "<M>[<X>][<X>]", "<M>.flat[<X>]", "(<A> @ <A>)", "np.dot(<A>, <A>)",
        "divmod(<F>, <F>)[0]", "<E>.body.x", "float(max(<I>, <F>))", "float(2 ** -<X>)", "math.sqrt(<I>)", "(<U> / <X>)",
        "<N>.mean()", "np.minimum(<F>, <F>)", "float(<T>[int(<X>)])", "scaled(<F>, 2)", "body.towards(<F>)", "(x := <F>)",
        "(<U> * <F>)", "float(np.interp(<F>, TABLE, body.v))",
    ],
    "B": [
        *_each("(<I> @ <I>)", _COMPARE), *_each("(<F> @ <F>)", _COMPARE), *_each("(<I> @ <F>)", _COMPARE),
        *_each("(<B> @ <B>)", "and or & | ^ =="), *_each("(not <@>)", "B I F L O Q"), *_each("bool(<@>)", "I F J O"),
        *_each("(<E> @ <E>)", "is == !="), *_each("(<O> @ <E>)", "is == !="), *_each("math.@(<F>)", "isnan isinf isfinite"),
        *_each("bool(<K>.@())", "any all"), *_each("(<F> in <@>)", "L J A T"), *_each("(<I> in <@>)", "J T N"),
        "(<E> is not <E>)", "(<O> is None)", "(<E>.body is body)", "(<E>.body is not <E>.body)", "(<E> in <Q>)",
        "(<I> < <I> <= <I>)", "(<U> > <I>)", "(<J> == <J>)", "((<I>, <F>) < (<I>, <F>))", "(body.way is Way.UP)",
        "(body.way == <I>)", "(<I> in range(<X>, <X>))", "bool(np.array_equal(<A>, <A>))", "(<O> == None)",
    ],
    "A": [
        *_each("(<A> @ <A>)", "+ - * / // % **"), *_each("(<A> @ <F>)", "+ * / % **"), *_each("(<F> @ <A>)", "- /"),
        *_each("(<A> ** @)", "2 3 0.5"), *_each("np.@(<A>)", f"{_UFUNCS} sort cumsum copy zeros_like flip unique"), "np.diff(<A>.copy())",
        *_each("np.@(<A>, <A>)", "minimum maximum arctan2 hypot add append"), *_each("(<@> * <F>)", "N S K"),
        "<A>[<X>:]", "<A>[:<X>]", "<A>[<X>:<X>:<X>]", "<A>[::-1]", "<A>[<K>]", "<A>[<N>]", "(<N> / <N>)", "(-<A>)",
        "np.where(<K>, <A>, <F>)", "np.clip(<A>, <F>, <F>)", "np.array(<L>)", "np.zeros(<X>)", "np.full(<X>, <F>)",
        "<M>[<X>]", "<M>[:, <X>]", "(<M> @ <A>)", "<M>.ravel()", "<M>.sum(axis=0)", "np.concatenate((<A>, <A>))",
        "np.roll(<A>, <X>)", "<N>.astype(np.float64)", "np.linspace(<F>, <F>, 4)", "np.round(<A>, 2)",
        "np.array([k * <F> for k in range(<X>)])", "np.take(<A>, <N>)", "np.arange(0.1, 1.0, 0.3)",
    ],
    "N": [
        *_each("(<N> @ <N>)", "+ - * // % &"), *_each("(<N> @ <I>)", "+ * // %"), *_each("(<N> @ <X>)", "** << >>"),
        *_each("<@>.astype(np.int64)", "A S K"), "np.argsort(<A>)", 'np.argsort(<N>, kind="mergesort")', "np.abs(<N>)",
        "np.arange(<X>)", "np.array(<J>)", "np.flatnonzero(<K>)", "(<K> * <I>)", "(-<N>)", "<N>[<X>:]", "(<S> + <N>)",
        "np.maximum(<N>, <I>)", "np.cumsum(<N>)", "np.array([0, 2, 1])",
    ],
    "K": [
        *_each("(<A> @ <F>)", _COMPARE), *_each("(<N> @ <A>)", "< =="), *_each("(<K> @ <K>)", "& | ^ +"),
        "(~<K>)", "np.isfinite(<A>)", "(<S> > <I>)", "np.logical_not(<A>)",
    ],
    "M": [
        *_each("(<M> @ <M>)", "+ * @"), *_each("(<M> @ <A>)", "+ /"), "<M>.T", "<M>[<X>:]", "np.tanh(<M>)", "(<M> * <F>)",
        "np.outer(<A>, <A>)", "<A>.copy().reshape(<X>, <X>)",
    ],
    "L": [
        "[<F>, <F>]", "(<L> + <L>)", "(<L> * <X>)", "<L>[<X>:<X>]", "sorted(<L>)", "sorted(<L>, reverse=<B>)", "list(<A>)",
        "sorted(<L>, key=lambda one: abs(one) // 2)", "[k * <F> for k in <L>]", "[one.body.x for one in <Q> if one.body.flag or <B>]",
        "[p * q for p, q in zip(<L>, <A>)]", "[k + z for k, z in enumerate(<L>)]",
    ],
    "J": [
        "[<I>, <I>]", "sorted(<J>)", "<J>[::-1]", "list(range(<X>, <X>))", "[k * <I> for k in <J> if k != <I>]",
        "[one.id for one in <Q> if one is not <E>]", "sorted(<J>, key=lambda one: one % 3, reverse=True)", "sorted(set(<J>))",
    ],
    "O": ["ant.get(<I>)", "ant.nearest(<E>, <F>)", "(<E> if <B> else None)"],
    "E": ["ant[<X>]", "(<E> if <B> else <E>)", "found[<X>]"],
    "Q": ["ant.near(<E>, <F>)"],
    "statement": [
        "i = <I>", "j = <I>", "x = <F>", "y = <F>", "b = <B>", "a = <A>", "n = <N>", "floats = <L>", "ints = <J>",
        "late_i = <I>", "late_f = <F>", "late_b = <B>", "late_a = <A>", "late_e = <E>", "i, j = <I>, <I>",
        "found = ant.near(<E>, <F>)", "body.i = <I>", "body.x = <F>", "body.small = int(<I>)", "<E>.body.j = <I>",
        *_each("i @= <I>", "+ - * // %"), *_each("x @= <F>", "+ * / **"), *_each("a @= <A>", "+ - * /"),
        *_each("body.v @= <F>", "+ * /"), *_each("body.bytes @= <X>", "+ - *"), *_each("n @= <N>", "+ * //"),
        "body.shorts += <N>", "body.shorts *= body.shorts", "body.bytes[<X>] = <I>", "body.shorts[<X>] += <X>",
        "body.shorts[:] = <N>", "body.bytes.fill(<I>)", "body.shorts[<K>] = <I>", "body.bytes.flat[<X>] = <I>",
        "a[<X>] = <F>", "a[<X>:] = <A>", "a[:] = <F>", "a[<K>] = <F>", "a[<N>] = <F>", "a[<N>] = <A>", "a.sort()",
        "body.v[1:] += body.v[:-1]", "body.v[:-1] = body.v[1:]", "body.w += body.w[::-1]", "body.v[:2] = (<F>, <F>)",
        "np.add(<A>, <A>, body.v)", "np.multiply(<A>, <F>, out=a)", "np.tanh(<A>, out=body.w)", "body.matrix += <A>",
        "body.matrix[<X>] = <A>", "body.matrix[:, <X>] *= <F>", "body.matrix.flat[<X>] = <F>", "body.matrix -= <M>",
        "floats.append(<F>)", "floats[<X>] = <F>", "ints[<X>] += <I>", "ints.sort()", "floats.sort(reverse=True)",
        "i = ints.pop(<X>)", "ints.insert(<X>, <I>)", "ints.remove(<I>)", "floats.extend(<L>)", "ints.reverse()",
        "assert <B>", "x, y = <A>", "if <B>:\n<block>", "if <B>:\n<block>\nelse:\n<block>", "if <I>:\n    return",
        "for k in range(<X>):\n    i += k\n<block>", "for late_f in <L>[:4]:\n<block>", "for late_e in <Q>:\n<block>",
        "for late_i, z in enumerate(<A>):\n    y += z\n    if <B>:\n        break\nelse:\n<block>",
        "turns = 0\nwhile <B> and (turns := turns + 1) < 4:\n    if <B>:\n        continue\n    i += <I>",
        "if other := <O>:\n    late_e = other\n<block>",
    ],
}  # fmt: skip
EVERYDAY = {
    "I": [
        *_each("@(<H>)", "sum min max math.prod statistics.mode statistics.median_low"), *_each("len(<@>)", "W D C Z"),
        *_each("@(<H>, key=lambda k: k % 3 * <X>, default=<I>)", "min max"), *_each("@(<Z>)", "sum min max"),
        "next((k for k in <H> if k > <X>), <I>)", "next(iter(<H>))", "sum(k > <X> for k in <H>)", "max(<I>, <I>, key=abs)",
        *_each("<W>.@(<E>)", "index count"), "<C>[<I>]", "<C>.total()", "<C>.most_common()[<X>][0]", "SQUARES[<I>]",
        "max(<D>, key=lambda k: k % 2)", "min(table, key=table.get)", "SQUARES.get(<I>, <I>)", "ROWS[<X>][<X>]",
        'BY_WAY[body.way]["count"]', "bisect.bisect_left(sorted(<G>), <F>)", "twice(lambda k: k + <I>, <I>)",
        "<J>.index(<I>, <X>)", "range(<X>, 9, 2)[<X>]", "max((k % 2, k) for k in <H>)[1]",
    ],
    "F": [
        *_each("float(@(<G>))", "sum min max math.prod math.fsum"), *_each("float(np.@(<L>))", "mean sum std median max"),
        *_each("float(statistics.@(<G>))", "mean fmean median geometric_mean harmonic_mean"), "float(statistics.mean(<H>))",
        *_each("@(<G>, key=lambda z: abs(z - <F>) // 1, default=<F>)", "min max"), "float(sum(<G>, <F>))",
        "float(np.clip(<F>, <F>, <F>))", "math.dist((<F>, <I>), <E>.position)", "math.dist(<L>, <L>)", "<E>.position[<X>]",
        "<D>[<I>]", "<D>.get(<I>, <F>)", *_each("float(@[int(<X>)])", "RATES MIXED"), "float(PAYOFF[bool(<B>), bool(<B>)])",
        'float(BY_WAY[body.way]["rate"])', "(lambda p, q=<F>: p - q)(<F>)",
    ],
    "B": [
        *_each("@(z > <F> for z in <G>)", "any all"), *_each("@(<H>)", "any all"), *_each("(<I> in <@>)", "H D C Z"),
        "(<E> in <W>)", "(<O> not in <W>)", "(<W> == <W>)", *_each("(not <@>)", "W D Z"), *_each("(<Z> @ <Z>)", "<= >= == !="),
        "(<D> == <D>)", "<Z>.isdisjoint(<J>)", "(<F> in <D>.values())", "(<F> in <Z>)", "(<I> in {1, j, 3})",
        "math.isclose(<F>, <F>)", "math.isclose(<F>, <I>, rel_tol=<F>, abs_tol=0.1)", "(<E>.position == <E>.position)",
        "((<F>, <F>) != <E>.position)", "((<I>, <E>) == (<I>, <E>))",
    ],
    "G": [
        "(z * <F> for z in <G>)", "(z for z in <G> if z > <F>)", "(one.body.x for one in <W> if one is not <E>)", "<L>",
        "(z + k for k in <H> for z in <L>)", "(float(sum(z * k for k in <J>)) for z in <G>)", "map(float, <H>)",
        "map(lambda z: z - <F>, <G>)", "map(lambda p, q: p * q, <G>, <L>)", "filter(lambda z: z < <F>, <G>)", "reversed(<L>)",
        "(p - q for p, q in zip(<L>, <G>))", "(p - q for p, q in zip(<G>, <L>, strict=bool(<B>)))", "every_other(<G>)",
        "(k * z for k, z in enumerate(<G>, 1))", "(p * k for p, k in itertools.product(<G>, <H>))", "<D>.values()",
        *_each("(p - q / 2 for p, q in itertools.@(<G>, 2))", "combinations permutations"), "itertools.accumulate(<G>)",
        "(q - p for p, q in itertools.pairwise(<G>))", "(k + z for k, z in <D>.items())", "itertools.islice(<G>, int(<X>))",
    ],
    "H": [
        "(k + <I> for k in <H> if k != <I>)", "(one.id for one in <W>)", "(one.id for one in <Q>)", "filter(None, <H>)", "<J>",
        "reversed(range(<X>))", "<D>.keys()", "iter(<D>)", "<C>.values()", "itertools.chain(<J>, <J>)", "(k for row in ROWS for k in row)",
        "(p * 3 + q for p, q in itertools.product(<H>, repeat=2))", "sorted(<Z>)", "itertools.takewhile(lambda k: k < <I>, <H>)",
    ],
    "L": [
        "[float(z) for z in <G>]", "sorted((float(z) for z in <G>), key=lambda z: z // <F>, reverse=bool(<B>))",
        "[<F>, *<G>]", "heapq.nlargest(<X>, <L>)",
    ],
    "J": ["list(<H>)", "sorted(<H>, reverse=True)", "[one.id for one in <W>]", "[k for k, _ in <C>.most_common(<X>)]", "[0] * <X>"],
    "W": [
        "list(<Q>)", "[one for one in <W> if one.body.x > <F>]", "(<W> + <W>)", "<W>[<X>:]", "<W>[::<X>]", "[<E>, *<Q>]",
        "sorted(<Q>, key=lambda one: one.body.flag, reverse=bool(<B>))", "list(reversed(<W>))", "ant.near(<E>, <F>)",
        "list(filter(lambda one: one != <E>, <Q>))", "(<W> or [<E>])",
    ],
    "E": ["<W>[<X>]", *_each("@(<W>, key=lambda one: one.body.i * <X>)", "min max"), "max(<E>, <E>, key=lambda one: one.body.x)"],
    "O": ["next((one for one in <Q> if one.body.x > <F>), None)", "min(<W>, key=lambda one: one.body.y, default=None)"],
    "D": [
        "{<I>: <F>, <I>: <F>}", "{k: k * <F> for k in <H>}", "dict(zip(<J>, <L>))", "<D>.copy()", "dict.fromkeys(<H>, <F>)",
        "{k * 7 % 23: float(k) for k in range(30)}", "{**<D>, <I>: <F>}",
    ],
    "C": ["Counter(<H>)", "Counter(k % 3 for k in <H>)", "Counter(<C>)"],
    "Z": [
        "set(<H>)", "{k % 5 for k in <H>}", "set(range(<X>, 20))", *_each("(<Z> @ <Z>)", "| & - ^"), "<Z>.intersection(<J>)",
    ],
    "statement": [
        "listed = <W>", "table = <D>", "members = set(<Z>)", "tally = <C>", "listed.append(<E>)", "listed.remove(<E>)",
        "listed.sort(key=lambda one: one.body.x * <F>)", "listed.insert(<X>, <E>)", "late_e = listed.pop(<X>)",
        "listed += <W>", "listed[<X>] = <E>", "found.sort(key=lambda one: -one.id)", "found.reverse()", "found.remove(<E>)",
        "found.append(<E>)", "late_e, *listed = <W>", "x, *floats, y = <L>", "i, j = <H>", "x, y = <E>.position",
        "out.friend = <E>", "table[<I>] = <F>", "table[<I>] += <F>", "del table[<I>]", "x = table.pop(<I>, <F>)",
        "x = table.setdefault(<I>, <F>)", "table.update(<D>)", "tally[<I>] += <X>", "tally.update(<H>)", "del ints[<X>]",
        *_each("members.@(<I>)", "add discard remove"), *_each("members @= <Z>", "| & -"),
        "longer = [x]\nlonger.extend(<G>)\nfloats = longer", "floats.extend(floats)",  # iter(floats) would never end
        "heapq.heapify(ints)", "heapq.heappush(ints, <I>)", "i = heapq.heappop(ints)", "bisect.insort(floats, <F>)",
        "for z in <G>:\n    y += z\n    if <B>:\n        break\nelse:\n<block>", "for k in table:\n    i += k\n<block>",
        "groups = defaultdict(list)\nfor k in <H>:\n    groups[k % 3].append(k * <F>)\nfloats = groups[<X>]",
        "queue = deque(<H>)\nqueue.appendleft(<I>)\ni = queue.pop() - queue.popleft()",
        "queue = deque(<H>)\nqueue.rotate(<I>)\nints = list(queue)", "table = <D> | <D>", "body.way = Way(<X>)",
        *_each("a = np.@([<A>, <A>], axis=<X>)", "sum mean max std"), "x = float(np.array([<A>, <A>]).sum())",
        "n = np.sum([<K>, <K>], axis=0)", *_each("a = <M>.@(axis=<X>)", "mean min var"), "x = math.hypot(*<E>.position)",
        "floats = list(itertools.compress(<G>, <J>))", "ints = list(itertools.dropwhile(lambda k: k < <I>, <H>))",
        "i = int(<N> @ <N>)", "x = float(np.prod(<L>))", "b = bool(np.any(<J>))", "x = float(np.dot(<L>, <L>))",
        "sums = [0] * 3\nfor k in <H>:\n    sums[k % 3] += <F>\nx = float(sums[<X>])",
    ],
}  # fmt: skip
"""Generators, lambdas, lists of entities, dicts, sets and global tables."""
TEMPLATES = {sort: TEMPLATES.get(sort, []) + EVERYDAY.get(sort, []) for sort in TEMPLATES | EVERYDAY}
STARTS = {
    "i": "i = body.i", "j": "j = body.j", "x": "x = body.x", "y": "y = body.y", "b": "b = body.i > body.j",
    "a": "a = body.v.copy()", "n": "n = body.counts.copy()", "floats": "floats = [body.x, 1.5, body.y]",
    "ints": "ints = [body.j, 4, 1, 4]", "found": "found = ant.near(me, 30.0)",
    "listed": "listed = [ant[3], me, ant[2]]", "table": "table = {1: body.x, body.j: 0.5, 4: -2.0}",
    "tally": "tally = Counter([4, body.j, 1, 4])", "members": "members = {body.j, 1, 2}",
    "late_i": "if body.flag:\n    late_i = 5", "late_f": "if body.flag:\n    late_f = 0.25",
    "late_b": "if body.flag:\n    late_b = True", "late_a": "if body.flag:\n    late_a = body.w",
    "late_t": "if body.flag:\n    late_t = (4, 5)", "late_e": "for late_e in ant.near(me, 30.0):\n    pass",
}  # fmt: skip
REPORTS = {
    "i": "out.ints[0] = i", "j": "out.ints[1] = j", "b": "out.ints[2] = b", "x": "seen.floats[0] = x",
    "y": "seen.floats[1] = y", "a": "note(seen.floats[2:12], a)", "n": "note(out.ints[3:13], n)",
    "floats": "note(seen.floats[12:22], floats)", "ints": "note(out.ints[13:23], ints)",
    "found": "out.ints[23] = sum([one.id * (k + 1) for k, one in enumerate(found)])",
    "listed": "out.more[0] = sum(one.id * 5**k for k, one in enumerate(listed[:20]))",
    "table": "note(out.more[1:11], list(table))\nnote(seen.more, list(table.values()))",
    "tally": "note(out.more[11:21], [part for item in tally.items() for part in item])",
    "members": "note(out.more[21:31], sorted(members))",
}  # fmt: skip
_HOLE = re.compile(r"<([A-Z]|block)>")


class Node(NamedTuple):
    sort: str
    template: str
    parts: tuple = ()

    def text(self):
        parts = iter(self.parts)
        if self.sort == "rule":
            return "\n".join(part.text() for part in parts)
        return _HOLE.sub(lambda hole: (indented if hole[1] == "block" else str)(next(parts).text()), self.template)

    def smaller(self):
        """Trees with one piece left out, or replaced by a part of it or a leaf."""
        if self.sort == "rule":
            yield from (self._replace(parts=self.parts[:i] + self.parts[i + 1 :]) for i in range(len(self.parts)))
        elif self.parts:
            yield from (part for part in self.parts if part.sort == self.sort)
            yield from (Node(self.sort, leaf) for leaf in LEAVES.get(self.sort, "").split()[:2])
        for i, part in enumerate(self.parts):
            yield from (self._replace(parts=(*self.parts[:i], new, *self.parts[i + 1 :])) for new in part.smaller())


def indented(text):
    return "\n".join(f"    {line}" for line in text.splitlines())


def _grow(rng, sort, depth, templates):
    sort = "statement" if sort == "block" else sort
    if sort in LEAVES and (depth <= 0 or sort not in TEMPLATES or rng.random() < 0.2):
        leaf = rng.choice(LEAVES[sort].split())
        return Node(sort, f"({leaf})" if re.search(r"[-+*%]", leaf) else leaf)
    template = rng.choice([one for one in templates.get(sort) or TEMPLATES[sort] if depth > 1 or "<block>" not in one])
    return Node(sort, template, tuple(_grow(rng, hole, depth - 1, templates) for hole in _HOLE.findall(template)))


def random_rule(rng):
    """Most end by keeping an expression's value, so that a wrong one shows. Half keep to everyday Python."""
    name, sort = rng.choice([("i", "I"), ("x", "F"), ("x", "F"), ("b", "B"), ("a", "A"), ("n", "N"), ("floats", "L")])
    templates = rng.choice([TEMPLATES, EVERYDAY])
    last = Node("statement", f"{name} = <{sort}>", (_grow(rng, sort, rng.randint(1, 3), templates),))
    before = [_grow(rng, "statement", rng.randint(1, 3), templates) for _ in range(rng.randint(0, 2))]
    rule = Node("rule", "", (*before, last))
    return rule if is_python(rule) else random_rule(rng)


def is_python(rule):
    """`:=` may not stand everywhere in a comprehension."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(compile(function_text(rule, "rule"), "rule", "exec"))
    except SyntaxError:
        return False


def function_text(rule, name):
    body = rule.text()
    used = set(re.findall(r"(?<![.\w])\w+", body))
    lines = [*(STARTS[n] for n in STARTS if n in used), body, *(REPORTS[n] for n in REPORTS if n in used), "return"]
    return f"def {name}(me, body, ant, out, seen):\n" + indented("\n".join(lines)) + "\n"
