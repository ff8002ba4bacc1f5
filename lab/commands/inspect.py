"""The traits of a genome, and the network that it builds."""

import io
import os
from pathlib import Path
from typing import Any

from ...brains import Genome
from ...ecs import EcotopeError, Scenario, unknown, write_atomically
from ...evolution import Population
from ...systems import render
from ...systems.brain import as_genomes
from ..experiments.brains import brains_of, members, population_file, split_members
from ..experiments.catalogue import built_in
from ..experiments.opening import ScenarioSource, load_scenario
from ..store.folder import MANIFEST, PathLike, absolute, as_data
from ..store.records import read
from ..wording import typed

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")


def inspect(
    genome: Genome | PathLike, *, scenario: ScenarioSource | None = None, picture: PathLike | None = None
) -> dict[str, Any]:
    """Describe a genome, its file, a run's champion, a member as `RUN@WHICH`, or a shipped champion by `[ROLE=]NAME`.

    A family of your own is known from `scenario`, which may be the run folder. No other code is run.
    """
    file = None if picture is None else render.check_output(picture, _PICTURES)
    found = genome if isinstance(genome, Genome) else _find(os.fspath(genome), scenario)
    graph = found.graph()
    result = {
        "brain": found.family.name,
        "inputs": found.channels.inputs,
        "outputs": found.channels.outputs,
        "traits": found.traits,
        "viable": found.network is not None,
        "graph": graph and {"nodes": list(map(vars, graph.nodes)), "links": list(map(vars, graph.links))},
        **found.describe(),
    }
    if file:
        contents = io.BytesIO()
        render.draw_graph(graph).savefig(contents, format=file.suffix[1:].lower())
        write_atomically(file, contents.getvalue())
        result["picture"] = file
    return as_data(result)


def _find(name: str, source: ScenarioSource | None) -> Genome:
    scenario, (place, which) = None if source is None else load_scenario(source), split_members(name)
    path = absolute(place) if which is None else population_file(place, None)
    if path.is_dir():
        path, *others = brains_of(path).values()
        if others:
            raise EcotopeError(f"{name} has several champions. Name one of the files in {path.parent}.")
    if path.suffix == ".jsonl" and which in (None, "all"):
        raise EcotopeError(f"{name} holds a population. Name one member, such as the fittest: {place}@0.")
    if not (path.exists() or path.suffix or os.path.dirname(name)):
        return _champion(name, {"": scenario} if scenario else {name: load_scenario(name) for name in built_in()})
    try:
        return _load(path, scenario, which)
    except EcotopeError as error:
        run = next((folder for folder in path.parents[:3] if (folder / MANIFEST).exists()), None)
        if scenario or run is None or not path.exists():
            raise
        if read(run).holds_code:
            hint = f" If it needs the run's own code, and you trust that, add --scenario {typed(run)}."
            unhelped = "not valid JSON" in str(error) or (which and "cannot be used" not in str(error))
            raise EcotopeError(f"{error}{hint * (not unhelped)}") from None
    return _load(path, load_scenario(run), which)


def _load(file: Path, scenario: Scenario | None, which: str | None) -> Genome:
    families = scenario.brains.values() if scenario else ()
    return Genome.load(file, families) if which is None else members(Population.load(file, families), which)[0]


def _champion(wanted: str, scenarios: dict[str, Scenario]) -> Genome:
    shipped = [
        (label, role, name) for label, s in scenarios.items() for role, names in s.champions.items() for name in names
    ]
    hits: dict[int, tuple[str, str, str]] = {}  # a scenario that extends another has the very same champions
    for label, role, name in shipped:
        if wanted in (name, f"{role}={name}"):
            hits.setdefault(id(scenarios[label].champions[role][name]), (label, role, name))
    if not hits:
        names = dict.fromkeys(name for *_, name in shipped)
        raise EcotopeError(f"there is no such genome file, and it is an {unknown('champion', wanted, names)}")
    if len(hits) > 1:
        choices = (f"{role}={name}" + f" --scenario {label}" * bool(label) for label, role, name in hits.values())
        raise EcotopeError(f"several champions are named {wanted!r}. Say which: {'; '.join(choices)}.")
    [(label, role, name)] = hits.values()
    [genome] = as_genomes(scenarios[label], role, name)
    assert genome
    return genome
