"""The species of a recorded run: a Muller plot, and the family tree in their colours."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...ecs import EcotopeError
from ...ecs.errors import check_whole
from ..lineage.events import Events
from ..lineage.family_tree import Group, draw_family_trees
from ..store.privacy import without_folders
from ..store.records import Missing, RunRecord
from .blocks import Block, Note, Table, picture
from .censuses import Censuses, Span, kinds_with_species
from .charts import FULL, dress, new_figure, plain
from .sources import Source, chosen, opened

_SETTING = "_census.apart"  # what `with_species` puts after the name of a kind
_LEAST_LABELLED = 0.08  # share of the population, at a species' height
_LEAST_LABELLED_LIFE = 0.03  # share of the run


def species_blocks(record: RunRecord) -> list[Block | None]:
    """For the page of a run. It is empty if the run tracked no species."""
    blocks: list[Block | None] = []
    try:
        kinds = kinds_with_species(record)
        tracked = [key.removesuffix(_SETTING) for key in record.settings if key.endswith(_SETTING)]
        for kind in tracked if record.result else ():
            if kind not in kinds:
                blocks.append(Note(f"The species of {kind} were not recorded. To draw them, {_how(kind)}"))
        for kind in kinds:
            censuses = Censuses(record, kind)
            shares = "Each band is a species' share of the population. A new one opens inside the one it came from."
            lives = "Each life has the colour of the species in which it was last counted."
            rows = [
                [number, one.parent or "", f"{one.first:,}", f"{one.last:,}", f"{one.most:,}"]
                for number, one in censuses.species.items()
            ]
            blocks += [
                picture("Muller plot", shares, _muller, censuses, kind),
                picture("Family tree by species", lives, _tree, record, censuses, kind, 40),
                Table(f"Species of {kind}", ["species", "came from", "first seen", "last seen", "most"], rows),
            ]
    except EcotopeError as error:
        blocks.append(Note(without_folders(f"Species: {error}")))
    return blocks


def muller_figure(folder: Source, kind: str | None = None) -> Figure:
    """Each species' share of a kind over time, nested in the species that it came from."""
    record = opened(folder, "run")
    kind = _kind(record, kind)
    return _muller(Censuses(record, kind), kind)


def species_tree_figure(folder: Source, kind: str | None = None, *, sample: int = 40) -> Figure:
    """The ancestry of `sample` survivors of a kind, coloured by species."""
    record = opened(folder, "run")
    kind = _kind(record, kind)
    return _tree(record, Censuses(record, kind), kind, check_whole("the sample", sample, 1, 1_000_000))


def _how(kind: str) -> str:
    return f'put Record(["{kind}.species"], every=100) in the schedule.'


def _kind(record: RunRecord, kind: str | None) -> str:
    kinds = kinds_with_species(record)
    if not kinds:
        raise Missing(f"{record.folder} recorded no species. Use `with_species`, and {_how(kind or 'KIND')}")
    if kind is None and len(kinds) > 1:
        raise EcotopeError(f"{record.folder} recorded the species of several kinds. Name one of {', '.join(kinds)}.")
    return kinds[0] if kind is None else chosen("kind with species", [kind], kinds)[0]


def _colour(species: Span) -> str:
    """The one that it has in a picture of the world."""
    return to_hex(colormaps["tab10"](species.colour))


def _muller(censuses: Censuses, kind: str) -> Figure:
    if len(censuses.counts) < 2:
        raise Missing(f"fewer than two censuses found any {kind}. Run it for longer.")
    figure = new_figure(f"Species of {plain(kind)}", FULL, 4.4)
    axes = dress(figure.add_subplot(), "tick", "share of the population")
    ticks = np.array(list(censuses.counts))
    for number, (low, high, own) in _bands(censuses).items():
        present = np.flatnonzero(high > low)
        if len(present):
            span = np.s_[max(present[0] - 1, 0) : present[-1] + 2]
            shade = _colour(censuses.species[number])
            axes.fill_between(ticks[span], low[span], high[span], facecolor=shade, edgecolor="white", linewidth=0.4)
            _label(axes, number, ticks, low, own if own.max() and np.allclose(own, high - low) else own / 2)
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _bands(censuses: Censuses) -> dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each species, the edges of the band that it fills with its descendants, and its own share.

    Half of its own share lies on either side of them. Parents come first, so that children are drawn over them.
    """
    own = {number: np.zeros(len(censuses.counts)) for number in censuses.species}
    for place, counts in enumerate(censuses.counts.values()):
        total = sum(counts.values())
        for number, count in counts.items():
            own[number][place] = count / total
    parents = {n: one.parent if one.parent in own and one.parent < n else 0 for n, one in censuses.species.items()}
    widths = {0: np.zeros(len(censuses.counts))} | own
    for number in reversed(own):
        widths[parents[number]] = widths[parents[number]] + widths[number]
    free, bands = {0: np.zeros(len(censuses.counts))}, {}
    for number in own:
        low = free[parents[number]]
        free[parents[number]], free[number] = low + widths[number], low + own[number] / 2
        bands[number] = low, low + widths[number], own[number]
    return bands


def _label(axes: Axes, number: int, ticks: np.ndarray, low: np.ndarray, thickness: np.ndarray) -> None:
    """In the middle of the time for which the lowest stripe of its colour is thick enough."""
    roomy = np.flatnonzero(thickness > _LEAST_LABELLED)
    if len(roomy) > _LEAST_LABELLED_LIFE * len(ticks):
        at = roomy[len(roomy) // 2]
        place = ticks[at], low[at] + thickness[at] / 2
        axes.text(*place, str(number), color="white", fontweight="bold", ha="center", va="center", clip_on=True)


def _tree(record: RunRecord, censuses: Censuses, kind: str, sample: int) -> Figure:
    try:
        events = Events(record.folder, kind)
    except EcotopeError as error:  # its births may have been left out, or there were none
        raise Missing(str(error)) from None
    tips = events.last_members(sample)
    ancestors = events.ancestry(tips[kind]["id"])
    numbers = censuses.species_of(ancestors["id"])
    parents = ancestors["id"].searchsorted(ancestors["parent"])
    for row in np.flatnonzero((numbers == 0) & (ancestors["id"][parents] == ancestors["parent"])):
        numbers[row] = numbers[parents[row]]  # it lived between two censuses
    groups = {number: Group(f"species {number}", _colour(one)) for number, one in censuses.species.items()}
    return draw_family_trees(tips, ancestors, [], events.end, [groups.get(number) for number in numbers.tolist()])
