"""The subcommands. Each reads its options, calls one function of the lab, and prints the result."""

import os
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from ... import lab
from .terminal import command

app = typer.Typer(
    help="Evolve creatures in simulated worlds. Start with `ecotope list` or `ecotope train grid-world`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


def _argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False)


Scenario = Annotated[str, _argument("SCENARIO", "A built-in name or a .py file.")]
ScenarioOrRun = Annotated[str, _argument("SCENARIO|RUN", "A built-in name, a .py file or a run folder.")]
Json = Annotated[bool, _option("--json", None, "Print the result as one JSON object.")]
Seed = Annotated[int, _option("--seed", "N", "The seed; 0 by default.")]
Threads = Annotated[int | None, _option("--threads", "N", "By default, one for each core. It changes no result.")]
Changes = Annotated[list[str] | None, _option("--set", "KEY=VALUE", "Change a setting. Repeatable.")]
SettingsFile = Annotated[str | None, _option("--settings", "FILE.toml", "Settings from a file; --set wins.")]
Debug = Annotated[bool, _option("--debug", None, "Run the systems as plain Python, to the same result.")]
Brains = Annotated[
    list[str] | None, _option("--brain", "ROLE=FILE", "A genome file, a champion's name or a run. Repeatable.")
]
Generations = Annotated[int | None, _option("--generations", "N", "Of each stage.")]
Population = Annotated[int | None, _option("--population", "N", "Of each stage.")]
Ticks = Annotated[int | None, _option("--ticks", "N", "By default, the scenario's own number.")]
From = Annotated[str | None, _option("--from", "RUN[@TICK]", "Go on from a run's last snapshot, that tick, or a file.")]
At = Annotated[list[str] | None, _option("--at", "TICK:KEY=VALUE", "Change a setting after that tick. Repeatable.")]
Port = Annotated[int | None, _option("--port", "N", "Of the live page. By default 8765, or any that is free.")]
Workers = Annotated[int | None, _option("--workers", "N", "Share a sweep's runs between local processes.")]
Scheduler = Annotated[str | None, _option("--scheduler", "ADDRESS", "Share a sweep's runs on a Dask cluster.")]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ecotope {version('ecotope')}")
        raise typer.Exit


@app.callback()
def _main_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command("list")
def list_(
    scenario: Annotated[str | None, _argument("[SCENARIO]", "A built-in name, a .py file or a run folder.")] = None,
    set: Changes = None,
    settings: SettingsFile = None,
    trust: Annotated[bool, _option("--trust", None, "Run the code in a run folder, to list all of it.")] = False,
    json: Json = False,
) -> None:
    """List the scenarios, or one's settings and schedule."""
    with command(json) as terminal:
        if scenario is None:
            terminal.finish("scenarios", lab.list_scenarios())
        else:
            description = lab.describe(scenario, set=_pairs("--set", set), settings=settings, trust=trust)
            terminal.finish("description", description)


@app.command()
def train(
    scenario: Scenario,
    out: Annotated[str | None, _option("--out", "RUN", "The run folder. By default, a new one in runs/.")] = None,
    generations: Generations = None,
    population: Population = None,
    neat_config: Annotated[
        list[str] | None, _option("--neat-config", "ROLE=FILE", "Evolve a role with this neat-python config.")
    ] = None,
    start: Annotated[
        list[str] | None, _option("--from", "RUN|GENOME", "Start from earlier work. ROLE=GENOME says whose it is.")
    ] = None,
    render: Annotated[bool, _option("--render", None, "Watch the current best in a window.")] = False,
    serve: Annotated[bool, _option("--serve", None, "Watch the curves and the current best in a browser.")] = False,
    port: Port = None,
    seed: Seed = 0,
    threads: Threads = None,
    set: Changes = None,
    settings: SettingsFile = None,
    debug: Debug = False,
    json: Json = False,
) -> None:
    """Evolve a scenario's brains, saving as it goes."""
    with command(json) as terminal:
        result = lab.train(
            scenario, out=out, generations=generations, population=population, start=_start(start), render=render,
            neat_config=_pairs("--neat-config", neat_config), seed=seed, threads=threads, set=_pairs("--set", set),
            settings=settings, serve=serve, port=port, debug=debug, progress=terminal.progress,
        )  # fmt: skip
        terminal.finish("train", result)


@app.command()
def resume(
    run: Annotated[str, _argument("RUN", "The folder of a training, a run or a sweep.")],
    threads: Threads = None,
    debug: Debug = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Carry on to the planned end."""
    with command(json) as terminal:
        result = lab.resume(
            run, threads=threads, debug=debug, workers=workers, scheduler=scheduler, progress=terminal.progress
        )
        terminal.finish(result["command"], result)


@app.command()
def run(
    scenario: ScenarioOrRun,
    brain: Brains = None,
    ticks: Ticks = None,
    scale: Annotated[float | None, _option("--scale", "X", "Multiply the area and the head counts.")] = None,
    out: Annotated[str | None, _option("--out", "RUN", "Keep series, births, deaths and snapshots here.")] = None,
    start: From = None,
    at: At = None,
    snapshots: Annotated[
        int | None, _option("--snapshots", "N", "Keep one every N ticks, or with 0 none. By default, by the clock.")
    ] = None,
    render: Annotated[bool, _option("--render", None, "Watch in a window.")] = False,
    serve: Annotated[bool, _option("--serve", None, "Play with it in a browser, until Ctrl-C.")] = False,
    port: Port = None,
    video: Annotated[str | None, _option("--video", "FILE", "Write an .mp4 or a .gif.")] = None,
    screenshot: Annotated[str | None, _option("--screenshot", "FILE", "Write the last tick as a .png.")] = None,
    seed: Annotated[int | None, _option("--seed", "N", "The seed; 0 by default. With --from, new luck.")] = None,
    threads: Threads = None,
    set: Changes = None,
    settings: SettingsFile = None,
    debug: Debug = False,
    json: Json = False,
) -> None:
    """Play one arena."""
    with command(json) as terminal:
        played: dict[str, Any] = dict(
            brains=_pairs("--brain", brain), ticks=ticks, scale=scale, seed=seed, threads=threads, debug=debug,
            set=_pairs("--set", set), settings=settings, start=start, at=_timetable(at),
        )  # fmt: skip
        kept: dict[str, Any] = dict(out=out, render=render, video=video, screenshot=screenshot, snapshots=snapshots)
        if serve:
            for name in (name for name, value in kept.items() if value):
                raise _refusal(f"--serve does not go with --{name}. Choose 'Save as a run' in the page, and run that.")
            lab.serve(scenario, port=port, announce=terminal.announce, **played)
        elif port is not None:
            raise _refusal("--port is for the live page. Add --serve.")
        else:
            terminal.finish("run", lab.run(scenario, **played, **kept, progress=terminal.progress))


@app.command()
def evaluate(
    scenario: ScenarioOrRun,
    brain: Brains = None,
    episodes: Annotated[int, _option("--episodes", "N", "How many arenas; 100 by default.")] = 100,
    lesion: Annotated[
        list[str] | None, _option("--lesion", "CHANNEL=VALUE", "Hold an input at a value. Repeatable.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    set: Changes = None,
    settings: SettingsFile = None,
    debug: Debug = False,
    json: Json = False,
) -> None:
    """Score brains on unseen arenas."""
    with command(json) as terminal:
        lesions = {channel: _number(channel, value) for channel, value in _pairs("--lesion", lesion).items()}
        result = lab.evaluate(
            scenario, brains=_pairs("--brain", brain), episodes=episodes, lesions=lesions, seed=seed, threads=threads,
            set=_pairs("--set", set), settings=settings, debug=debug,
        )  # fmt: skip
        terminal.finish("evaluate", result)


@app.command()
def inspect(
    genome: Annotated[str, _argument("GENOME", "A genome file, a champion's name or a run folder.")],
    picture: Annotated[str | None, _option("--picture", "FILE", "Draw it as a .png, an .svg or a .pdf.")] = None,
    scenario: Annotated[
        str | None, _option("--scenario", "SCENARIO", "The scenario that defines its family or ships it.")
    ] = None,
    json: Json = False,
) -> None:
    """Show the network that a genome builds."""
    with command(json) as terminal:
        terminal.finish("network", lab.inspect(genome, scenario=scenario, picture=picture))


@app.command()
def sweep(
    scenario: Scenario,
    out: Annotated[str, _option("--out", "DIR", "The sweep's folder. The same command resumes it.")],
    seeds: Annotated[int, _option("--seeds", "N", "How many runs of each combination; 1 by default.")] = 1,
    vary: Annotated[
        list[str] | None, _option("--vary", "KEY=A,B", "A setting's values, or a range: 1..5, 0..1:0.25. Repeatable.")
    ] = None,
    table: Annotated[
        str | None, _option("--table", "FILE.csv", "Combinations to run: a column for each setting, a row for each.")
    ] = None,
    generations: Generations = None,
    population: Population = None,
    start: From = None,
    ticks: Ticks = None,
    at: At = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    threads: Threads = None,
    set: Changes = None,
    settings: SettingsFile = None,
    debug: Debug = False,
    json: Json = False,
) -> None:
    """Train or run every combination of settings, many times."""
    with command(json) as terminal:
        values = {key: [value.strip() for value in text.split(",")] for key, text in _pairs("--vary", vary).items()}
        result = lab.sweep(
            scenario, vary=values, table=table, seeds=seeds, out=out, generations=generations, population=population,
            workers=workers, scheduler=scheduler, seed=seed, threads=threads, set=_pairs("--set", set),
            settings=settings, start=start, ticks=ticks, at=_timetable(at), debug=debug, progress=terminal.progress,
        )  # fmt: skip
        terminal.finish("sweep", result)


@app.command()
def report(folder: Annotated[str, _argument("RUN|DIR", "A run's or a sweep's folder.")], json: Json = False) -> None:
    """Write one self-contained HTML page."""
    with command(json) as terminal:
        from ..report import write_report

        terminal.finish("report", {"file": str(write_report(folder))})


@app.command()
def new(
    file: Annotated[str, _argument("FILE.py", "The file to write.")],
    scenario: Annotated[str | None, _option("--from", "SCENARIO", "Copy a built-in scenario.")] = None,
    json: Json = False,
) -> None:
    """Write a working scenario to edit."""
    with command(json) as terminal:
        terminal.finish("new", lab.new(file, scenario=scenario))


def main(arguments: Sequence[str] | None = None) -> None:
    app(arguments, prog_name="ecotope")


def _refusal(message: str) -> Exception:
    from ...ecs import EcotopeError

    return EcotopeError(message)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """The last `--set` of a key wins. Elsewhere, a repeated name is a slip."""
    pairs: dict[str, str] = {}
    for text in given or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            example = {"--set": "KEY=VALUE", "--vary": "KEY=A,B", "--lesion": "CHANNEL=VALUE"}.get(option, "ROLE=FILE")
            raise _refusal(f"{option} takes {example}, not {text!r}.")
        if name in pairs and option != "--set":
            raise _refusal(f"{option} names {name!r} twice. Give it once.")
        pairs[name] = value
    return pairs


def _timetable(given: list[str] | None) -> list[tuple[int, str, str]]:
    timetable = []
    for text in given or ():
        tick, _, change = text.partition(":")
        if not (tick.replace("_", "").isdecimal() and "=" in change[1:]):
            raise _refusal(f"--at takes TICK:KEY=VALUE, like 500:grass.regrowth=60, not {text!r}.")
        timetable += [(int(tick.replace("_", "")), *pair) for pair in _pairs("--at", [change]).items()]
    return timetable


def _start(given: list[str] | None) -> Any:
    if not given:
        return None
    role, equals, _ = given[0].partition("=")
    paired = len(given) > 1 or (equals and role.isidentifier() and not os.path.exists(given[0]))
    return _pairs("--from", given) if paired else given[0]


def _number(channel: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise _refusal(f"the lesion of {channel!r} needs a number, not {text!r}.") from None
