"""Watching a world: pictures, videos, the window, and figures of brains and paths.

Each name is imported when it is first used, so a run that draws nothing loads neither matplotlib nor pyglet.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .checks import check_display, check_output
    from .frames import PICTURE_SUFFIXES, picture
    from .graph_figure import draw_graph
    from .live import Session
    from .path_figure import draw_path
    from .spectator import Spectator
    from .video import VIDEO_SUFFIXES, Video, animate
    from .viewer import Viewer, watch

__all__ = [
    "PICTURE_SUFFIXES", "VIDEO_SUFFIXES", "Session", "Spectator", "Video", "Viewer", "animate", "check_display",
    "check_output", "draw_graph", "draw_path", "picture", "watch",
]  # fmt: skip

_MODULES = {
    "checks": ("check_display", "check_output"),
    "frames": ("PICTURE_SUFFIXES", "picture"),
    "graph_figure": ("draw_graph",),
    "live": ("Session",),
    "path_figure": ("draw_path",),
    "spectator": ("Spectator",),
    "video": ("VIDEO_SUFFIXES", "Video", "animate"),
    "viewer": ("Viewer", "watch"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
