"""Each figure shows the numbers that the folder holds."""

import tracemalloc

import numpy as np
import pytest

from ecotope import lab
from ecotope.ecs import EcotopeError
from ecotope.lab import report
from ecotope.lab.report.series import Overview, sampled

from .folders import arena, generation, species, sweep, sweep_of_scores, tournament, training


def heights(axes):
    return [list(line.get_ydata()) for line in axes.lines]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def extent(band):
    corners = np.concatenate([path.vertices for path in band.get_paths()])
    return [*corners.min(axis=0), *corners.max(axis=0)]


def test_fitness_is_of_one_role_with_its_stages_marked(tmp_path):
    turns = [("fox", 10, 0), ("fox", 11, 0), ("hare", 70, 1), ("fox", 14, 2), ("fox", 13, 2)]
    folder = training(tmp_path, [generation(*turn) for turn in turns])
    figure = report.fitness_figure(folder, "fox")
    mark, *curves = (axes := figure.axes[0]).lines
    assert [list(line.get_ydata()) for line in curves] == [[10, 11, 14, 13], [7, 8, 11, 10], [1, 2, 5, 4]]
    assert legend(figure) == ["best", "mean", "± 1 SD", "worst"]
    assert extent(axes.collections[0]) == [0, 6, 3, 12]
    assert (mark.get_xdata()[0], [text.get_text() for text in axes.texts]) == (1.5, ["stage 0", "stage 2"])
    assert heights(report.size_figure(lab.read(folder), "hare").axes[0]) == [[4], [2]]
    assert figure.canvas.manager is None  # pyplot knows nothing of it


def test_species_are_stacked_over_their_lifetimes(tmp_path):
    sizes = [{1: 10}, {1: 6, 2: 4}, {2: 3, 3: 7}]
    rows = [
        generation("fox", 1, species=[species(*pair) for pair in living.items()], genetic_distance=n / 2, sigma=n)
        for n, living in enumerate(sizes)
    ]
    above, below = report.species_figure(training(tmp_path, rows)).axes
    assert [extent(band) for band in above.collections] == [[-0.5, 0, 1.5, 10], [0.5, 0, 2.5, 10], [1.5, 3, 2.5, 10]]
    assert heights(below) == [[0, 0.5, 1]]
    assert [(axes.get_title("left"), heights(axes)) for axes in report.search_figure(tmp_path).axes] == [
        ("sigma", [[0, 1, 2]])
    ]


def test_a_tournament_has_each_sides_mean_against_the_other(tmp_path):
    values = [[1, 2, 6], [3, None, 8]]
    figure = report.tournament_figure(training(tmp_path, [generation("fox", 1)], analyses=tournament(values)))
    heat, rows, columns, _ = figure.axes
    assert heat.images[0].get_array().tolist() == values
    assert (heat.get_ylabel(), heat.yaxis.get_major_formatter()(1)) == ("generation of fox", "10")
    assert rows.lines[0].get_xydata().tolist() == [[0, 3], [10, 5.5]]
    assert heights(columns) == [[2, 2, 7]]


def test_a_million_ticks_are_thinned_and_keep_their_extremes(tmp_path):
    hares, speed = np.full(1_000_001, 100), np.linspace(0, 1, 1_000_001)
    hares[123_457], hares[876_543], speed[900_000:] = 999, 3, np.nan
    folder = arena(tmp_path, {"wall": np.full_like(hares, 7), "hare": hares, "hare_speed": speed})
    figure = report.population_figure(folder)
    (line,), (band,) = figure.axes[0].lines, figure.axes[0].collections
    assert legend(figure) == ["hare"]
    assert len(line.get_xdata()) <= 2000
    assert extent(band)[1::2] == [3, 999]
    assert figure.axes[0].get_xlim() == (0, 1_000_000)
    (trait,) = report.series_figure(folder).axes[0].lines
    ticks, means = trait.get_data()
    assert np.allclose(means[ticks < 899_000], ticks[ticks < 899_000] / 1e6)
    assert np.isnan(means[ticks > 901_000]).all()
    assert trait.get_color() == line.get_color()


def test_a_long_recording_is_summed_up_exactly_and_never_held_whole(tmp_path):
    values = np.random.default_rng(0).normal(size=1_000_000)
    values[::7], values[5] = np.nan, np.inf
    record = lab.read(arena(tmp_path, {"hare": np.maximum(654_321 - np.arange(1_000_000), 0), "speed": values}))
    tracemalloc.start()
    try:
        run, sample = Overview(record), sampled(record, 4)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < values.nbytes / 2
    hares, speed = run.traces.values()
    stretches = np.ma.masked_invalid(values).reshape(1000, 1000)
    assert np.allclose([speed.lows, speed.means, speed.highs], [stretches.min(1), stretches.mean(1), stretches.max(1)])
    assert (speed.least, speed.most, speed.mean) == pytest.approx((stretches.min(), stretches.max(), stretches.mean()))
    assert (hares.first, hares.last, hares.last_above_zero) == (654_321, 0, 654_320)
    assert sample["hare"].tolist() == [654_321, 320_988, 0, 0]


def test_kinds_of_very_different_numbers_get_a_logarithmic_axis(tmp_path):
    folder = arena(tmp_path, {"plant": np.array([9000, 8000]), "fox": np.array([9, 0]), "hare": np.array([30, 40])})
    assert report.population_figure(folder).axes[0].get_yscale() == "symlog"
    assert report.population_figure(folder, ["fox", "hare"]).axes[0].get_yscale() == "linear"


def test_a_run_that_ended_early_still_counts_in_a_sweeps_curve(tmp_path):
    counts = [[6, 0], [6, 9, 12], [6, 3, 3]]

    def make(run, settings, replicate):
        return arena(run, {"hare": np.array(counts[replicate]) * settings["a.x"]})

    folder = sweep(tmp_path, {"a.x": [1, 10]}, 3, make)
    figure = report.curves_figure(folder)
    assert heights(figure.axes[0]) == [[6, 4, 5], [60, 40, 50]]
    assert legend(figure) == ["a.x=1", "a.x=10"]
    assert extent(figure.axes[0].collections[0]) == pytest.approx([0, 5 - 15.513, 2, 5 + 15.513], abs=0.001)
    assert heights(report.curves_figure(folder, where={"a.x": 10}).axes[0]) == [[60, 40, 50]]
    with pytest.raises(EcotopeError, match=r"no combination has a\.x=2"):
        report.curves_figure(folder, where={"a.x": 2})


def test_a_sweeps_measures_show_every_seed_and_the_tables_interval(tmp_path):
    scores = {1: [1, 2, 3, 6], 2: [7, 9, 8, 12]}
    folder = sweep_of_scores(tmp_path, scores)
    (axes,) = report.measures_figure(folder, ["score"]).axes
    assert [dots.get_offsets()[:, 0].tolist() for dots in axes.collections] == list(scores.values())
    expected = [
        xs for row in report.sweep_estimates(folder, ["score"]) for xs in ([row["low"], row["high"]], [row["mean"]])
    ]
    assert [list(line.get_xdata()) for line in axes.lines] == expected
    assert heights(report.curves_figure(folder).axes[0]) == [[3], [9]]


def test_a_figure_says_when_it_leaves_combinations_out(tmp_path):
    folder = sweep_of_scores(tmp_path, {depth: [depth] for depth in range(12)})
    assert "the first 10 of 12 combinations" in report.curves_figure(folder).get_suptitle()


@pytest.mark.parametrize(
    ("draw", "role", "message"),
    [
        (report.fitness_figure, [], "several roles. Name one of fox, hare"),
        (report.fitness_figure, ["foxx"], "foxx.*fox"),
        (report.species_figure, ["fox"], "has no species"),
        (report.path_figure, ["fox"], "holds no path"),
        (report.tournament_figure, [], "holds no tournament"),
        (report.population_figure, [], "holds a training, and this needs a recorded run"),
        (report.sweep_tests, [], "holds a training, and this needs a sweep"),
    ],
)
def test_asking_for_what_is_not_there(tmp_path, draw, role, message):
    with pytest.raises(EcotopeError, match=message):
        draw(training(tmp_path, [generation("fox", 1), generation("hare", 1)]), *role)
