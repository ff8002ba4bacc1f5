"""Each command's result as plain text."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..wording import counted, number, typed

Result = dict[str, Any]

_MOST_ROWS = 40


def summary(kind: str, result: Result) -> str:
    return "\n".join(_WRITERS[kind](result))


def _table(rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 44) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _section(title: str, rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    if lines := list(_table(rows)):
        yield from ("", title, *lines)


def _next(*steps: tuple[str, str]) -> Iterator[str]:
    yield from ("", "Next:")
    width = max(len(command) for command, _ in steps)
    yield from (f"  ecotope {command.ljust(width)}  # {purpose}" for command, purpose in steps)


def _number(value: float | None) -> str:
    return "-" if value is None else number(value)


def _estimate(mean: float | None, stderr: float | None) -> str:
    return _number(mean) + ("" if stderr is None else f" +/- {_number(float(f'{stderr:.2g}'))}")


def _effort(result: Result) -> str:
    return f"{result['agent_steps']:,} agent-steps in {result['seconds']:.3g} s"


def _scenarios(result: Result) -> Iterator[str]:
    yield "Scenarios:"
    yield from _table(result["scenarios"].items())
    yield from _next(("list NAME", "its settings and schedule"), ("new FILE.py", "start one of your own"))


def _description(result: Result) -> Iterator[str]:
    def steps(listed: list[Result]) -> Iterator[list[str]]:
        for step in listed:
            about = [*step["kinds"], *(f"{name}={value}" for name, value in step["using"].items())]
            yield [step["name"], "compiled" if step["compiled"] else "Python", ", ".join(about)]

    def loop(facts: Result) -> tuple[str, str]:
        why = facts["shuffled_because"]
        return ", ".join(facts["kinds"]), ", ".join(facts["systems"]) + (f" (shuffled: {why})" if why else "")

    def value(setting: Result) -> str:
        return setting["value"] if isinstance(setting["value"], str) else json.dumps(setting["value"])

    yield f"{result['name']}: {result['description']}".rstrip(": ")
    yield from _section("Kinds:", ((kind, ", ".join(parts)) for kind, parts in result.get("kinds", {}).items()))
    links = result.get("links", {}).items()
    yield from _section("Links:", ((name, " to ".join(its["kinds"]), ", ".join(its["fields"])) for name, its in links))
    settings = result["settings"].items()
    yield from _section("Settings (--set KEY=VALUE):", ((key, value(s), s["doc"]) for key, s in settings))
    if "run" in result:
        yield from _next((f"list {typed(result['run'])} --trust", "its kinds and schedule too; this runs its code"))
        return
    for role, facts in result["roles"].items():
        rows = [(name, ", ".join(facts[name])) for name in ("inputs", "outputs", "champions") if facts[name]]
        yield from _section(f"Role {role} ({facts['brain'] or 'no'} brain):", rows)
    yield from _section("Measures:", result["measures"].items())
    yield from _section("Training:", ((s["role"], f"{s['generations']} generations") for s in result["stages"]))
    yield from _section("Set-up:", steps(result["setup"]))
    yield from _section(f"Each tick ({result['ticks']:,} by default):", steps(result["schedule"]))
    yield from _section("Loops over entities:", map(loop, result["loops"]))
    if "no_loops_because" in result:
        yield f"\nIts loops are not known:\n{result['no_loops_because']}"


def _behaviour(table: Result | None) -> Iterator[str]:
    if table:
        shares = [["-" if share is None else f"{share:.0%}" for share in row] for row in table["shares"]]
        rows = ([situation, *row] for situation, row in zip(table["situations"], shares, strict=True))
        yield from _section("How often it does what:", [["", *table["actions"]], *rows])


def _train(result: Result) -> Iterator[str]:
    champions, run = result["champions"], typed(result["run"])
    work = counted(result["generations"], "generation")
    if "evaluations" in result:
        work += f" and {counted(result['evaluations'], 'evaluation')}"
    yield f"Trained for {work}: {_effort(result)}. Digest {result['digest']}."
    unseen = counted(result["episodes"], "unseen arena")
    yield from (f"The search for {role} ended early: {reason}." for role, reason in result["endings"].items())
    yield from _section(
        f"Champions on {unseen} (mean +/- standard error):",
        ((role, c["measure"] or "", _estimate(c["held_out"], c["stderr"])) for role, c in champions.items()),
    )
    for role, champion in champions.items():
        yield from _section(f"Traits of {role}:", _traits(champion.get("traits", {})))
    populations = result.get("populations", {})
    unnamed = {role: left["measure"] for role, left in populations.items() if role not in champions and left["measure"]}
    yield from _section(
        f"Members drawn from the population, on {unseen} (mean +/- standard error):",
        ((role, measure, _estimate(**result["measures"][measure])) for role, measure in unnamed.items()),
    )
    shown = {role: left for role, left in populations.items() if role not in champions or "holding" in left}
    for role, left in shown.items():
        yield from _section(_population(role, left), _ranges(left))
    yield from _behaviour(result["behaviour"])
    yield from _next(
        (f"run {run} --render", "watch (or --video FILE.gif)"),
        *(
            (f"run {run} --brain {role}={run}@0 --render", "one member, by number or MEASURE=VALUE")
            for role in list(shown)[:1]
        ),
        (f"report {run}", "curves and networks on one page"),
        *((f"inspect {typed(c['file'])}", "its network") for c in itertools.islice(champions.values(), 1)),
    )


def _population(role: str, left: Result) -> str:
    size = f"{left['members']:,}"
    if "holding" not in left:
        return f"The last generation of {role} has {size} members:"
    unseen = counted(left["unseen"], "unseen arena")
    found = f"fills {size} of {left['cells']:,} cells" if left["sort"] == "archive" else f"has {size} members"
    return f"The {left['sort']} of {role} {found}. In {unseen}, {left['holding']:,} hold:"


def _ranges(left: Result) -> Iterator[list[str]]:
    for name, (low, high) in left["ranges"].items():
        axis = left.get("axes", {}).get(name)
        past = axis and None not in (low, high) and (low < axis[0] or high > axis[1])
        yield [name, _number(low), "to", _number(high), f"past its axis of {axis[0]:g} to {axis[1]:g}" if past else ""]


def _run(result: Result) -> Iterator[str]:
    ending = " The arena stopped itself." if result["stopped"] else ""
    yield f"Ran to tick {result['ticks']:,}: {_effort(result)}. Digest {result['digest']}.{ending}"
    if "matches" in result:
        yield "That is the saved digest." if result["matches"] else f"That is NOT the saved {result['saved_digest']}."
    listed = result.get("interventions", [])
    changes = ((f"{one['tick']:,}", one["setting"], str(one["value"])) for one in listed[:10])
    counts = result["counts"].items()
    yield from _table((kind, f"{count:,}", "died out" * (kind in result["died_out"])) for kind, count in counts)
    yield from _section("The first ten interventions:" if len(listed) > 10 else "Interventions, by tick:", changes)
    yield from _section("Means over those made in set-up:", ((n, _number(v)) for n, v in result["means"].items()))
    yield from (f"Wrote {typed(result[output])}" for output in ("video", "screenshot") if output in result)
    if "run" in result:
        yield from _next((f"report {typed(result['run'])}", "its curves on one page"))


def _evaluate(result: Result) -> Iterator[str]:
    yield f"{result['episodes']:,} episodes on unseen arenas: {_effort(result)}."
    rows = ((name, _estimate(**estimate)) for name, estimate in result["measures"].items())
    yield from _section("Mean +/- standard error:", rows)
    yield from _behaviour(result["behaviour"])


def _traits(traits: Result) -> Iterator[tuple[str, str]]:
    return ((name, _number(value) if type(value) is float else json.dumps(value)) for name, value in traits.items())


def _network(result: Result) -> Iterator[str]:
    if result["brain"] == "none":
        yield "A genome without a brain."
    else:
        yield f"A {result['brain']} brain, from {', '.join(result['inputs'])} to {', '.join(result['outputs'])}."
    if not result["viable"]:
        yield f"It cannot live: {result.get('status', 'it builds no network')}."
    if graph := result["graph"]:
        names = {n["key"]: n["label"] if n["role"] != "hidden" else f"hidden {n['key']}" for n in graph["nodes"]}
        links = [link for link in graph["links"] if link["used"]]
        hidden = [node["used"] for node in graph["nodes"] if node["role"] == "hidden"]
        yield f"In use: {sum(hidden)} of {len(hidden)} hidden neurons and {len(links)} of {len(graph['links'])} links."
        shown = links[:_MOST_ROWS]
        yield from _table((names[k["source"]], "->", names[k["target"]], f"{k['weight']:+.3f}") for k in shown)
        if len(links) > len(shown):
            yield f"  and {len(links) - len(shown):,} more; --json gives them all"
    yield from _section("Traits:", _traits(result["traits"]))
    if "picture" in result:
        yield f"Wrote {typed(result['picture'])}"


def _sweep(result: Result) -> Iterator[str]:
    from ...evolution import Estimate  # the sweep has loaded it; `--help` must not

    def cell(runs: list[Result], name: str) -> str:
        values = [run["measures"][name] for run in runs if run["measures"].get(name) is not None]
        return _estimate(*Estimate.of(values)) if len(values) > 1 else _number(values[0] if values else None)

    runs = result["runs"]
    names = list(dict.fromkeys(name for run in runs for name in run["measures"]))
    groups = [(settings, list(group)) for settings, group in itertools.groupby(runs, lambda run: run["settings"])]
    rows = [[*settings.values(), *(cell(group, name) for name in names)] for settings, group in groups[:_MOST_ROWS]]
    yield f"{len(runs) - result['failed']:,} of {len(runs):,} runs finished. The table is {typed(result['table'])}."
    first = f" (the first {_MOST_ROWS} combinations)" if len(groups) > _MOST_ROWS else ""
    yield from _section(f"Mean +/- standard error over seeds{first}:", [[*runs[0]["settings"], *names], *rows])
    for run in [run for run in runs if run["error"]][:3]:
        yield from ("", f"{typed(run['run'])} failed: {run['error']}")
    folder, failed = typed(result["sweep"]), result["failed"]
    retry = [(f"resume {folder}", f"try the {failed:,} failed again")] if failed else []
    yield from _next((f"report {folder}", "curves, intervals and tests on one page"), *retry)


def _new(result: Result) -> Iterator[str]:
    file = typed(result["file"])
    yield f"Wrote {file}"
    yield from _next((f"list {file}", "its settings and schedule"), (f"run {file}", "play one arena"))


_WRITERS: dict[str, Callable[[Result], Iterable[str]]] = {
    "scenarios": _scenarios,
    "description": _description,
    "train": _train,
    "run": _run,
    "evaluate": _evaluate,
    "network": _network,
    "sweep": _sweep,
    "report": lambda result: [f"Wrote {typed(result['file'])}"],
    "new": _new,
}
