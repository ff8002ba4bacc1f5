"""Building a whole generation at once."""

import gc
import weakref

import pytest

from ecotope.brains import Genome, Network
from ecotope.brains.collector import collector_paused
from ecotope.brains.genome import networks_of
from ecotope.brains.neat import Neat, packing
from ecotope.ecs import EcotopeError

from .configs import CHANNELS, write_config
from .test_population import MIXED, advance


def contents(network):
    return network.parameters.tobytes(), network.state.tobytes(), network.remembers


@pytest.mark.parametrize("feed_forward", [True, False])
def test_a_generation_builds_as_each_of_its_genomes_does_alone(tmp_path, monkeypatch, feed_forward):
    family = Neat(config=write_config(tmp_path, **MIXED, feed_forward=feed_forward, node_add_prob=0.6))
    search, restored = (family.optimiser(CHANNELS, 60, seed, ()) for seed in (0, 1))
    advance(search, 20)
    restored.restore(search.save())
    monkeypatch.setattr(packing, "_worth_compiling", 10**9)
    alone = [contents(family.build(genes, CHANNELS)) for genes in search.ask()]
    monkeypatch.setattr(packing, "_worth_compiling", 0)
    together = networks_of([Genome(family, genes, CHANNELS) for genes in search.ask()])
    for networks in together, search.networks(), restored.networks():
        assert list(map(contents, networks)) == alone
    assert len(set(alone)) > 40


def test_a_genome_cannot_borrow_a_node_from_the_one_before_it():
    first = Neat().optimiser(CHANNELS, 1, 0, ()).ask()[0]
    whole = first._replace(nodes=(*first.nodes, (9, *first.nodes[0][1:])), connections=(((9, 0), 1.0, True, 1),))
    for broken in whole._replace(nodes=first.nodes), first._replace(nodes=first.nodes[1:], connections=()):
        with pytest.raises(EcotopeError, match="has no gene"):
            Neat().build_all([whole, broken], CHANNELS)


def test_a_subclass_keeps_its_own_build():
    class Stillborn(Neat):
        def build(self, genes, channels) -> Network | None:
            return None

    genes = Neat().optimiser(CHANNELS, 1, 0, ()).ask()[0]
    assert networks_of([Genome(Stillborn(), genes, CHANNELS), None]) == [None, None]


def test_a_cycle_that_is_aged_with_a_generation_is_still_freed():
    class Loop:
        pass

    gc.unfreeze()  # nothing is aged while something is frozen
    loop = Loop()
    loop.itself, watch = loop, weakref.ref(loop)
    for _ in range(1000):
        with collector_paused():
            generation = [[] for _ in range(6000)]
            loop = None
        del generation
    assert watch() is None and gc.isenabled()
