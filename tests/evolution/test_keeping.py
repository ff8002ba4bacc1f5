"""Archives and fronts, searched without a world."""

import json
import sys
from functools import partial

import numpy as np
import pytest

from ecotope.brains import Channels, Dense, Neat
from ecotope.brains.brainless import Brainless
from ecotope.brains.developmental import Developmental
from ecotope.ecs import EcotopeError
from ecotope.evolution import CmaMae, GeneticAlgorithm, Heats, MapElites, Pareto, Stage

CHANNELS = Channels(("a", "b", "c"), ("x", "y"))
AXES = {"x": (-1, 1, 8), "y": (-1, 1, 5)}
ELITES, MAE, FRONT = MapElites(AXES), CmaMae(AXES), Pareto(most="x", least="y")


class Vectors(Brainless):
    header = 1

    def make(self, channels, rng):
        return np.array([7.0, *rng.normal(0, 0.1, 6)])

    def mutate(self, genes, rng):
        return genes + np.append(0, rng.normal(0, 0.15, 6) * (rng.random(6) < 0.5))


def tell(search, scores):
    fitness, x, y = np.transpose(scores)
    return search.tell(fitness, {"x": x, "y": y})


def bowl(listed):
    """The first two genes are the place, and the others should be 0."""
    genes = np.array(listed)
    return np.column_stack([-(genes[:, 3:] ** 2).sum(axis=1), genes[:, 1], genes[:, 2]])


def cell_of(x, y):
    return int(min(max((x + 1) * 4, 0), 7)), int(min(max((y + 1) * 2.5, 0), 4))


@pytest.mark.parametrize(
    ("family", "begin"),
    [
        *((family, begin) for family in (Dense(1), Neat(), Developmental()) for begin in (ELITES, FRONT)),
        (Dense(1), CmaMae(AXES, emitters=2)),
        (Dense(60), MAE),  # too many genes for a full covariance
    ],
)
def test_a_search_restored_in_every_generation_is_the_same_search(family, begin):
    def step(search):
        texts = [json.dumps(family.to_data(genes)) for genes in search.ask()]
        scores = [np.random.default_rng([search.generation, *text.encode()[-300:]]).normal(size=3) for text in texts]
        figures = tell(search, scores)
        if search.generation == 8:
            search.begin_again()
        return texts, figures

    whole, search = begin(family, CHANNELS, 12, 5), begin(family, CHANNELS, 12, 5)
    for _ in range(11):
        saved = json.dumps(search.save(), allow_nan=False)
        search = begin(family, CHANNELS, 14, 99)
        search.restore(json.loads(saved))
        assert step(search) == step(whole)
    assert step(begin(family, CHANNELS, 12, 6)) != step(begin(family, CHANNELS, 12, 5))


@pytest.mark.parametrize("cls", [MapElites, CmaMae])
def test_without_luck_an_archive_has_the_fittest_that_ever_landed_in_each_cell(cls):
    search, best = cls(AXES, replays=0)(Vectors(), CHANNELS, 40, 1), {}
    for _ in range(80):
        scores = bowl(search.ask())
        for fitness, *place in scores:
            best[cell_of(*place)] = max(fitness, best.get(cell_of(*place), -np.inf))
        figures = tell(search, scores)
    genes, fitness, columns = search.members()
    layout = search.layout(columns)
    assert dict(zip(map(tuple, layout["cells"].tolist()), fitness, strict=True)) == best
    assert figures["filled_cells"] == len(genes) == 40 and layout["holds"].all()
    assert (bowl(genes)[:, 0] == fitness).all() and fitness.mean() > -0.15
    assert {own[0] for own in genes} == {7.0}
    assert figures["elites_past_the_axes"] == (abs(bowl(genes)[:, 1:]) > 1).any(axis=1).sum()


def test_the_learning_rate_of_cma_mae_trades_fitness_for_new_cells():
    def after(rate):
        search = CmaMae(AXES, sigma=0.05, learning_rate=rate, floor=-1, replays=0)(Vectors(), CHANNELS, 20, 1)
        return [tell(search, bowl(search.ask())) for _ in range(40)][-1]

    climbing, roaming = after(0), after(0.5)
    assert roaming["filled_cells"] > 1.5 * climbing["filled_cells"]
    assert climbing["best_elite"] > 0.2 * roaming["best_elite"]


def test_replays_take_most_of_the_luck_out_of_an_archive():
    def outcome(replays):
        search, rng = MapElites(AXES, replays=replays)(Vectors(), CHANNELS, 40, 1), np.random.default_rng(0)
        for _ in range(150):
            tell(search, bowl(search.ask()) + rng.normal(0, [0.3, 0.15, 0.15], (len(search.ask()), 3)))
        genes, believed, _ = search.members()
        fitness, x, y = bowl(genes).T
        return (believed - fitness).mean(), search.layout({"x": x, "y": y})["holds"].mean()

    (naive_luck, naive_holding), (luck, holding) = outcome(0), outcome(0.3)
    assert luck < 0.6 * naive_luck and holding > naive_holding


def test_a_lucky_newcomer_does_not_oust_a_proven_elite_and_a_better_one_does():
    search = MapElites(AXES, replays=0.5)(Vectors(), CHANNELS, 4, 0)

    def elite_after(*told):
        for special, fitness in told:
            tell(search, [[fitness if g is special else 5 if g is first else 0, 0, 0] for g in search.ask()])
        [elite], *_ = search.members()
        return elite

    first = search.ask()[0]
    assert elite_after(*[(None, 0)] * 3) is first
    lucky = search.ask()[0]
    assert elite_after((lucky, 9)) is first and elite_after((lucky, 0)) is first
    better = search.ask()[0]
    assert elite_after((better, 6), (better, 6)) is first and elite_after((better, 6)) is better


def test_a_front_spreads_along_the_known_one():
    def objectives(listed):
        """At best y is x squared, for x from 0 to 1."""
        excess, x, _ = bowl(listed).T
        return np.column_stack([x, np.minimum(x, 1), x**2 - excess])

    search = FRONT(Vectors(), CHANNELS, 40, 2)
    for _ in range(100):
        figures = tell(search, objectives(search.ask()))
    genes, _, columns = search.members()
    _, x, y = objectives(genes).T
    assert (x == columns["x"]).all() and (figures["most_x"], figures["least_y"]) == (x.max(), y.min())
    assert not ((x[:, None] >= x) & (y[:, None] <= y) & ~np.eye(len(x), dtype=bool)).any()
    assert np.diff([0, *np.sort(x), 1]).max() < 0.12 and np.median(y - x**2) < 0.02
    y[x.argsort()[5]] = 9
    assert (search.layout({"x": x, "y": y})["holds"] == (y != 9)).all()


@pytest.mark.parametrize("begin", [ELITES, MAE, FRONT])
def test_all_start_genomes_take_part_and_none_with_a_nan_is_kept(begin):
    start = [Vectors().make(CHANNELS, np.random.default_rng(n)) for n in range(30)]
    search = begin(Vectors(), CHANNELS, 10, 0, start)
    assert list(map(id, search.ask())) == list(map(id, start))
    assert tell(search, bowl(start) * [1, np.nan, 1]) == {} and search.members()[0] == []
    for _ in range(5):
        scores = bowl(search.ask())
        tell(search, np.where(scores[:, 1:2] > 0, scores * [1, np.nan, 1], scores))
    assert bowl(search.members()[0])[:, 1].max() <= 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: MapElites(["x", "y"]), "low, high, cells"),
        (lambda: MapElites({"x": (0, 1)}), "axis 'x' must be"),
        (lambda: MapElites({"x": (1, 1, 4)}), "low < high"),
        (lambda: MapElites({"x": (0, 1, 0.1)}), "cells along 'x'"),
        (lambda: MapElites(dict.fromkeys("abcd", (0, 1, 100))), "100,000,000 cells"),
        (lambda: MapElites(AXES, replays=1), "`replays`"),
        (lambda: CmaMae(AXES, sigma=0), "`sigma`"),
        (lambda: Pareto(most="x", least="x"), "two or more different"),
        (lambda: MAE(Neat(), CHANNELS, 10, 0), "Use MapElites"),
        (lambda: CmaMae(AXES, emitters=3)(Vectors(), CHANNELS, 10, 0), "Raise the population"),
        (lambda: ELITES(Vectors(), CHANNELS, 3, 0), "no room for replays"),
        (lambda: ELITES(Vectors(), CHANNELS, 4, 0).tell(np.zeros(4)), "each of x, y"),
        (lambda: FRONT(Vectors(), CHANNELS, 4, 0).restore({"generation": 1, "version": "0.1"}), "pymoo 0.1"),
        (lambda: Stage("bug", "x", optimiser=Pareto), r"Pareto\(\.\.\.\)"),
        (partial(Heats, Vectors(), CHANNELS, 9, 0, heat=GeneticAlgorithm, final=FRONT, count=1, generations=1,
                 qualifiers=9), "fitness alone"),
    ],
)  # fmt: skip
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(EcotopeError, match=message):
        attempt()


@pytest.mark.parametrize(("begin", "library"), [(ELITES, "ribs"), (MAE, "ribs"), (FRONT, "pymoo")])
def test_a_missing_library_is_named_with_its_extra(begin, library, monkeypatch):
    for name in [library, *(name for name in sys.modules if name.startswith(f"{library}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(EcotopeError, match=rf"needs the library {library}.*ecotope\[search\]"):
        begin(Vectors(), CHANNELS, 10, 0)
