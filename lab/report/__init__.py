"""A folder as one HTML page. Each figure is also a function that gives a matplotlib Figure.

Every function takes a folder, or the record that `lab.read` gave for it. None runs code from the folder.
"""

from .member_figures import archive_figure, front_figure, members_figure
from .page import write_report
from .run_figures import population_figure, series_figure
from .species_figures import muller_figure, species_tree_figure
from .statistics import sweep_estimates, sweep_tests
from .sweep_figures import curves_figure, measures_figure, responses_figure
from .tournament import tournament_figure
from .training_figures import (
    fitness_figure,
    means_figure,
    network_figure,
    path_figure,
    search_figure,
    size_figure,
    species_figure,
    traits_figure,
)

__all__ = [
    "archive_figure", "curves_figure", "fitness_figure", "front_figure", "means_figure", "measures_figure",
    "members_figure", "muller_figure", "network_figure", "path_figure", "population_figure", "responses_figure",
    "search_figure", "series_figure", "size_figure", "species_figure", "species_tree_figure", "sweep_estimates",
    "sweep_tests", "tournament_figure", "traits_figure", "write_report",
]  # fmt: skip
