"""What the page of a training says."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...ecs import EcotopeError
from ..store.folder import PATHS
from ..store.privacy import without_folders
from ..store.records import Missing, RunRecord
from ..wording import counted
from .blocks import Block, Cell, Note, PageContents, Table, Tile, estimate, film, number, picture
from .charts import shortened
from .member_figures import archive_figure, front_figure, landmarks, members_figure, scores_of
from .sources import Row, history_of, trained_roles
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

_LONGEST_ANALYSIS = 2000
_FITTEST_LISTED, _MOST_COLUMNS = 10, 5


def contents_of(record: RunRecord) -> PageContents:
    result, roles = record.result or {}, trained_roles(record)
    page = PageContents("Training", list(_tiles(record)))
    if not result:
        page.warnings.append(
            f"This training has not finished: it has run {counted(len(record.history), 'generation')}, and has no "
            "held-out scores yet. If it was stopped, “ecotope resume” carries it on."
        )
    page.warnings += [f"The search for {role} ended early: {why}." for role, why in result.get("endings", {}).items()]
    for role in roles:
        page.add(f"Evolution: {role}", _evolution(record, role))
        page.add(f"Population: {role}", _population(record, role))
        page.add(f"{'Champion' if result else 'Best so far'}: {role}", _champion(record, role))
    page.add("Held-out results", [_scores(result), _behaviour(result.get("behaviour"))] if result else [])
    page.add("Analyses", _analyses(record))
    return page


def _tiles(record: RunRecord) -> Iterator[Tile]:
    result = record.result or {}
    for role, champion in result.get("champions", {}).items():
        if champion["measure"]:
            score = estimate(champion["held_out"], champion["stderr"])
            yield Tile(f"{role}: {champion['measure']}", score, f"on {counted(result['episodes'], 'unseen arena')}")
    for role, left in result.get("populations", {}).items():
        if left["sort"] == "archive":
            remark = f"{left['holding']:,} hold in unseen arenas"
            yield Tile(f"{role}: cells filled", f"{left['members']:,} of {left['cells']:,}", remark)
        elif left["sort"] == "front":
            yield Tile(f"{role}: on the front", f"{left['members']:,}", f"{left['holding']:,} hold in unseen arenas")
        elif role not in result["champions"] and left["measure"]:
            found, remark = result["measures"][left["measure"]], f"on {counted(result['episodes'], 'unseen arena')}"
            yield Tile(f"{role} population: {left['measure']}", estimate(found["mean"], found["stderr"]), remark)
    stages = len({row["stage"] for row in record.history})
    yield Tile("generations", f"{len(record.history):,}", f"in {counted(stages, 'stage')}" * (stages > 1))
    steps = result.get("agent_steps", sum(row["agent_steps"] for row in record.history))
    yield Tile("agent-steps", f"{steps:,}", f"in {result['seconds']:,.1f} s" if result else "")


def _evolution(record: RunRecord, role: str) -> Iterator[Block | None]:
    rows = history_of(record, role)[2]
    caption = "Fitness in the training arenas. The band is cut off at the best and the worst."
    yield picture(f"Fitness of {role}", caption, fitness_figure, record, role)
    caption = "The genes of the body. An array is shown by the mean of its elements, and a choice by its number."
    yield picture(f"Traits of {role}", caption, traits_figure, record, role)
    caption = "The nodes and links in use in each generation's fittest genome."
    yield picture(f"Network size of {role}", caption, size_figure, record, role)
    caption = "Each band is a species, with its number; the oldest is lowest."
    yield picture(f"Species of {role}", caption, species_figure, record, role)
    living = sorted(rows[-1].get("species", ()), key=lambda species: -species["size"])
    yield Table(
        f"Species in generation {len(rows) - 1:,}",
        ["species", "age", "size", "fitness", "stagnation"],
        [[s["id"], s["age"], s["size"], number(s["fitness"]), s["stagnation"]] for s in living],
        "Age and stagnation (the time since it last improved) are in generations.",
    )
    caption = "Means over each generation, in the training arenas."
    yield picture(f"Measures of {role}", caption, means_figure, record, role)
    yield picture(f"The search for {role}", "", search_figure, record, role)


def _population(record: RunRecord, role: str) -> Iterator[Block | None]:
    try:
        scores = scores_of(record, role)[1]
    except Missing:
        return
    except EcotopeError as error:
        yield Note(without_folders(str(error)))
        return
    source = (
        f"Scores are means over {counted(scores.unseen, 'arena')} that played no part in the search."
        if scores.unseen
        else "Scores are the search's own, and the best of them are partly luck."
    )
    caption = f"The fittest that the search found in each cell. A value past an axis counts at its end. {source}"
    yield picture(f"Archive of {role}", caption, archive_figure, record, role)
    caption = f"In the search, none of these was beaten by another in every objective. {source}"
    yield picture(f"Front of {role}", caption, front_figure, record, role)
    if scores.sort == "last generation":
        if role in (record.result or {}).get("champions", ()):
            return
        yield picture(f"Members of {role}", f"The last generation. {source}", members_figure, record, role)
    columns, count = scores.columns, len(scores.fitness)
    names = list(dict.fromkeys([*scores.axes, *scores.objectives, *columns]))[:_MOST_COLUMNS]
    members = landmarks(scores) if scores.objectives else range(min(count, _FITTEST_LISTED))
    yield Table(
        f"{'Some' if scores.objectives else 'The fittest'} of its {counted(count, 'member')}",
        ["member", *names],
        [[member, *(number(float(columns[name][member])) for name in names)] for member in members],
        f"To watch one: “ecotope run RUN --brain {role}=RUN@{members[0] if members else 0} --render”. After the @ "
        f"goes its number, or measures that it is to be near, as in {names[0]}={np.median(columns[names[0]]):.3g}.",
    )


def _champion(record: RunRecord, role: str) -> Iterator[Block | None]:
    traits = (record.result or {}).get("champions", {}).get(role, {}).get("traits", {})
    yield Table("Its traits", ["gene", "value"], [[name, _trait(value)] for name, value in traits.items()], "")
    yield picture(
        "Its network", "Green links excite and red ones inhibit; width shows strength.", network_figure, record, role
    )
    yield picture(
        "Its path", "In a held-out arena with a middling result, drawn as that began.", path_figure, record, role
    )
    yield film("Its film", "The start of the same episode.", record.folder / PATHS, role)


def _trait(value: Any) -> Any:
    return shortened(json.dumps(value), 200) if isinstance(value, list | bool) else number(value)


def _scores(result: Row) -> Table:
    players = result.get("populations", {}) | result["champions"]
    roles = {found["measure"]: role for role, found in players.items()}
    rows = [
        [name + f" ({roles.get(name)})" * (name in roles), estimate(found["mean"], found["stderr"])]
        for name, found in result["measures"].items()
    ]
    caption = (
        f"Over {counted(result['episodes'], 'arena')} that played no part in training or in choosing a champion. "
        "The error is over arenas; another seed would evolve another champion."
    )
    if unnamed := [role for role in players if role not in result["champions"]]:
        caption += f" With no champion, {' and '.join(unnamed)} was played by members drawn from its population."
    return Table("Scores", ["measure", "mean ± standard error"], rows, caption)


def _behaviour(table: Row | None) -> Table | None:
    if not table:
        return None
    rows = [
        [
            situation,
            *(number(None) if share is None else Cell(f"{share:.0%}", tint=share) for share in shares),
            number(round(sum(count or 0 for count in counts), 1)),
        ]
        for situation, shares, counts in zip(table["situations"], table["shares"], table["counts"], strict=True)
    ]
    caption = "How often it took each action in each situation, and how often that arose in an arena."
    return Table("Behaviour", ["situation", *table["actions"], "times"], rows, caption)


def _analyses(record: RunRecord) -> Iterator[Block | None]:
    caption = (
        "Each cell is one generation's champion against another's. On the right are the means of the rows and of the "
        "columns. Where more is better for the rows, both sides progress if the upper curve rises and the lower falls."
    )
    yield picture("Tournament", caption, tournament_figure, record)
    analyses = (record.result or {}).get("analyses", {})
    if isinstance(games := analyses.get("tournament"), dict) and "progress" in games:
        rows = [
            [role, number(side["early"]), number(side["last"]), estimate(side["gain"], side["stderr"])]
            for role, side in games["progress"].items()
        ]
        caption = (
            f"Mean {games.get('measure')} of {games.get('rows')}, against the other side's whole archive. A positive "
            "gain is in the role's own favour. Its error is from the luck of the arenas."
        )
        yield Table("Progress", ["role", "early champions", "last champion", "gain"], rows, caption)
    for name, found in analyses.items():
        if name != "tournament":
            text = json.dumps(found, ensure_ascii=False)
            yield Note(f"{name}: {text if len(text) <= _LONGEST_ANALYSIS else 'see result.json'}")
