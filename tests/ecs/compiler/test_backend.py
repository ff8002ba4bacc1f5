"""What the backend assumes of numba fails loudly, and its short cuts change no result."""

from types import SimpleNamespace

import pytest
from numba.core import compiler, ir_utils, lowering, typed_passes

from ecotope.ecs import EcotopeError, Scenario, state, system
from ecotope.ecs.compiler.backend import compat, passes, session
from ecotope.ecs.compiler.backend.semantics import loops
from ecotope.scenarios import flocking


def test_a_hook_that_numba_lacks_is_refused():
    with pytest.raises((EcotopeError, RuntimeError)) as error:  # Python 3.11 wraps it

        class Renamed(lowering.Lower):
            @compat.hook
            def lower_everything(self): ...

    assert "has no Lower.lower_everything" in str(error.value.__cause__ or error.value)


def test_a_private_name_that_numba_lacks_is_refused(monkeypatch):
    monkeypatch.delattr(ir_utils, "remove_dead")
    with pytest.raises(EcotopeError, match=r"has no numba\.core\.ir_utils\.remove_dead"):
        compat.check_private_names()


def test_a_pass_that_numba_lacks_is_refused(monkeypatch):
    usual = compiler.DefaultPassBuilder.define_nopython_pipeline

    def without_rewrites(state):
        manager = usual(state)
        manager.passes = [entry for entry in manager.passes if entry[0] is not typed_passes.NopythonRewrites]
        return manager

    monkeypatch.setattr(compiler.DefaultPassBuilder, "define_nopython_pipeline", without_rewrites)
    with pytest.raises(EcotopeError, match="has no pass NopythonRewrites"):
        passes.Pipeline.steps(SimpleNamespace(state=SimpleNamespace(func_ir=None, flags=compiler.Flags())))


def test_the_engine_gives_the_same_through_all_of_numbas_passes(monkeypatch, tmp_path):
    monkeypatch.setenv("ECOTOPE_CACHE", str(tmp_path))
    monkeypatch.setattr(session, "EnginePipeline", passes.Pipeline)
    scenario = flocking.scenario.extend(systems=[flocking.hatch.every(7)])  # a program that no other test compiles
    assert scenario.world(1).step(3).digest() == scenario.world(1, debug=True).step(3).digest()


@state
class Count:
    n: int


def counts_up(count):
    i, end = 0, count.n
    while i < end:
        count.n += 2
        i += 1


def may_stall(count):
    i, end = 0, count.n
    while i < end:
        if count.n > 3:
            i += 1


def chases_its_end(count):
    i, end = 0, count.n
    while i < end:
        end += 1
        i += 1


def steps_back(count):
    i, end = 0, count.n
    while i < end:
        i -= 1
        i += 1


def has_another_reason(count):
    i, end = 0, count.n
    while i < end or count.n:
        i += 1


def test_only_loops_that_must_end_go_unwatched(monkeypatch):
    @system
    def all_of_them(count: Count) -> None:
        counts_up(count), may_stall(count), chases_its_end(count), steps_back(count), has_another_reason(count)

    watched, usual = set(), loops.LowerLoops._heed_interrupts
    monkeypatch.setattr(
        loops.LowerLoops,
        "_heed_interrupts",
        lambda self: watched.add(session.under_way[-1].current.function) or usual(self),
    )
    monkeypatch.setattr("ecotope.ecs.compiler.backend.cache.load", lambda name: None)
    Scenario(systems=[all_of_them]).world()
    assert watched == {may_stall, chases_its_end, steps_back, has_another_reason}
