"""One arena to play with, in a browser or in a notebook."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...ecs import Scenario
from ..experiments.experiment import Experiment
from ..experiments.opening import ScenarioSource
from ..live.needs import require
from ..loading.failures import attempt, explain
from ..store.folder import PathLike
from .by_hand import save_as_run
from .play import Play
from .run import Opened, opened

if TYPE_CHECKING:
    from ..live.training import TrainingPage
    from ..live.widget import Explorer

SAVED = "ecotope-saved"


def serve(
    scenario: ScenarioSource,
    *,
    port: int | None = None,
    folder: PathLike | None = SAVED,
    announce: Callable[[str], object] = print,
    until: Callable[[], bool] = bool,
    **options: Any,
) -> None:
    """Serve the live page until Ctrl-C, or until `until()` is true. `announce` is given its address.

    The options are those of `run` that say what is played. The world pauses after `ticks`, if they are given. What the
    page saves goes into `folder`. A scenario's file is loaded again whenever it is saved.
    """
    require("websockets", "the live page")
    from ..live.host import Host
    from ..live.reloading import Watcher
    from ..live.server import Server

    first = opened(scenario, **options)
    host = Host(first.experiment.name, first.experiment.origin["description"], runs_unseen=True)

    def say(caption: str, complaint: str | None = None) -> None:
        session.caption = caption
        session.complain(complaint)

    def turn_to(play: Play) -> None:
        if not session.replace(play.source, None, time.strftime("reloaded at %H:%M:%S"), play.save_run):
            say("not reloaded", session.complaint)

    def reload() -> Iterable[Path]:
        files: list[Path] = []

        def load() -> None:
            files.extend(_files_of(new := opened(scenario, **options)))
            with contextlib.closing(new.play.source(new.play.seed)) as trial:
                trial.step(1)  # it compiles here, and not between the old world's ticks
            host.call(lambda: turn_to(new.play))

        host.call(lambda: say("reloading…"))
        if reason := attempt(load):
            host.call(lambda: say("not reloaded", reason))
        return files

    with contextlib.ExitStack() as stack:
        server = stack.enter_context(contextlib.closing(Server(host, port)))
        if files := _files_of(first):
            stack.callback(Watcher(files, reload).close)
        session = stack.enter_context(contextlib.closing(first.play.session(ticks=options.get("ticks"), folder=folder)))
        announce(server.address)
        host.run(session, until)


def explore(
    scenario: Scenario,
    seed: int = 0,
    *,
    set: Mapping[str, Any] | None = None,
    speed: float | None = None,
    paused: bool = False,
    folder: PathLike | None = SAVED,
    **options: Any,
) -> "Explorer":
    """The live view as a notebook's widget. `speed` is in ticks a second, and the options are a world's."""
    require("anywidget", "`explore`")
    from ...systems.render import Session
    from ..live.widget import Explorer

    source = functools.partial(scenario.set(set or {}).world, **options)
    session = Session(
        source, seed, speed=speed, paused=paused, clear_series=True, folder=folder, save_run=save_as_run,
        explain=explain,
    )  # fmt: skip
    return Explorer(session, scenario.description)


@contextlib.contextmanager
def training_page(experiment: Experiment, seed: int, port: int | None) -> Iterator["TrainingPage"]:
    require("websockets", "the live page")
    from ..live.training import TrainingPage

    page = TrainingPage(experiment.name, experiment.origin["description"], seed, port)
    with contextlib.closing(page.server):
        print(f"The live page is at {page.server.address}", flush=True)
        yield page


def _files_of(run: Opened) -> list[Path]:
    return list(run.experiment.loaded.files) if run.experiment.loaded else []
