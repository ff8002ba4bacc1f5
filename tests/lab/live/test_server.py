"""What the server refuses, and that the world runs on."""

import http.client
import io
import json
import socket
import sys
from urllib.parse import urlsplit

import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from ecotope.ecs import EcotopeError
from ecotope.lab.live import pictures
from ecotope.lab.live.host import Host
from ecotope.lab.live.server import Server

from ..helpers import refusal
from .pond import scenario
from .serving import client_of, served, socket_of, write_pond


@pytest.fixture(scope="module")
def address():
    with served(scenario, folder=None) as address:
        with client_of(address) as client:
            client.send(control="speed", value=7)
            client.until(lambda: "60" in client.text("speed"))
        yield address


def get(address, target, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", target.format(query=urlsplit(address).query), headers=headers)
    with connection.getresponse() as response:
        return response.status, response.headers, response.read()


def test_each_server_listens_on_loopback_with_a_token_of_its_own(address):
    other = Server(Host("", ""), 0)
    assert other._socket.getsockname()[0] == "127.0.0.1"
    other.close()
    assert len(urlsplit(address).query) > 36
    assert urlsplit(other.address).query != urlsplit(address).query


def test_the_page_may_load_and_run_nothing_else(address):
    status, headers, _ = get(address, "/?{query}")
    assert status == 200
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "*" not in policy
    assert headers["Referrer-Policy"] == "no-referrer"


@pytest.mark.parametrize("query", ["", "token=", "token=wrong", "token=%C3%A9%ff", "{query}x"])
def test_the_page_and_the_socket_need_the_token(address, query):
    status, _, body = get(address, f"/?{query}")
    assert (status, b"<" in body) == (403, False)
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"{socket_of(address).partition('?')[0]}?{query.format(query=urlsplit(address).query)}")


@pytest.mark.parametrize("origin", ["http://elsewhere.invalid", "http://127.0.0.1:1", "null"])
def test_a_page_from_another_origin_is_refused_even_with_the_token(address, origin):
    with pytest.raises(InvalidStatus, match="403"):
        connect(socket_of(address), origin=origin)


@pytest.mark.parametrize(("host", "status"), [("localhost:9000", 200), ("localhost.elsewhere.invalid", 403)])
def test_a_tunnel_may_change_the_port_but_not_the_name(address, host, status):
    assert get(address, "/?{query}", Host=host, Origin=f"http://{host}")[0] == status


@pytest.mark.parametrize("path", ["/pond.py", "/../pond.py", "/%2e%2e/server.py", "/front/view.js", "//"])
def test_it_serves_no_files(address, tmp_path, path):
    write_pond(tmp_path)
    assert get(address, path + "?{query}")[0] == 404


BAD = [
    (b"\x80bytes", "JSON text"),
    ("{", "not JSON"),
    ("[" * 50_000, "not JSON"),
    ("[]", "JSON object"),
    ("{}", "names one"),
    (json.dumps({"key": "x" * 70_000}), "65,536 characters"),
    (json.dumps({"show": {"width": 100_000, "height": 64, "dark": True}}), "64 to 4096"),
    (json.dumps({"next": "all"}), "number of updates"),
    (json.dumps({"control": "__class__"}), "__class__"),
    (json.dumps({"control": "save world"}), "save world"),
    (json.dumps({"control": "set pond.arrivals", "value": 4}), "pond.arrivals"),
    (json.dumps({"control": "set pond.arrivals", "value": "1 + 1"}), "whole number"),
    ('{"control": "set pond.arrivals", "value": NaN}', "whole number"),
    (json.dumps({"control": "set pond.season", "value": "winter"}), "winter"),
    (json.dumps({"control": "speed", "value": -1}), "at least 0"),
    (json.dumps({"pointer": "down", "x": 1e30, "y": 0}), "at most"),
]


@pytest.mark.parametrize(("message", "words"), BAD, ids=[words for _, words in BAD])
def test_a_bad_message_gets_an_error_and_changes_nothing(address, message, words):
    with client_of(address) as client:
        client.socket.send(message)
        assert words in client.until(lambda: client.errors)[0]
        assert client.runs_on()
        assert client.widgets["set pond.arrivals"]["value"] == 0
        assert "log" not in client.widgets


def test_a_huge_message_ends_only_its_own_connection(address):
    with client_of(address) as client, connect(socket_of(address)) as rude:
        with pytest.raises(ConnectionClosedError):
            rude.send("x" * 2**21)
            rude.recv()
        assert client.runs_on() and client.runs_on()


def test_a_page_that_falls_behind_misses_frames_and_holds_nobody_up(address):
    with client_of(address) as slow, client_of(address) as quick:
        first = quick.until(lambda: quick.pictures and quick.tick)
        quick.until(lambda: len(quick.pictures) > 12 and quick.tick > first + 20)
        sent = []
        with pytest.raises(TimeoutError):
            while True:
                sent.append(slow.socket.recv(0.2))
        assert sum(isinstance(message, str) for message in sent) <= 2
        for message in sent:
            slow.take(message)
        slow.until(lambda: slow.tick >= quick.tick and slow.pictures)
        assert Image.open(io.BytesIO(slow.pictures[-1])).size == (64, 64)


def test_a_crowd_is_sent_as_drafts_while_it_moves_and_in_full_when_it_stops(address, monkeypatch):
    monkeypatch.setattr(pictures, "_CROWDED", 0)
    monkeypatch.setattr(pictures, "_SPARSE", 0)
    monkeypatch.setattr(pictures, "_MOST_DRAFT_PIXELS", 32 * 32)
    with client_of(address) as client:

        def width():
            return client.pictures and Image.open(io.BytesIO(client.pictures[-1])).width

        client.until(lambda: width() == 32)
        client.send(key=" ")
        client.until(lambda: "paused" in client.text("state") and width() == 64)
        client.send(key=" ")
        assert client.runs_on()


def test_a_busy_port_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "Choose another" in refusal("run", "wolf-sheep", "--serve", "--port", busy.getsockname()[1])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "wolf-sheep", "--serve", "--out", "kept"], "Save as a run"),
        (["run", "wolf-sheep", "--port", "1"], "Add --serve"),
        (["run", "wolf-sheep", "--serve", "--port", "70000"], "65"),
        (["train", "grid-world", "--serve", "--render"], "not both"),
    ],
)
def test_options_that_do_not_fit_are_refused(arguments, words):
    assert words in refusal(*arguments)


def test_a_missing_extra_is_named(monkeypatch):
    for library in "websockets", "anywidget":
        monkeypatch.setitem(sys.modules, library, None)
    assert "ecotope[live]" in refusal("run", "wolf-sheep", "--serve")
    with pytest.raises(EcotopeError, match=r"ecotope\[live\]"):
        scenario.explore()
