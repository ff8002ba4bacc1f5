"""What every command shares: progress on stderr, the result on stdout, short errors, and a prompt Ctrl-C."""

import contextlib
import json
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ..progress import Update
from ..wording import listed, typed
from .summaries import summary

_GRACE = 0.6  # seconds that Ctrl-C waits for Python to notice, which it cannot while numba compiles
_LINE_EVERY = 5.0  # seconds between lines of progress in a log


class Terminal:
    def __init__(self, as_json: bool, stdout: TextIO) -> None:
        self._as_json, self._stdout = as_json, stdout
        self._folder: Path | None = None
        self._bar: Any = None
        self._began = self._shown = 0.0
        self._first = self._last = 0
        self._leaving = threading.Lock()

    def progress(self, update: Update) -> None:
        now = time.monotonic()
        if not self._began:
            self._folder, self._first, self._began, self._shown = update.folder, update.done, now, now
            if update.folder:
                from ..store.folder import read_manifest

                print(f"Saving to {typed(update.folder)}", file=sys.stderr)
                print(f"Copied into it: {listed(read_manifest(update.folder)['files'])}", file=sys.stderr)
        brief = update.unit == "tick" and now - self._began < 1  # most single runs need no bar
        if brief or update.done == self._first:
            return
        left = round((now - self._began) / (update.done - self._first) * (update.total - update.done))
        facts = [f"{update.unit} {update.done:,}/{update.total:,}", update.note, f"{left // 60}:{left % 60:02} left"]
        text = "  ".join(filter(None, facts))
        if sys.stderr.isatty() or self._bar:
            self._draw(update, text)
        elif now - self._shown >= _LINE_EVERY or update.total == update.done != self._last:
            self._shown, self._last = now, update.done
            print(text, file=sys.stderr)

    def finish(self, kind: str, result: dict[str, Any]) -> None:
        """Print a result. A sweep in which runs failed exits with 1, as does a run that did not repeat."""
        self.stop_bar()
        print(json.dumps(result) if self._as_json else summary(kind, result), file=self._stdout, flush=True)
        if result.get("failed") or result.get("matches") is False:
            raise SystemExit(1)

    def announce(self, address: str) -> None:
        """Print where the live page is."""
        line = json.dumps({"address": address}) if self._as_json else f"The live page is at {address}\nCtrl-C stops it."
        print(line, file=self._stdout, flush=True)

    def stop_bar(self) -> None:
        bar, self._bar = self._bar, None
        if bar:
            bar.stop()

    def say_interrupted(self) -> None:
        if self._leaving.acquire(blocking=False):
            self.stop_bar()
            hint = f" Carry on with: ecotope resume {typed(self._folder)}" if self._folder else ""
            print(f"Stopped.{hint}", file=sys.stderr, flush=True)

    def _draw(self, update: Update, text: str) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            columns = BarColumn(20), TextColumn("{task.description}", markup=False)
            self._bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=5)
            self._bar.add_task(text)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=text, completed=update.done, total=update.total)


@contextlib.contextmanager
def command(as_json: bool) -> Iterator[Terminal]:
    """With `as_json`, what a user's code prints goes to stderr."""
    terminal = Terminal(as_json, sys.stdout)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console that lacks a name's letters must not lose a run
    logging.basicConfig(format="%(message)s")
    try:
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout), _watchdog(terminal):
            try:
                yield terminal
            finally:
                terminal.stop_bar()
    except KeyboardInterrupt:
        terminal.say_interrupted()
        raise SystemExit(130) from None
    except BrokenPipeError:
        raise  # the reader has gone, as after `| head`; Typer ends quietly
    except Exception as error:
        from ..loading.failures import explain

        if (message := explain(error)) is None:
            raise
        print(f"error: {message}", file=sys.stderr)
        raise SystemExit(2) from None


@contextlib.contextmanager
def _watchdog(terminal: Terminal) -> Iterator[None]:
    """End the process soon after Ctrl-C, whatever it is in the middle of. Run folders are made to survive that."""
    listener, alarm = socket.socketpair()
    over, interrupted = threading.Event(), threading.Event()

    def watch() -> None:
        with listener:
            while number := listener.recv(1):
                if number[0] == signal.SIGINT:
                    interrupted.set()
                    if not over.wait(_GRACE):
                        terminal.say_interrupted()
                        os._exit(130)

    alarm.setblocking(False)
    previous = signal.set_wakeup_fd(alarm.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except Exception:
        if interrupted.is_set():  # numba passes an interruption on as another error
            raise KeyboardInterrupt from None
        raise
    finally:
        over.set()
        signal.set_wakeup_fd(previous)
        alarm.close()
