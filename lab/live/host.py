"""The loop that runs a session between the actions of its pages, and gives each page what has changed."""

import collections
import contextlib
import functools
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ...ecs import EcotopeError
from ...ecs.cores import usable_cores
from ...systems.render.live import Replays, Session, widgets
from ...systems.render.live.stage import Frame
from ..loading.failures import attempt
from .seat import Seat

T = TypeVar("T")

_TICKING = 0.02  # seconds of ticks between two looks at the pages
_LONGEST_REST = 0.2  # on Windows, Ctrl-C does not end a wait
_BETWEEN_PANELS = 0.1
_STILL = 0.25  # seconds without a new picture, after which a draft is replaced
_SHARE_FLAT_OUT = 0.08  # of the machine, for showing the world


class Host:
    """`run` takes a thread, and only that one touches the session. The other methods are for any thread."""

    def __init__(
        self, title: str, about: str, *, runs_unseen: bool = False, waiting: str = "", fps: float = 60
    ) -> None:
        """With `runs_unseen`, a world that has once been looked at goes on when the last page has closed.

        `waiting` is shown while there is no session, and `fps` is the most pictures a second.
        """
        self._heading, self._runs_unseen = {"title": title, "about": about}, runs_unseen
        self._between_pictures = 0.92 / fps  # a tick that comes a little early is not passed over
        status = widgets.section("status", "", [widgets.text("waiting", waiting)])
        self._waiting = self._heading | {"aspect": 1, "sections": [status]}
        self._seats: tuple[Seat, ...] = ()
        self._seating, self._woken = threading.Lock(), threading.Event()
        self._jobs: collections.deque[tuple[Callable[[], Any], Future[Any]]] = collections.deque()
        self._was_seen = self._is_closed = False
        self._painting: list[tuple[Seat, Future[None]]] = []
        self._painted_by = self._ticking = 0.0  # when the painter should be free, and how long the last ticks took
        self._owed: set[Seat] = set()  # those that have acted since their last picture
        self._pictured = self._panelled = 0.0
        self._picture_cost = self._panel_cost = self._painting_time = 0.0
        self._cores = usable_cores()

    @property
    def is_watched(self) -> bool:
        return bool(self._seats)

    @property
    def is_abandoned(self) -> bool:
        return self._was_seen and not self._seats

    def seats(self, seat: Seat) -> bool:
        return seat in self._seats

    def join(self, wake: Callable[[], object] = bool, patience: float = math.inf) -> Seat:
        """`wake` is called when the seat may have something to take. It is lost if not kept for `patience` seconds."""
        seat = Seat(self._woken.set, wake, patience)
        with self._seating:
            self._seats += (seat,)
        return seat

    def leave(self, seat: Seat) -> None:
        with self._seating:
            self._seats = tuple(other for other in self._seats if other is not seat)

    def call(self, job: Callable[[], T]) -> "Future[T]":
        """Do a job between two ticks."""
        future: Future[T] = Future()
        self._jobs.append((job, future))
        self._woken.set()
        if self._is_closed:
            self._drop_jobs()
        return future

    def close(self) -> None:
        self._is_closed = True
        self._woken.set()

    def run(self, player: Session | Replays, until: Callable[[], bool] = bool) -> None:
        with ThreadPoolExecutor(1, "ecotope painter") as painter:
            try:
                if isinstance(player, Session):  # the rasteriser loads while the user opens the page
                    painter.submit(player.frame((256, 256)).paint)
                while not (self._is_closed or until()):
                    self._woken.clear()
                    self._woken.wait(min(self._turn(player, painter), _LONGEST_REST))
            finally:
                self._is_closed = True
                self._drop_jobs()

    def _turn(self, player: Session | Replays, painter: ThreadPoolExecutor) -> float:
        """Gives the seconds until there is more to do."""
        self._do_jobs()
        for seat in (seat for seat in self._seats if seat.has_lapsed):
            self.leave(seat)
        seats, rest = self._seats, _LONGEST_REST
        self._was_seen |= any(seat.wish for seat in seats)
        if not (seats or (self._runs_unseen and self._was_seen)):
            return rest
        if (session := _session_of(player)) is None:
            for seat in (seat for seat in seats if seat.wish and seat.panel_of is None):
                seat.panel_of = self._waiting
                seat.give_panel(self._waiting)
            for seat in seats:
                seat.actions()  # there is nothing yet to act on
        elif self._act(session, seats):
            self._show(session, seats, painter)
        before = time.perf_counter()
        rest = player.advance(_TICKING) if self._was_seen else rest
        began, session = time.perf_counter(), _session_of(player)
        self._ticking = began - before
        due = self._show(session, seats, painter) if session else rest
        return min(rest - (time.perf_counter() - began), due)

    def _do_jobs(self) -> None:
        while self._jobs:
            job, future = self._jobs.popleft()
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    def _drop_jobs(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._jobs.popleft()[1].set_exception(EcotopeError("the live view has been closed."))

    def _act(self, session: Session, seats: tuple[Seat, ...]) -> bool:
        acting = {seat: messages for seat in seats if (messages := seat.actions())}
        for seat, messages in acting.items():
            for message in messages:
                if reason := attempt(session.act, message):
                    seat.refuse(reason)
            seat.panel_of = None
        self._owed = (self._owed | {*acting}).intersection(seats)
        return bool(acting)

    def _show(self, session: Session, seats: tuple[Seat, ...], painter: ThreadPoolExecutor) -> float:
        """Gives the seconds until what is still out of date is due. A page that is ready again wakes the loop."""
        state, now = (id(session), session.version), time.perf_counter()
        pause = (self._picture_cost + self._panel_cost) / _SHARE_FLAT_OUT if session.flat_out else 0.0
        panel_due = self._panelled + max(pause, _BETWEEN_PANELS, 10 * self._panel_cost) - now
        picture_due = self._pictured + max(pause, self._between_pictures) - now
        panel, waits = functools.cache(functools.partial(self._panel, session)), [_LONGEST_REST]
        is_moving = session.flat_out or now - self._pictured < _STILL
        for seat in seats:
            if not (wish := seat.wish):
                continue
            is_outdated = seat.picture_of != (state, wish) or (seat.pictures.is_draft and not is_moving)
            if is_outdated and self._wants_picture(seat, now):
                if picture_due <= 0 or seat in self._owed or seat.picture_of is None:
                    seat.picture_of, self._pictured = (state, wish), now
                    self._owed.discard(seat)
                    if reason := attempt(self._start_picture, session, seat, is_moving, painter):
                        seat.refuse(reason)
                else:
                    waits.append(picture_due)
            if seat.panel_of is None or (seat.panel_of != (state, wish.dark) and not seat.has_panel):
                if panel_due <= 0 or seat.panel_of is None:
                    seat.panel_of, self._panelled = (state, wish.dark), now
                    if reason := attempt(lambda seat, dark: seat.give_panel(panel(dark)), seat, wish.dark):
                        seat.refuse(reason)
                else:
                    waits.append(panel_due)
        return min(waits) - (time.perf_counter() - now)

    def _wants_picture(self, seat: Seat, now: float) -> bool:
        """The next may queue behind one that will be finished during the ticks, or the painter would stand idle."""
        self._painting = [(owner, work) for owner, work in self._painting if not work.done()]
        ahead = sum(owner is seat for owner, _ in self._painting)
        return not seat.has_picture and ahead <= (now + self._ticking > self._painted_by)

    def _panel(self, session: Session, dark: bool) -> dict[str, Any]:
        began = time.perf_counter()
        panel = self._heading | {"aspect": session.aspect, "sections": session.panel(dark)}
        self._panel_cost = _blended(self._panel_cost, time.perf_counter() - began)
        return panel

    def _start_picture(self, session: Session, seat: Seat, is_moving: bool, painter: ThreadPoolExecutor) -> None:
        assert seat.wish
        began = time.perf_counter()
        frame = session.frame(seat.pictures.plan(seat.wish.size, is_moving), seat.wish.dark)
        work = painter.submit(self._paint, frame, seat, seat.pictures.is_draft, time.perf_counter() - began)
        work.add_done_callback(lambda _: self._woken.set())
        self._painting.append((seat, work))

    def _paint(self, frame: Frame, seat: Seat, is_draft: bool, copying: float) -> None:
        began = time.perf_counter()
        self._painted_by = began + self._painting_time
        if reason := attempt(lambda: seat.give_picture(seat.pictures.encode(frame, is_draft))):
            seat.refuse(reason)
        self._painting_time = _blended(self._painting_time, took := time.perf_counter() - began)
        painting = 2 * took / self._cores  # the browser takes about as long again
        self._picture_cost = _blended(self._picture_cost, copying + painting)


def _session_of(player: Session | Replays) -> Session | None:
    return player.session if isinstance(player, Replays) else player


def _blended(usual: float, latest: float) -> float:
    """One slow turn, as when something compiles, counts for little."""
    return 0.75 * usual + 0.25 * min(latest, 2 * usual + 0.01)
