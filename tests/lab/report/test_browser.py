"""Every kind of page in a real browser, with names that would be markup, formulas or commands if they could."""

import functools
import html
import http.server
import json
import os
import re
import shlex
import shutil
import subprocess
import threading

import numpy as np
import pytest

from ecotope.lab import report

from . import folders

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]  # fmt: skip
pytestmark = [
    pytest.mark.skipif(not BROWSER, reason="the report's browser tests need chromium on PATH"),
    pytest.mark.filterwarnings("error::UserWarning"),  # as of a figure whose labels leave it no room
]

NAME = (
    "_$\\oops{$\"'></title></pre><script>top.ran=1</script><img src=/leak onerror=top.ran=1>{{7*7}}&lt;é狼" + "w" * 90
)
KINDS = {"training": 6, "arena": 2, "sweep": 2, "unprotected": 6}
"""And their numbers of pictures."""
WIDTHS = (1280, 400)

# The pages have no script, so this one looks at them from outside.
INSPECTOR = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><body>%s<script>
onload = () => {
  const seen = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    seen[frame.id] = {
      ran: !!window.ran, title: page.title, text: page.body.innerText, command: page.querySelector("pre").textContent,
      tags: all("*").map(tag => tag.localName), attributes: all("*").flatMap(tag => tag.getAttributeNames()),
      pictures: all("img").map(image => [image.naturalWidth, image.clientWidth]),
      spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    };
  }
  document.body.innerHTML = "<output></output>";
  document.querySelector("output").textContent = JSON.stringify(seen);
};
</script>"""


def write_pages(root):
    living = [folders.species(1, 5)]
    rows = [folders.generation(NAME, n, n, species=living, genetic_distance=1, **{NAME: n}) for n in range(3)]
    behaviour = {"situations": [NAME], "actions": [NAME], "shares": [[1.0]], "counts": [[3]]}
    analyses = folders.tournament([[1, 2], [3, 4]], NAME, NAME, NAME) | {NAME: 1}
    folders.training(root / "training", rows, NAME, behaviour=behaviour, endings={NAME: NAME}, analyses=analyses)
    folders.arena(root / "arena", {NAME: np.array([5, 0]), f"{NAME}2": np.array([0.5, 1])}, NAME)

    def make(run, settings, replicate):
        return NAME if replicate == 3 else folders.training(run, rows, NAME, measures={NAME: replicate})

    folders.sweep(root / "sweep", {NAME: [NAME, "plain"]}, 4, make, NAME)
    pages = {kind: report.write_report(root / kind, root / f"{kind}.html") for kind in list(KINDS)[:3]}
    bare, policies = re.subn(rb"<meta http-equiv[^>]*>", b"", pages["training"].read_bytes())
    assert policies == 1
    (root / "unprotected.html").write_bytes(bare)  # so that the escaping is tested on its own


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    root, requests = tmp_path_factory.mktemp("pages"), set()
    write_pages(root)
    frames = (
        f'<iframe id="{kind}{width}" src="{kind}.html" width={width}></iframe>' for kind in KINDS for width in WIDTHS
    )
    (root / "index.html").write_text(INSPECTOR % "".join(frames), encoding="utf-8")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.add(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        line = [
            BROWSER,
            *FLAGS,
            f"--user-data-dir={root / 'profile'}",
            "--dump-dom",
            f"http://127.0.0.1:{server.server_port}/",
        ]
        try:
            ran = subprocess.run(line, capture_output=True, encoding="utf-8", timeout=180)
        finally:
            server.shutdown()
    found = re.search("<body><output>(.*)</output>", ran.stdout, re.S)
    assert found, ran.stderr
    return json.loads(html.unescape(found[1])) | {"requests": requests}


@pytest.mark.parametrize("kind", KINDS)
def test_names_stay_text(seen, kind):
    page = seen[f"{kind}1280"]
    assert not page["ran"]
    assert page["title"].startswith(NAME)
    assert f"About {NAME}" in page["text"]
    assert shlex.split(page["command"])[2] == NAME
    assert not {"script", "a", "iframe", "object"} & set(page["tags"])
    assert not [name for name in page["attributes"] if name.startswith("on")]


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("kind", KINDS)
def test_pictures_show_and_the_page_fits(seen, kind, width):
    page = seen[f"{kind}{width}"]
    assert len(page["pictures"]) == KINDS[kind]
    assert all(pixels >= shown > 280 for pixels, shown in page["pictures"])
    assert page["spill"] == 0


def test_a_page_asks_for_nothing(seen):
    assert seen["requests"] == {"/", *(f"/{kind}.html" for kind in KINDS)}
