"""The compiled side of thinking, for any mix of families."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...brains import Channels, Family, Network
from ...components import Brain
from ...ecs import Arena, Data, Entity, Random, System, setting, settings, system
from ...ecs.views.view import has_nan, out_of_line, rare

ENTRY = 5
"""Floats for each genome in `index`: family, start and length of the parameters, state's length, and `remembers`."""


@settings
class Learning:
    enabled: bool = setting(True, doc="brains that can learn during life do so")


class Code(NamedTuple):
    """What a family gives the compiled tick."""

    step: Callable[..., None] | None
    learn: Callable[..., None] | None
    vary: Callable[..., None] | None
    recombine: Callable[..., None] | None
    choose: Callable[..., None] | None


def code_of(family: Family, channels: Channels) -> Code:
    """A function that was not wrapped in staticmethod is taken as if it had been."""
    functions: list[Any] = [family.step_for(channels), family.learn, family.vary, family.recombine, family.choose]
    code = Code(*(getattr(function, "__func__", function) for function in functions))
    if type(family).mutate is Family.mutate and not (code.step and code.vary):  # such as a scripted brain
        return code._replace(vary=_breed_true)
    # A batch shares its genome's parameters, so a family that steps in Python mutates there too.
    return code if code.step and code.vary else code._replace(vary=None, recombine=None)


def _breed_true(parameters: np.ndarray, rng: Any) -> None:
    pass


def codes_of(families: Sequence[Family], channels: Channels) -> tuple[Code, ...]:
    return tuple(dict.fromkeys(code_of(family, channels) for family in families))


def _no_function(family: int, arguments: Any) -> bool:
    return False


def _by_family(functions: list[Any], number: int = 0) -> Callable[[int, Any], bool]:
    """`call(family, arguments)`, which says if that family has a function. Compiled code cannot index functions."""
    if number == len(functions):
        return _no_function
    function, rest = functions[number], _by_family(functions, number + 1)

    def call(family: int, arguments: Any) -> bool:
        if family != number:
            return rest(family, arguments)
        function(*arguments)
        return True

    return call if function else rest


@out_of_line
def _seated(seat: int, seats: np.ndarray, index: np.ndarray) -> tuple[int, int]:
    """The `genome` and `family` of a seat's brain."""
    number = int(seats[seat % len(seats)])
    return (number, int(index[ENTRY * number])) if number >= 0 else (0, -1)


@out_of_line
def _network(genome: int, index: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """A genome's `parameters`, first `state` and `workspace`."""
    entry = ENTRY * genome
    start, middle = int(index[entry + 1]), int(index[entry + 1] + index[entry + 2])
    length = int(index[entry + 3])
    kept = length if index[entry + 4] > 0 else 0
    return values[start:middle], values[middle : middle + kept], length - kept


@functools.cache
def waking(codes: tuple[Code, ...]) -> System:
    mutate, recombine = _by_family([code.vary for code in codes]), _by_family([code.recombine for code in codes])

    @out_of_line
    def vary(family: int, parameters: np.ndarray, mated: bool, mate: np.ndarray, rng: Random) -> bool:
        if mated:
            recombine(family, (parameters, mate, rng))
        return mutate(family, (parameters, rng))

    @system
    def wake(me: Entity, brain: Brain, rng: Random, role: Data, index: Data, values: Data, seats: Data) -> None:
        """At the start of a life: take the seat's genome or vary the parents', and start from a fresh state."""
        if brain.life != me.id:
            begin(me, brain, rng, role, index, values, seats)

    @rare
    def begin(me: Entity, brain: Brain, rng: Random, role: Data, index: Data, values: Data, seats: Data) -> None:
        inherited = brain.life != 0 and brain.role == role[0]
        brain.life, brain.role = me.id, int(role[0])
        if not inherited:
            brain.genome, brain.family = _seated(me.seat if me.seat >= 0 else me.id, seats, index)
        if brain.family < 0:
            return
        if brain.genome >= 0:
            parameters, state, brain.workspace = _network(brain.genome, index, values)
            if not inherited:
                brain.parameters.borrow(parameters)
            brain.state.assign(state)
        bred = me.bred and (inherited or me.seat >= 0)  # one bred in set-up varies its seat's genome
        mated = bred and inherited and brain.mate_family == brain.family and brain.mate_role == brain.role
        mate = brain.mate_parameters.shared
        if brain.genome < 0 or (bred and not vary(brain.family, brain.parameters.values, mated, mate, rng)):
            brain.mutation_seed = rng.between(1, 2**62)
        if not (mated and brain.mutation_seed):
            brain.mate_family = -1
        if len(mate):
            brain.mate_parameters.assign(values[:0])

    return wake


def parcelled(networks: Sequence[Network]) -> tuple[np.ndarray, np.ndarray]:
    """Newborns' networks as one array for `think`, and the `mutation_seed` that leads to each."""
    pieces: list[Any] = []
    for network in networks:
        kept = network.state if network.remembers else ()
        pieces += (len(network.parameters), len(kept), len(network.state) - len(kept)), network.parameters, kept
    sizes = np.fromiter(map(len, pieces), int, len(pieces))
    return np.concatenate(pieces, dtype=float), -1 - (sizes.cumsum() - sizes)[::3]


def _refuse_to_wait(brain: Brain, parcels: np.ndarray) -> None:
    raise ValueError("this brain awaits a mutation, but no system names `breed`. Call it as `me.breed()`.")


@rare
def _unwrap(brain: Brain, parcels: np.ndarray) -> None:
    if brain.mutation_seed > 0:
        _refuse_to_wait(brain, parcels)
    at, brain.mutation_seed = -1 - brain.mutation_seed, 0
    middle = at + 3 + int(parcels[at])
    brain.parameters.assign(parcels[at + 3 : middle])
    brain.state.assign(parcels[middle : middle + int(parcels[at + 1])])
    brain.workspace = int(parcels[at + 2])


@functools.cache
def thinking(codes: tuple[Code, ...]) -> System:
    step = _by_family([code.step for code in codes])
    receive = _refuse_to_wait if all(code.vary for code in codes) else _unwrap

    @system
    def think(me: Entity, brain: Brain, arena: Arena, lesions: Data, parcels: Data) -> None:
        if brain.family < 0:
            return
        if brain.mutation_seed:
            receive(brain, parcels)
        inputs, outputs = me.inputs, me.outputs
        for i in range(len(lesions) // 2):
            inputs[int(lesions[2 * i])] = lesions[2 * i + 1]
        if has_nan(inputs):
            raise ValueError("a brain's input is NaN. Look at the systems that fill its sensors.")
        state = arena.workspace(brain.workspace) if brain.workspace else brain.state.values
        step(brain.family, (brain.parameters.shared, state, inputs, outputs))
        if has_nan(outputs):
            raise ValueError("a brain put out NaN. Look for a huge input or weight, or a division by zero in its step.")

    return think


@functools.cache
def choosing(codes: tuple[Code, ...]) -> System:
    pick = _by_family([code.choose for code in codes])

    @system
    def choose(me: Entity, brain: Brain, rng: Random) -> None:
        pick(brain.family, (me.outputs, rng))

    return choose


@functools.cache
def learning(codes: tuple[Code, ...]) -> System:
    update = _by_family([code.learn for code in codes])

    @system
    def learn(me: Entity, brain: Brain, learning: Learning) -> None:
        if learning.enabled:
            update(brain.family, (brain.parameters.shared, brain.state.values, me.outputs))

    return learn


@functools.cache
def for_role(make: Callable[[tuple[Code, ...]], System], codes: tuple[Code, ...], role: str) -> System:
    """One of the rules above, bound to a role and to its arrays."""
    rule = make(codes)
    return rule.on(role).using(**{p.name: array_name(role, p.name) for p in rule.parameters if p.role == "data"})


def array_name(role: str, parameter: str) -> str:
    """The name under which a world is given the array for one of these rules' `Data` parameters."""
    return f"{role}_{parameter}"
