"""One world on show: its panel, its frames, and what each message does."""

import collections
import functools
import inspect
import reprlib
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ....ecs import EcotopeError, Observer, Scenario, World, unknown
from ..camera import Camera
from ..canvas import Box
from ..checks import check_speed, check_ticks
from ..colours import DARK, LIGHT, Theme
from ..describer import Describer
from ..video import Video
from . import widgets
from .files import Files
from .inspector import GENERATIONS, Inspector
from .past import Past
from .playback import Playback
from .plots import Plots
from .settings import SettingControls
from .stage import Frame, Stage, creatures_first
from .tools import LOOK, Tools
from .widgets import Section, Widget

Source = Scenario | Callable[..., World] | World

KEYS = (
    ("Space", "pause or play"),
    (". or N", "one tick"),
    ("+ and -", "faster and slower"),
    ("M", "flat out, or back"),
    ("[ and ]", "back and on in time"),
    ("A", "restart with this seed"),
    ("R", "restart with the next seed"),
    ("click, I", "inspect an entity, or the next"),
    ("F", "follow it"),
    ("C, Delete", "clone it, kill it"),
    ("Esc", "let go of it"),
    ("wheel, Z, X", "zoom"),
    ("drag, arrows", "pan, or aim a tool"),
    ("0", "the whole arena"),
    ("T, Enter", "the next tool, use it"),
    ("V, G", "the next colouring, histogram"),
    ("L", "lines of sight"),
    ("Tab", "from control to control"),
    ("H or ?", "these keys"),
)
_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SIDES = (16, 8192)
_MOST_TRACED = 20_000  # entities; in a larger world, ancestors are kept only while one is inspected
_LOGGED = 8  # interventions on show


class Display(Observer):
    """An observer that shows its world in a session of its own. A session that steps a world does without it."""


class Session:
    """A front end paints `panel` and `frame`, passes what the user does to `act`, and calls `advance` in between.

    All of those are for one thread.
    """

    def __init__(
        self,
        source: Source,
        seed: int = 0,
        *,
        first: World | None = None,
        ticks: int | None = None,
        speed: float | None = None,
        paused: bool = False,
        lines: bool = False,
        arena: int = 0,
        caption: str = "",
        background: str | None = None,
        clear_series: bool = False,
        folder: str | PathLike[str] | None = "ecotope-saved",
        save_run: Callable[[World, Path], object] | None = None,
        explain: Callable[[Exception], str | None] | None = None,
    ) -> None:
        """`source` is a scenario, a function of a seed such as `scenario.world`, or a world that stays its owner's.

        The settings of set-up can be changed if the function also takes `set`. A `first` world stands in for the one
        that it would begin with. Each run pauses after `ticks`.
        `clear_series` drops a world's own series as they are read, as is done for a scenario's.
        `save_run(world, folder)` fills an empty folder, and `explain` puts an error into words.
        """
        self._ticks = None if ticks is None else check_ticks(ticks)
        self._themes = {dark: Theme.on(background or (DARK if dark else LIGHT)) for dark in (True, False)}
        self._files, self._save_run, self._explain = None if folder is None else Files(folder), save_run, explain
        self._source, self.caption = source, caption
        self.playback = playback = Playback(check_speed(speed), paused, arena)
        self.stage = stage = Stage(playback, lines)
        self.settings = SettingControls(playback, self._change, False)
        self.plots = Plots(playback, stage, clear_series or isinstance(source, Scenario))
        self.tools = Tools(playback, stage, self._change, self._select)
        self.inspector: Inspector | None = None
        self.following = self.shows_keys = False
        self._jobs: collections.deque[Callable[[], object]] = collections.deque()
        self.has_user = False
        """Whether anyone has done anything in it."""
        self._extra: Callable[[], list[Section]] = list
        self._version = self._luck = 0
        self._notice = ""
        self._begin(source, seed, {}, first)

    # For a front end

    @property
    def world(self) -> World:
        """The one on show. Restarting, or going back in time, puts another in its place."""
        return self.playback.world

    @property
    def version(self) -> int:
        """It grows whenever the panel or the picture may differ."""
        if self._noticed != self.playback.state:  # whoever holds the world has stepped or changed it
            self._went_on()
        return self._version

    @property
    def flat_out(self) -> bool:
        return self.playback.flat_out

    @property
    def aspect(self) -> float:
        """The arena's width over its height."""
        return self.stage.shown.width / self.stage.shown.height

    @property
    def extra(self) -> Callable[[], list[Section]]:
        """Gives more sections, which stand after the status. Set it again when they have changed."""
        return self._extra

    @extra.setter
    def extra(self, sections: Callable[[], list[Section]]) -> None:
        self._extra, self._version = sections, self._version + 1

    def soon(self, job: Callable[[], object]) -> None:
        """From any thread: have it done before the next ticks."""
        self._jobs.append(job)

    def advance(self, seconds: float) -> float:
        """Run the ticks that are due, for about that long at most, and give the seconds until more are."""
        while self._jobs:
            self._jobs.popleft()()
        playback, end = self.playback, time.perf_counter() + seconds
        while ticks := self.due(end - (began := time.perf_counter())):
            try:
                self.world.step(ticks)
            except Exception as error:
                playback.failure, playback.edits = error, playback.edits + 1
            self.ran(ticks, time.perf_counter() - began)
            if time.perf_counter() > end - seconds / 4:
                break
        return playback.rest

    def due(self, seconds: float) -> int:
        """In place of `advance`, for whoever steps the world itself: how many ticks to run before calling `ran`."""
        # Keeping the dead for the inspector slows a world of short lives by a third, and trebles its snapshots.
        is_worth_it = not self.flat_out and (self.inspector or sum(self.stage.shown.counts.values()) <= _MOST_TRACED)
        self.world.history.keep_ancestors(self._own_generations or (GENERATIONS if is_worth_it else 0))
        return self.playback.due(seconds)

    def ran(self, ticks: int, seconds: float) -> None:
        self.playback.ran(ticks, seconds)
        self._went_on()

    def panel(self, dark: bool = True, folded: Collection[str] = ()) -> list[Section]:
        """Sections of widgets, as JSON data. Those whose ids are `folded` are left empty, which saves their cost."""
        sections = self._sections(self._themes[bool(dark)])
        return [widgets.shown(one | {"widgets": []} if one["id"] in folded else one) for one in sections]

    def frame(self, size: tuple[int, int], dark: bool = True) -> Frame:
        """The arena, fitted into so many pixels."""
        chosen = self.inspector.id if self.inspector else None
        frame = self.stage.frame(
            _checked_size(size), self._themes[bool(dark)], chosen, self.following, self.tools.cursor
        )
        self.plots.sample_categories(frame.scene)
        return frame

    def act(self, message: Mapping[str, Any]) -> None:
        """Take `{"control": id, "value": value}`, `{"key": key}` or `{"pointer": event, "x": x, "y": y}`.

        A message that is refused raises EcotopeError, and changes nothing.
        """
        sorts = [sort for sort in ("control", "key", "pointer") if isinstance(message, Mapping) and sort in message]
        if len(sorts) != 1 or not isinstance(name := message[sorts[0]], str) or len(name) > 300:
            raise EcotopeError(f'a message names one "control", "key" or "pointer", unlike {reprlib.repr(message)}.')
        notice, self._notice = self._notice, "" if sorts != ["pointer"] or name == "down" else self._notice
        try:
            if sorts == ["pointer"]:
                self._point(name, message)
            elif sorts == ["key"]:
                self._press(name.lower().removeprefix("arrow"))
            elif name in (controls := self._controls()):
                widgets.work(controls[name], message)
            else:
                raise EcotopeError(unknown("control", name, controls))
        except EcotopeError:
            self._notice = notice
            raise
        self._version, self.has_user = self._version + 1, True

    def replace(self, source: Source, seed: int | None = None, caption: str = "", save_run: Any = None) -> bool:
        """Turn to a new world, with the settings that the user has chosen if they still fit. Says whether it has.

        If the world cannot be made, the old one stays, and the panel says why.
        """
        chosen, seed = self.settings.chosen, self.seed if seed is None else seed
        if not (self._restart(source, seed, chosen) or (chosen and self._restart(source, seed, {}))):
            return False
        self.caption, self._save_run = caption, save_run or self._save_run
        return True

    def complain(self, text: str | None) -> None:
        """Show an error, until the next world begins or None is given."""
        self.complaint, self._version = text or "", self._version + 1

    def close(self) -> None:
        """Let the worlds' observers finish, unless the world is its owner's."""
        if not isinstance(self._source, World):
            (self._past.present or self.world).close()
            self.world.close()
        self.world.history.keep_ancestors(self._own_generations)

    # Worlds

    def _begin(self, source: Source, seed: int, changes: dict[str, Any], first: World | None = None) -> None:
        """If this raises, the old world is still on show."""
        world, can_set_up = _made(source, seed, changes, first)
        try:
            describer = Describer(world.scenario, self.playback.arena)
            describer.scene(world)
        except BaseException:
            if world is not source:
                world.close()
            raise
        self._source, self.seed, self.settings.can_set_up = source, world.seed if world is source else seed, can_set_up
        self.playback.turn_to(world)
        self.playback.last_tick = None if self._ticks is None else world.tick + self._ticks
        self.stage.begin(describer, world.scenario)
        self.settings.begin(world, changes)
        self.plots.begin(world)
        self.tools.begin(world, self._files)
        self._past, self._own_generations = Past(), world.history.generations
        self.inspector, self.following, self.complaint, self._notice = None, False, "", ""
        self.changed = False
        """Whether this run differs from an unwatched one."""
        self._went_on()

    def _restart(self, source: Source, seed: int, changes: dict[str, Any]) -> bool:
        self.close()  # first, since the next world may want the same video
        try:
            self._begin(source, seed, changes)
        except Exception as error:
            self.complain(self._in_words(error))
            self.changed = True  # it goes on without its observers
            return False
        return True

    def _start_again(self, seed: int, changes: dict[str, Any] | None = None) -> None:
        self._restart(self._source, seed, self.settings.chosen if changes is None else changes)

    def _went_on(self) -> None:
        self._leave_future()
        self._past.has_changed = True
        if self.playback.failure is None:
            self.plots.sample()
            if not isinstance(self._source, World):
                self._past.keep(self.world)
        self._noticed, self._version = self.playback.state, self._version + 1

    def _leave_future(self) -> None:
        if self._past.present is not None:
            ticks, place = self._past.places(self.world)
            self._past.leave_future()
            self.plots.cut(ticks[place])

    def _change(self, verb: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if self.playback.failure:
            raise EcotopeError("this world has stopped at an error. Go back in time, or restart.")
        result = verb(self.world, *arguments, **options)
        self.playback.edits += 1
        self.changed = True
        self._went_on()
        return result

    def _visit(self, place: int) -> None:
        ticks, shown = self._past.places(self.world)
        if place == shown or not 0 <= place < len(ticks):
            return
        if self._past.present is None:
            self._failure_ahead = self.playback.failure
        world = self._past.visit(place, self.world)
        self.playback.turn_to(world)
        if self._past.present is None:
            self.playback.failure = self._failure_ahead
        else:
            _drop_observers(world, Display | Video)
        self.playback.paused, self._noticed = True, self.playback.state

    def _in_words(self, error: Exception) -> str:
        usual = str(error) if isinstance(error, EcotopeError) else f"{type(error).__name__}: {error}"
        return (self._explain and self._explain(error)) or usual

    # The panel

    def _sections(self, theme: Theme) -> Iterator[Section]:
        yield widgets.section("bar", "", [*self.playback.controls(), *self._time_controls()], "bar")
        yield widgets.section("status", "", [self._status, functools.partial(self.stage.legend, theme)])
        yield from self._extra()
        if one := self.inspector:
            yield widgets.section("inspector", f"{one.kind} {one.id}", [*self._entity_controls(one), one.about])
        yield from self.plots.sections(theme)
        if self.world.interventions:
            yield widgets.section("log", "Interventions", [self._log])
        yield from self.settings.sections()
        yield widgets.section("tools", "Hands on", self.tools.controls(), "left")
        fit = widgets.button("fit", "Fit", self._fit, key="0", doc="Show the whole arena.")
        yield widgets.section("view", "View", [*self.stage.controls(), fit], "left")
        if controls := [*self._run_controls(), *self._file_controls()]:
            yield widgets.section("run", "This run", controls, "left")
        yield widgets.section("keys", "Keys", [widgets.table("keys", "", KEYS)], "left", self.shows_keys)

    def _controls(self) -> dict[str, Widget]:
        entries = (entry for one in self._sections(self._themes[True]) for entry in one["widgets"])
        return {entry["id"]: entry for entry in entries if not callable(entry) and "do" in entry}

    def _status(self) -> Iterator[Widget]:
        playback = self.playback
        yield widgets.text("tick", f"tick {playback.tick:,}", "strong")
        about = self.caption, f"seed {self.seed}", playback.describe()
        yield widgets.text("state", " · ".join(filter(None, about)), "muted")
        waiting = ", ".join(f"{key} = {value}" for key, value in self.settings.waiting.items())
        for id, tone, text in (
            ("failure", "error", playback.failure and self._in_words(playback.failure)),
            ("complaint", "error", self.complaint),
            ("notice", "good", self._notice),
            ("waiting", "plain", waiting and f"Restart to apply {waiting}."),
            (
                "visiting",
                "plain",
                self._past.present and "This is the past. To play or change it drops what came after.",
            ),
            ("no past", "muted", self._past.problem),
        ):
            if text:
                yield widgets.text(id, str(text), tone)

    def _log(self) -> Iterator[Widget]:
        made = self.world.interventions
        rows = [(f"tick {one.tick:,}", str(one)) for one in reversed(made[-_LOGGED:])]
        yield widgets.table("log", "", rows + [("earlier", f"{len(made) - _LOGGED:,} more")] * (len(made) > _LOGGED))

    def _time_controls(self) -> Iterator[Widget]:
        if isinstance(self._source, World):
            return
        ticks, place = self._past.places(self.world)
        more = {"text": f"tick {ticks[place]:,}", "doc": self._past.problem or "Go back to a snapshot."}
        yield widgets.slider(
            "time", "Time", place, (0, len(ticks) - 1, 1), self._visit, disabled=len(ticks) < 2, **more
        )
        again, start = "Set up again, with the settings as they are shown.", self._start_again
        yield widgets.button("restart", "Restart", lambda: start(self.seed), key="a", doc=again)
        yield widgets.button("new seed", "New seed", lambda: start((self.seed + 1) % 2**63), key="r", doc=again)

    def _run_controls(self) -> Iterator[Widget]:
        if isinstance(self._source, World):
            return
        yield widgets.number("seed", "Seed", self.seed, self._start_again, min=0, max=2**63 - 1, whole=True)
        doc = "Restart with the settings that the scenario began with."
        luck = "Go on from here with other random numbers."
        yield widgets.button("luck", "New luck", lambda: self._change(World.reseed, self._next_luck()), doc=luck)
        yield widgets.button("reset", "Reset settings", lambda: self._start_again(self.seed, {}), doc=doc)

    def _file_controls(self) -> Iterator[Widget]:
        if self._files is None:
            return
        tick = self.world.tick
        save = functools.partial(self._save, f"world-{tick}", ".snapshot", self.world.save)
        yield widgets.button("save world", "Save the world", save, doc="As a snapshot, which a run can go on from.")
        if self._save_run:
            save = functools.partial(self._save, f"run-{tick}", "", functools.partial(self._save_run, self.world))
            yield widgets.button("save run", "Save as a run", save, doc="With all that was done by hand, to repeat.")

    def _entity_controls(self, one: Inspector) -> Iterator[Widget]:
        arena, scenario = self.playback.arena, self.world.scenario

        def clone() -> None:
            self._notice = f"Its clone is {one.kind} {self._change(World.clone, one.id, arena=arena)}."

        def save() -> None:
            path = self._save(f"{one.kind}-{one.id}", ".json", self.world.genome(one.id, arena).save)
            if one.kind in self.tools.kinds:
                self.tools.choose_kind(one.kind, path.stem)

        gone = {"disabled": not one.alive}
        yield widgets.switch("follow", "Follow", self.following, self._follow)
        yield widgets.button(
            "kill", "Kill", lambda: self._change(World.kill, one.id, arena=arena), key="delete", **gone
        )
        yield widgets.button("clone", "Clone", clone, key="c", **gone)
        if self._files and (one.kind in scenario.brains or scenario.rows[one.kind].genes):
            yield widgets.button("save genome", "Save", save, doc="Save its genome, to drop in later.", **gone)
        yield widgets.button("let go", "Let go", lambda: self._select(None))

    # What the user does

    def _save(self, stem: str, suffix: str, write: Callable[[Path], object]) -> Path:
        assert self._files
        path, result = self._files.write(stem, suffix, write)
        repeat = result.get("repeat") if isinstance(result, Mapping) else None
        self._notice = f"Saved as {path}" + (f"\nTo repeat it: {repeat}" if repeat else "")
        return path

    def _next_luck(self) -> int:
        """Each press gives another, also after going back in time."""
        self._luck = (max(self._luck, self.seed) + 1) % 2**63
        return self._luck

    def _select(self, id: int | None) -> None:
        found = id and self.stage.scene.find(id)
        self.inspector, self.following = None, False
        if id and found:
            self.inspector = Inspector(id, found[0].style.name, self.playback, self.stage)

    def _select_next(self) -> None:
        """The next in age."""
        if crowds := creatures_first(self.stage.scene.crowds):
            ids, following = np.concatenate([crowd.ids for crowd in crowds]), self.following
            later = ids[ids > (self.inspector.id if self.inspector else 0)]
            self._select(int((later if len(later) else ids).min()))
            self.following = following

    def _follow(self, follows: bool) -> None:
        if follows and not (self.inspector and self.inspector.alive):
            self._select_next()
        self.following = follows and bool(self.inspector)
        if self.following:
            self.stage.camera.zoom = max(self.stage.camera.zoom, 2.0)

    def _fit(self) -> None:
        self.stage.camera, self.following = Camera(), False

    def _press(self, key: str) -> None:
        playback, tools = self.playback, self.tools
        match key:
            case "n":
                playback.step()
            case "+" | "=":
                playback.faster()
            case "-" | "_":
                playback.slower()
            case "m":
                playback.toggle_flat_out()
            case "[" | "]":
                self._visit(self._past.places(self.world)[1] + (1 if key == "]" else -1))
            case "i":
                self._select_next()
            case "f":
                self._follow(not (self.following and self.inspector and self.inspector.alive))
            case "h" | "?":
                self.shows_keys = not self.shows_keys
            case "escape" if self.shows_keys:
                self.shows_keys = False
            case "escape":
                self._select(None)
                tools.tool = LOOK
            case "enter" if tools.tool == LOOK:
                self._select(self.stage.entity_at(*self.stage.box.centre))
            case "enter":
                tools.use(self.inspector.id if self.inspector else None)
            case _ if key in _ARROWS and tools.tool == LOOK:
                self.stage.pan(*(-80 * way for way in _ARROWS[key]))
                self.following = False
            case _ if key in _ARROWS:
                tools.aim(*_ARROWS[key])
            case _:
                for control in self._controls().values():
                    if control.get("key") == key and not control.get("disabled"):
                        widgets.work(control, {"value": widgets.next_value(control)})

    def _point(self, event: str, message: Mapping[str, Any]) -> None:
        if event not in (events := ("down", "move", "up", "wheel")):
            raise EcotopeError(unknown("event of the pointer", event, events))
        x, y = (widgets.checked_number(name, message.get(name), -100_000, 100_000) for name in "xy")
        notches = widgets.checked_number("notches", message.get("notches"), -100, 100) if event == "wheel" else 0
        if "size" in message:
            self.stage.box = Box(0, 0, *_checked_size(message["size"]))
        if event == "wheel":
            self.stage.zoom(notches, x, y)
        elif event == "down":
            self.tools.press(x, y)
        elif event == "up":
            self.tools.release(x, y)
        elif self.tools.drag(x, y):
            self.following = False


def _made(source: Source, seed: int, changes: dict[str, Any], first: World | None) -> tuple[World, bool]:
    """A world that has been set up, and whether its source takes settings."""
    if isinstance(source, World):
        return source, False
    make = source.world if isinstance(source, Scenario) else source
    takes = inspect.signature(make).parameters.get("set")
    own = takes.default if takes and isinstance(takes.default, Mapping) else {}  # as those of a partial
    world = first or (make(seed, set={**own, **changes}) if takes and changes else make(seed))
    if not isinstance(world, World):
        raise EcotopeError(f"{make!r} gave {reprlib.repr(world)}, not a world. Pass a function like scenario.world.")
    _drop_observers(world, Display)
    world.step(0)
    return world if takes else world.set(changes), bool(takes)


def _drop_observers(world: World, sort: Any) -> None:
    for observer in [observer for observer in world.observers if isinstance(observer, sort)]:
        world.observers.remove(observer)
        observer.close(world)


def _checked_size(size: Any) -> tuple[int, int]:
    if not (isinstance(size, tuple | list) and len(size) == 2):
        raise EcotopeError(f"a size is a width and a height, not {reprlib.repr(size)}.")
    width, height = (widgets.checked_number("a frame's side", side, *_SIDES, whole=True) for side in size)
    return width, height
