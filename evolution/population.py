"""What a search leaves behind: a set of genomes with their scores, be it a last generation, an archive or a front.

Its file has the scores on its first line, and then a genome a line. So the scores can be read without the genomes,
which may be large or of a family that is not known.
"""

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..brains import Family, Genome
from ..brains.collector import collector_paused
from ..ecs import EcotopeError, unknown, write_atomically

FORMAT = 1


@dataclasses.dataclass(frozen=True, eq=False)
class Scores:
    """Of a population's members. Each array has a row for each."""

    fitness: np.ndarray
    measures: Mapping[str, np.ndarray]
    """Means over arenas."""
    unseen: int = 0
    """In how many arenas they were taken that played no part in the search. If 0, they are the search's own."""
    axes: Mapping[str, Sequence[float]] = dataclasses.field(default_factory=dict)
    """An archive's, as `{measure: (low, high, cells)}`."""
    cells: np.ndarray | None = None
    """Where the search put each elite, counted along each axis from 0."""
    objectives: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """A front's, as `{measure: "most" or "least"}`."""
    holds: np.ndarray | None = None
    """Whether, by these scores, an elite is still in its cell, or a member of a front still beaten by none."""

    @property
    def sort(self) -> str:
        return "archive" if self.axes else "front" if self.objectives else "last generation"

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The fitness, and the measures that are one number."""
        return {"fitness": self.fitness} | {name: means for name, means in self.measures.items() if means.ndim == 1}

    def nearest(self, point: Mapping[str, float]) -> int:
        """The number of the member nearest to these values, each in units of its range. The fittest wins a tie."""
        columns, distances = self.columns, np.zeros(len(self.fitness))
        for name, value in point.items():
            if name not in columns:
                raise EcotopeError(f"a member is asked for by an {unknown('measure', name, columns)}")
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise EcotopeError(f"a member is asked for by {name}={value!r}. Give a finite number.")
            distances += ((columns[name] - value) / (np.ptp(np.nan_to_num(columns[name])) or 1)) ** 2
        return int(np.nan_to_num(distances, nan=np.inf).argmin())

    def to_data(self) -> dict[str, Any]:
        return {"format": FORMAT, **_listed(vars(self))}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Scores":
        if data["format"] > FORMAT:
            raise EcotopeError(f"it has format {data['format']}, and this version reads {FORMAT}. Upgrade ecotope.")
        fitness = np.array(data["fitness"], float)
        count = len(fitness)
        axes = {name: (float(low), float(high), int(cells)) for name, (low, high, cells) in data["axes"].items()}
        scores = cls(
            fitness.reshape(count),
            {name: np.array(means, float) for name, means in data["measures"].items()},
            int(data["unseen"]),
            axes,
            np.array(data["cells"], int).reshape(count, len(axes)) if axes else None,
            dict(data["objectives"]),
            np.array(data["holds"], bool).reshape(count) if axes or data["objectives"] else None,
        )
        named = {*axes, *scores.objectives} <= scores.columns.keys()
        inside = scores.cells is None or ((scores.cells >= 0) & (scores.cells < [n for *_, n in axes.values()])).all()
        if not (count and named and inside and all(len(means) == count for means in scores.measures.values())):
            raise ValueError("its scores do not fit together")
        return scores

    @classmethod
    def load(cls, path: str | Path) -> "Scores":
        """From a population's file."""
        return _read(Path(path), lambda lines: cls.from_data(next(lines)))

    def _in_order(self, order: np.ndarray) -> "Scores":
        arrays = {name: value[order] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return dataclasses.replace(self, measures={n: means[order] for n, means in self.measures.items()}, **arrays)


class Population(tuple[Genome, ...]):
    """A tuple of genomes, the fittest first, with their `scores`. It serves wherever a list of brains does."""

    scores: Scores

    def __new__(cls, genomes: Sequence[Genome], scores: Scores) -> "Population":
        order = np.argsort(-scores.fitness, kind="stable")
        population = super().__new__(cls, [genomes[number] for number in order])
        population.scores = scores._in_order(order)
        return population

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self), self.scores

    def __repr__(self) -> str:
        return f"<Population: {self.scores.sort} of {len(self):,}, with {', '.join(self.scores.columns)}>"

    def nearest(self, **point: float) -> Genome:
        """The member whose measures are nearest to those given, as in `nearest(x=150, y=30)`."""
        return self[self.scores.nearest(point)]

    def table(self) -> dict[str, np.ndarray]:
        """Each member's fitness, measures and single-number traits, as columns that `pandas.DataFrame` takes."""
        names = [name for name, value in self[0].traits.items() if not isinstance(value, list)]
        table = self.scores.columns | {name: np.array([genome.traits[name] for genome in self]) for name in names}
        return table if self.scores.holds is None else table | {"holds": self.scores.holds}

    def to_data(self) -> list[Any]:
        """The lines of its file."""
        return [self.scores.to_data(), *(genome.to_data() for genome in self)]

    def encoded(self) -> bytes:
        with collector_paused():
            return "".join(json.dumps(line, default=_listed) + "\n" for line in self.to_data()).encode()

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.encoded())

    @classmethod
    def from_data(cls, data: Iterable[Any], families: Iterable[Family] = ()) -> "Population":
        """`families` are preferred to new ones with default settings."""
        lines, families, genomes = iter(data), list(families), list[Genome]()
        scores = Scores.from_data(next(lines))
        for line in lines:  # all share one family, as a world compiles for each that it meets
            genomes.append(Genome.from_data(line, [genomes[0].family] if genomes else families))
        if len(genomes) != len(scores.fitness):
            raise ValueError(f"it has {len(genomes):,} genomes for {len(scores.fitness):,} scores")
        return cls(genomes, scores)

    @classmethod
    def load(cls, path: str | Path, families: Iterable[Family] = ()) -> "Population":
        return _read(Path(path), lambda lines: cls.from_data(lines, families))


def _read(path: Path, parse: Any) -> Any:
    try:
        with path.open("rb") as file:
            return parse(map(json.loads, filter(bytes.strip, file)))
    except OSError as error:
        raise EcotopeError(f"cannot read the population file {path}: {error.strerror}.") from None
    except EcotopeError as error:
        raise EcotopeError(f"the population file {path} cannot be used: {error}") from None
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError, StopIteration):
        raise EcotopeError(f"{path} is cut off or damaged, or is not a population. Restore it from a copy.") from None


def _listed(value: Any) -> Any:
    """Strict JSON data: a number that is not finite becomes null."""
    if isinstance(value, Mapping):
        return {name: _listed(item) for name, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return np.where(np.isfinite(value), value, np.array(None)).tolist()
    return value
