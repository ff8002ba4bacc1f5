"""A world as a file of data by name. `docs/internals/snapshots.md` gives the format."""

from .archive import Reader, Writer
from .loading import load_arenas
from .saved_settings import changes_to_restore, describe_settings
from .saving import save_arenas

__all__ = ["Reader", "Writer", "changes_to_restore", "describe_settings", "load_arenas", "save_arenas"]
