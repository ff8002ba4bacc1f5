"""The files in front/, put together as a page or as a widget's module."""

import base64
import hashlib
import re
from importlib.resources import files

_SHARED = ("dom", "charts", "widgets", "arena", "view")  # each imports only from those before it


def module(entry: str) -> str:
    """A widget must be one module, so the imports between ours are dropped and they share one scope."""
    return "\n".join(re.sub(r"(?m)^import .*$", "", _read(f"{name}.js")) for name in (*_SHARED, entry))


def styles() -> str:
    return _read("view.css")


def page() -> tuple[str, str]:
    """The whole page, and the sources of a Content-Security-Policy under which nothing else can run or load."""
    script, style = module("page"), styles()
    text = _read("page.html").replace("/* style */", style).replace("/* script */", script)
    return text, f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:"


def _read(name: str) -> str:
    return (files(__package__) / "front" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
