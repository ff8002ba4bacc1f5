"""One page and its socket, on loopback, for whoever has the token."""

import asyncio
import contextlib
import logging
import re
import secrets
import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import parse_qs

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from ...ecs import EcotopeError
from ...ecs.errors import check_whole
from . import front_end
from .host import Host
from .seat import LONGEST_MESSAGE, Seat

USUAL_PORT = 8765
_LOOPBACK = "127.0.0.1"
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?")  # a tunnel may change the port

_log = logging.getLogger(__name__)
_log.setLevel(logging.CRITICAL)  # the library reports each connection that a browser opens and does not use


class Server:
    """Takes its port at once, so that a busy one is refused before any work. It serves from a thread of its own."""

    def __init__(self, host: Host, port: int | None = None) -> None:
        self._host, self._socket = host, _listener(port)
        self._token = secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/?token={self._token}"
        self._page, self._policy = front_end.page()
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="ecotope server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._call(self._closing.set)
        self._thread.join(0.3)  # a page that does not answer is not waited for

    def _call(self, function: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # it has closed
            self._loop.call_soon_threadsafe(function)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        async with serve(
            self._attend, sock=self._socket, process_request=self._answer, compression=None, server_header=None,
            max_size=16 * LONGEST_MESSAGE, ping_timeout=None, close_timeout=0.2, logger=_log,
        ):  # fmt: skip
            await self._closing.wait()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets the socket open."""
        path, _, query = request.path.partition("?")
        host, origins = ",".join(request.headers.get_all("Host")), request.headers.get_all("Origin")
        token = parse_qs(query).get("token", [""])[0]
        if not _OWN_HOST.fullmatch(host) or origins not in ([], [f"http://{host}"]):
            return connection.respond(HTTPStatus.FORBIDDEN, "This page is served only to localhost.\n")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return connection.respond(HTTPStatus.FORBIDDEN, "Open the whole address that ecotope printed.\n")
        if path == "/socket":
            return None
        if path != "/":
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        response = connection.respond(HTTPStatus.OK, self._page)
        del response.headers["Content-Type"]
        rest = f"connect-src 'self' ws://{host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        response.headers.update(
            {
                "Content-Type": "text/html; charset=utf-8",
                "Content-Security-Policy": f"{self._policy}; {rest}",
                "Cache-Control": "no-store",
                "Referrer-Policy": "no-referrer",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response

    async def _attend(self, connection: ServerConnection) -> None:
        woken = asyncio.Event()
        seat = self._host.join(lambda: self._call(woken.set))
        sending = asyncio.create_task(_send(connection, seat, woken))
        try:
            with contextlib.suppress(ConnectionClosed):
                async for message in connection:
                    seat.receive(message)
        finally:
            self._host.leave(seat)
            sending.cancel()


async def _send(connection: ServerConnection, seat: Seat, woken: asyncio.Event) -> None:
    """A picture goes just before its text."""
    with contextlib.suppress(ConnectionClosed):
        while await woken.wait():
            woken.clear()
            while update := seat.take():
                if update.picture:
                    await connection.send(update.picture)
                await connection.send(update.text)


def _listener(port: int | None) -> socket.socket:
    if port is not None:
        check_whole("the port", port, 0, 65535)
    try:
        return socket.create_server((_LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_LOOPBACK, 0))
        reason = (error.strerror or "").partition(" (")[0]
        raise EcotopeError(f"port {port} cannot be used: {reason}. Choose another, or leave out --port.") from None
