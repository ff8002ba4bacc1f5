"""Ctrl-C during compiled code. The first waits for the tick to end. The second ends a loop that never would."""

import signal
import threading
from collections.abc import Callable
from typing import Any

_local = threading.local()


class Watch:
    """The interrupts of one run, over all its threads."""

    def __init__(self) -> None:
        self.held = self.abandoned = False

    def note(self, error: BaseException) -> None:
        """Whatever a handler of someone else's raises is meant at once."""
        is_usual = (
            isinstance(error, KeyboardInterrupt) and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        self.abandoned |= self.held or not is_usual
        self.held = True

    def call(self, function: Callable[..., int], *arguments: int) -> int:
        _local.watch = self
        return function(*arguments)


def poll(raised: type[BaseException] | None, error: Any, traceback: Any) -> None:
    """Called from a long `while` loop, and before Python is, with whatever a signal's handler has just raised."""
    watch: Watch = _local.watch
    if raised is not None:
        watch.note(error := error if isinstance(error, BaseException) else raised())
    if watch.abandoned:
        raise error or KeyboardInterrupt
