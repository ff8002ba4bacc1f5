"""One arena to play with, in a browser or in a notebook."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ...ecs import Scenario
from ..experiments.experiment import Experiment
from ..experiments.opening import ScenarioSource
from ..live.needs import require
from ..live.reloading import reloading
from ..loading.failures import explain
from ..store.folder import PathLike
from .by_hand import save_as_run
from .run import opened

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
    from ..live.server import Server

    first = opened(scenario, **options)
    host = Host(first.experiment.name, first.experiment.origin["description"], runs_unseen=True)

    with contextlib.ExitStack() as stack:
        server = stack.enter_context(contextlib.closing(Server(host, port)))
        session = stack.enter_context(contextlib.closing(first.play.session(ticks=options.get("ticks"), folder=folder)))
        stack.enter_context(reloading(first.experiment, lambda: opened(scenario, **options), session))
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
