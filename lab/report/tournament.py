"""Every generation's champion of one role against every one of another's."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...ecs import EcotopeError
from ..store.records import Missing
from .charts import FULL, MUTED, colour, dress, line, new_figure, plain
from .sources import Source, opened


def tournament_figure(folder: Source) -> Figure:
    """A heat map of the row role's measure, and each side's mean against the whole of the other's archive."""
    record = opened(folder, "train")
    games = (record.result or {}).get("analyses", {}).get("tournament")
    if games is None:
        raise Missing(f"{record.folder} holds no tournament.")
    try:
        rows, columns, measure = (plain(games[name], 20) for name in ("rows", "columns", "measure"))
        down, across = (np.array(games[name], dtype=int) for name in ("row_generations", "column_generations"))
        values = np.ma.masked_invalid(np.array(games["values"], dtype=float))
        proper = values.size and values.shape == (len(down), len(across))
    except (KeyError, TypeError, ValueError):
        proper = False
    if not proper:
        raise EcotopeError(
            "the tournament cannot be drawn. It needs rows, columns, measure, row_generations, column_generations, "
            "and values with a row for each row generation and a number for each column generation."
        )
    figure = new_figure(f"Tournament: {measure} of {rows} against {columns}", FULL, 5.6)
    charts = figure.subplot_mosaic([["map", "rows"], ["map", "columns"]], width_ratios=[1.1, 1])
    heat = dress(charts["map"], f"generation of {columns}", f"generation of {rows}", whole_x=False)
    heat.grid(False)
    bar = figure.colorbar(heat.imshow(values, origin="lower", aspect="auto", interpolation="nearest"), aspect=30)
    bar.set_label(measure, color=MUTED)
    for axis, generations in (heat.xaxis, across), (heat.yaxis, down):
        names = dict(enumerate(map(str, generations)))
        axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda place, _, names=names: names.get(round(place), "")))
    dress(charts["rows"], f"generation of {rows}", f"{measure} gained", f"Each {rows} against every {columns}")
    line(charts["rows"], down, values.mean(axis=1), colour(1))
    dress(charts["columns"], f"generation of {columns}", f"{measure} conceded", f"Each {columns} against every {rows}")
    line(charts["columns"], across, values.mean(axis=0), colour(0))
    return figure
