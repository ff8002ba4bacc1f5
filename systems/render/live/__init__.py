"""The live view: what is shown of a running world, and what each control does. It knows no window and no browser."""

from .replays import Replays
from .session import Session

__all__ = ["Replays", "Session"]
