"""Runs rules three ways, many to a schedule, and shrinks those that differ."""

import bisect
import heapq
import itertools
import linecache
import math
import random
import re
import statistics
import warnings
from collections import Counter, defaultdict, deque
from typing import NamedTuple

import numpy as np

from ecotope.ecs import EcotopeError, Kind, Plane, Position, Scenario, system
from ecotope.ecs.views.view import out_of_line

from . import model
from .grammar import function_text, is_python, random_rule

INPUTS = 8
MAY_STOP = re.compile(
    "overflows 64 bits|does not fit in|division by zero|became NaN|holds a NaN|NaN cannot be sorted|negative power"
    "|root of a negative|too large to do so exactly|cannot become an int|count cannot be negative|overflows the type"
    "|round this differently|stores a complex|NaN cannot be a key"
)
"""The errors that the manual lists where Python, or numpy, would go on."""
MAY_REFUSE = re.compile(
    "is numpy's|numpy would work this out as|complex128|imprecise type|overflows 64 bits|always None"
)


class Finding(NamedTuple):
    rule: object
    what: str

    def __str__(self):
        return f"{function_text(self.rule, 'rule')}--> {self.what}\n"


def _load(rules):
    """The rules as functions, and a scenario that runs the one that `Turn` names."""
    text = "".join(function_text(rule, f"rule_{n}") for n, rule in rules.items())
    text += "def choose(turn: Turn, ant: Kind):\n    me = ant[1]\n"
    text += "".join(f"    if turn.rule == {n}:\n        rule_{n}(me, me.body, ant, me.out, me.seen)\n" for n in rules)
    filename = f"<rules {hash(text):x}>"
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    library = (bisect, heapq, itertools, math, statistics, Counter, defaultdict, deque, Kind)
    names = {**vars(model), **{part.__name__: part for part in library}, "np": np, "__name__": "rules"}
    with warnings.catch_warnings(action="ignore"):
        exec(compile(text, filename, "exec"), names)
    for number in rules:
        out_of_line(names[f"rule_{number}"])  # one huge function takes LLVM far longer than many small ones
    kinds = {"ant": [Position, model.Body, model.Out, model.Seen]}
    return names, Scenario(kinds=kinds, space=Plane(50, 50), systems=[system(names["choose"])])


def _in_world(scenario, number, ants, debug):
    world = scenario.world(debug=debug, threads=1)
    for parts in ants:
        world.spawn("ant", *parts)
    world.state(model.Turn).rule = number
    try:
        return model.contents(model.ants_of(world.step()))
    except EcotopeError as error:
        return error


def _in_python(function, ants):
    kind = model.PlainKind(ants)
    me = kind[1]
    try:
        with warnings.catch_warnings(action="ignore"):
            function(me, me.body, kind, me.out, me.seen)
        return model.contents(kind)
    except Exception as error:
        return error


def _difference(got, plain):
    if isinstance(got, Exception):
        if ", line " not in str(got) and "holds a NaN" not in str(got):
            return f"an error without a line: {got}"
        return None if isinstance(plain, Exception) or MAY_STOP.search(str(got)) else f"a needless error: {got}"
    if isinstance(plain, Exception):
        return f"a value, where Python raises {plain!r}"
    return next((f"{key} is {got[key][:12]}, not {plain[key][:12]}" for key in got if got[key] != plain[key]), None)


def compare(rules, inputs, tally):
    """What is wrong with each of some rules, if anything."""
    rules, findings = dict(enumerate(rules)), []
    while rules:
        names, scenario = _load(rules)
        try:
            scenario.world()
            break
        except EcotopeError as error:
            if not (place := re.search(r"<rules .*>, line (\d+)", str(error))) and len(rules) > 1:  # in a helper
                halves = list(rules.values())[::2], list(rules.values())[1::2]
                return findings + [finding for half in halves for finding in compare(half, inputs, tally)]
            starts = {n: names[f"rule_{n}"].__code__.co_firstlineno for n in rules}
            number = max(n for n in rules if not place or starts[n] <= int(place[1]))
            tally["refused"] += 1
            findings += [Finding(rules[number], f"refused: {error}")] * (not MAY_REFUSE.search(str(error)))
            del rules[number]
    for number, rule in rules.items():
        for ants in inputs:
            plain = _in_python(names[f"rule_{number}"], ants)
            compiled, debug = (_in_world(scenario, number, ants, debug) for debug in (False, True))
            tally["errors" if isinstance(compiled, Exception) else "values"] += 1
            differences = {"compiled": _difference(compiled, plain), "debug": _difference(debug, plain)}
            if wrong := [f"{mode} gives {difference}" for mode, difference in differences.items() if difference]:
                findings.append(Finding(rule, f"{wrong[0]}\n    for {_described(ants[0][1], rule)}"))
                break
    return findings


def _described(body, rule):
    text = function_text(rule, "")
    return {name: np.ravel(value)[:9].tolist() for name, value in vars(body).items() if f"body.{name}" in text}


def shrunk(finding, inputs, batch):
    """The smallest rule nearby that is wrong in the same way."""
    while True:
        candidates = sorted(set(filter(is_python, finding.rule.smaller())), key=lambda r: (len(r.text()), r.text()))[
            :batch
        ]
        alike = [found for found in compare(candidates, inputs, Counter()) if found.what[:18] == finding.what[:18]]
        if not alike:
            return finding
        finding = min(alike, key=lambda found: len(found.rule.text()))


def fuzz(seed, count, tally, batch=40, shrink=True):
    """Yields what is found in so many rules."""
    for start in range(0, count, batch):
        rng = random.Random(f"{seed} {start}")
        inputs = [model.random_ants(rng) for _ in range(INPUTS)]
        rules = [random_rule(rng) for _ in range(min(batch, count - start))]
        for finding in compare(rules, inputs, tally):
            yield shrunk(finding, inputs, batch) if shrink and not finding.what.startswith("refused") else finding
        tally["rules"] += len(rules)
